#include "analysis/fixes/false_sharing_fix.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/contention/judge/thresholds.h"
#include "analysis/contention/naming/labels.h"
#include "analysis/fixes/work_division.h"

namespace amdmem::analysis {
namespace {

using Kind = DataObject::Kind;
using symbols::Route;
using symbols::TypeLayout;

// Which members of one struct must not share a line.
struct MemberRivals {
  SharedLayout type;
  std::string object;
  std::map<uint32_t, std::set<uint32_t>> of;

  [[nodiscard]] bool fits(uint32_t member, const std::vector<uint32_t>& group) const {
    return std::none_of(group.begin(), group.end(),
                        [&](uint32_t other) { return of.at(member).contains(other); });
  }

  [[nodiscard]] SeparateMembers grouped() const {
    SeparateMembers fix{type, object};
    std::vector<uint32_t> since_start;
    for (const auto& entry : of) {
      const uint32_t member = entry.first;
      const auto group = std::find_if(fix.groups.begin(), fix.groups.end(),
                                      [&](const auto& members) { return fits(member, members); });
      (group != fix.groups.end() ? *group : fix.groups.emplace_back()).push_back(member);
      if (!fits(member, since_start)) {
        fix.line_starts.push_back(member);
        since_start.clear();
      }
      since_start.push_back(member);
    }
    return fix;
  }
};

bool is_same_type(const TypeLayout& a, const TypeLayout& b) {
  return a.size == b.size && a.name == b.name;
}

// What the source calls the thing that the route's first `depth` steps lead to.
std::string name_down_to(const DataObject& object, const Route& route, size_t depth) {
  const bool is_fortran = route.root->declared.language == symbols::Language::kFortran;
  std::string name = object.type.name.starts_with("common /") ? "" : object.name;
  for (size_t step = 0; step < depth; ++step) {
    const TypeLayout& type = *route.steps[step].container;
    if (type.members.empty() || type.members[route.steps[step].index].name.empty()) continue;
    const std::string& member = type.members[route.steps[step].index].name;
    if (name.empty()) {
      name = type.name.starts_with("common /")
                 ? member
                 : member_name(type.name, member, type.declared.language);
    } else {
      name.append(is_fortran ? "%" : ".").append(member);
    }
  }
  return name;
}

symbols::SourceLine local_use(const DataObject& object, const LineOffset& offset) {
  return object.kind == Kind::kPointedTo ? offset.code.front().instruction->source
                                         : symbols::SourceLine();
}

// Sorts the pairs of rivals by what declaration puts them side by side.
class Separation {
 public:
  explicit Separation(Advice& advice) : advice_(advice) {}

  void part(const CacheLine& line, const LineOffset& a, const LineOffset& b) {
    const DataObject& first = line.objects[a.object];
    const DataObject& second = line.objects[b.object];
    const bool is_typed = a.route && b.route;
    const bool is_one_type = is_typed && is_same_type(*a.route->root, *b.route->root);
    const bool are_locals = first.kind == Kind::kPointedTo && second.kind == Kind::kPointedTo &&
                            line.region.kind == Region::Kind::kStack;
    if (a.object == b.object) {
      if (is_one_type && part_within(line, a, b)) return;
    } else if (first.kind == second.kind && (first.kind == Kind::kVariable || are_locals) &&
               (first.name != second.name || first.kind == Kind::kVariable) &&
               !first.name.empty() && !second.name.empty() &&
               !(are_locals && is_one_type && a.route->root->is_users_struct())) {
      add_variable(first, a,
                   first.declared && first.declared->is_library && second.declared &&
                       !second.declared->is_library);
      return add_variable(second, b, false);
    } else if (first.kind == Kind::kHeapBlock && second.kind == Kind::kHeapBlock) {
      add_block(block_of(first, a));
      return add_block(block_of(second, b));
    } else if (first.kind == Kind::kPointedTo && second.kind == Kind::kPointedTo && is_typed &&
               part_neighbours(line, a, b)) {
      return;
    }
    add_value(line, a);
    add_value(line, b);
  }

  void finish(std::span<const CacheLine* const> lines) {
    for (const MemberRivals& rivals : members_) advice_.fixes.emplace_back(rivals.grouped());
    for (const PadElement& padding : paddings_) {
      const auto division = padding.is_array || padding.element->kind == TypeLayout::Kind::kLeaf
                                ? find_work_division(lines, &padding)
                                : std::nullopt;
      advice_.fixes.push_back(division ? Fix(*division) : Fix(padding));
    }
    if (!variables_.variables.empty()) advice_.fixes.emplace_back(variables_);
    // A block whose type gets whole lines has no neighbours left, and one that is only read harms
    // none.
    const size_t covered = std::erase_if(blocks_.blocks, [&](const HeapBlock& block) {
      return advice_.block && is_same_site(block, *advice_.block);
    });
    if (covered > 0)
      std::erase_if(blocks_.blocks, [](const HeapBlock& block) { return !block.is_written; });
    if (!blocks_.blocks.empty()) advice_.fixes.emplace_back(blocks_);
    advice_.fixes.insert(advice_.fixes.end(), libraries_.begin(), libraries_.end());
    // Bytes with no name, among named ones, are most likely more of the same.
    const bool has_name = std::any_of(values_.values.begin(), values_.values.end(),
                                      [](const MoveApart::Value& value) { return value.is_named; });
    if (values_.values.empty() || (!advice_.fixes.empty() && (!has_name || !paddings_.empty())))
      return;
    const auto division = find_work_division(lines, nullptr);
    advice_.fixes.push_back(division ? Fix(*division) : Fix(values_));
  }

 private:
  static bool is_same_site(const HeapBlock& a, const HeapBlock& b) {
    return a.allocated_in == b.allocated_in && a.allocated_at.line == b.allocated_at.line &&
           a.allocated_at.file == b.allocated_at.file;
  }

  static HeapBlock block_of(const DataObject& object, const LineOffset& offset) {
    return {object.allocated_at, object.allocated_in, object.size,
            offset.route ? offset.route->root : nullptr, !offset.writers.empty()};
  }

  // Finds the outermost level at which the two go different ways.
  bool part_within(const CacheLine& line, const LineOffset& a, const LineOffset& b) {
    const DataObject& object = line.objects[b.object];
    const Route &first = *a.route, &second = *b.route;
    // An index that is known only at run time shows in the distance.
    const int64_t slip =
        int64_t{b.offset} - a.offset - int64_t(b.fields.front().offset - a.fields.front().offset);
    const auto slips_by = [&](uint64_t size) {
      return slip != 0 && size > 0 && slip % int64_t(size) == 0;
    };
    if (object.kind != Kind::kVariable && second.root->kind != TypeLayout::Kind::kArray &&
        slips_by(second.root->size)) {
      add_padding({second.root, true, object.name}, line, b);
      return true;
    }
    const bool is_indexed = b.fields.front().path.find("[]") != std::string::npos ||
                            b.fields.front().path.find(':') != std::string::npos;
    for (size_t depth = 0; depth < std::min(first.steps.size(), second.steps.size()); ++depth) {
      const SharedLayout& type = second.steps[depth].container;
      const uint32_t one = first.steps[depth].index, other = second.steps[depth].index;
      if (type->kind == TypeLayout::Kind::kArray) {
        if (one == other && !(is_indexed && slips_by(type->element->size))) continue;
        PadElement padding{type->element, true, name_down_to(object, second, depth), type->count};
        if (depth == 0) {
          padding.variable = object.declared;
          padding.used_at = local_use(object, b);
        }
        if (depth > 0 && second.steps[depth - 1].container->is_users_struct()) {
          padding.owner = second.steps[depth - 1].container;
          padding.member = second.steps[depth - 1].index;
        }
        add_padding(std::move(padding), line, b);
        return true;
      }
      if (one == other) continue;
      if (type->is_users_struct()) {
        MemberRivals& rivals = rivals_in(type, name_down_to(object, second, depth));
        rivals.of[one].insert(other);
        rivals.of[other].insert(one);
        note_storage(line, b);
        return true;
      }
      // A union, or a block that a smart pointer makes, has no declaration to change.
      if (type->kind == TypeLayout::Kind::kUnion || type->members[one].name.starts_with('('))
        return false;
      add_library_type(name_down_to(object, second, depth), *type,
                       {type->members[one].name, type->members[other].name});
      return true;
    }
    if (!second.leaf->declared.is_library) return false;
    add_library_type(name_down_to(object, second, second.steps.size()), *second.leaf, {});
    return true;
  }

  // Objects that the code reaches through pointers, with no word of how they came to be adjacent.
  bool part_neighbours(const CacheLine& line, const LineOffset& a, const LineOffset& b) {
    if (is_same_type(*a.route->root, *b.route->root)) {
      const std::string& name = line.objects[a.object].name;
      const bool is_array =
          !b.route->root->is_users_struct() && !name.empty() && name == line.objects[b.object].name;
      add_padding({b.route->root, is_array, is_array ? name : ""}, line, b);
      return true;
    }
    const LineOffset& own = !a.writers.empty() && a.route->root->is_users_struct() ? a : b;
    if (!own.route->root->is_users_struct()) return false;
    const auto is_padded = [&](const LineOffset& offset) {
      return std::any_of(paddings_.begin(), paddings_.end(), [&](const PadElement& known) {
        return is_same_type(*known.element, *offset.route->root);
      });
    };
    if (!is_padded(a) && !is_padded(b)) add_padding({own.route->root, false}, line, own);
    return true;
  }

  MemberRivals& rivals_in(const SharedLayout& type, const std::string& object) {
    for (MemberRivals& known : members_)
      if (is_same_type(*known.type, *type) && known.type->members.size() == type->members.size())
        return known;
    return members_.emplace_back(MemberRivals{type, object});
  }

  void note_storage(const CacheLine& line, const LineOffset& offset) {
    const DataObject& object = line.objects[offset.object];
    if (object.kind == Kind::kHeapBlock && !advice_.block) advice_.block = block_of(object, offset);
    advice_.is_on_heap |= object.kind != Kind::kVariable &&
                          line.region.kind != Region::Kind::kStack &&
                          line.region.kind != Region::Kind::kFile;
  }

  void add_padding(PadElement padding, const CacheLine& line, const LineOffset& offset) {
    note_storage(line, offset);
    for (const PadElement& known : paddings_) {
      const bool is_one_edit = padding.element->is_users_struct() || known.array == padding.array ||
                               !known.is_array || !padding.is_array;
      if (is_same_type(*known.element, *padding.element) && is_one_edit) return;
    }
    paddings_.push_back(std::move(padding));
  }

  void add_variable(const DataObject& object, const LineOffset& offset, bool stays) {
    for (AlignVariables::Variable& known : variables_.variables) {
      // Statics of different files may have one name.
      const bool is_elsewhere = known.declared && object.declared &&
                                known.declared->source.file != object.declared->source.file;
      if (known.name != object.name || is_elsewhere) continue;
      known.stays = known.stays && stays;
      return;
    }
    variables_.variables.push_back(
        {object.name, object.declared, local_use(object, offset), stays});
  }

  void add_block(const HeapBlock& block) {
    for (HeapBlock& known : blocks_.blocks) {
      if (!is_same_site(known, block)) continue;
      known.is_written |= block.is_written;
      known.size = std::max(known.size, block.size);
      return;
    }
    blocks_.blocks.push_back(block);
  }

  void add_library_type(const std::string& holder, const TypeLayout& type,
                        const std::vector<std::string>& parts) {
    const std::string name = brief_type(type.name);
    auto known = std::find_if(
        libraries_.begin(), libraries_.end(),
        [&](const ReplaceLibraryType& fix) { return fix.holder == holder && fix.type == name; });
    if (known == libraries_.end()) known = libraries_.insert(known, {holder, name});
    for (const std::string& part : parts) add_distinct(known->parts, part);
  }

  void add_value(const CacheLine& line, const LineOffset& offset) {
    if (!value_labels_.insert(offset.label).second) return;
    values_.values.push_back({offset.label, line.objects[offset.object].kind != Kind::kUnknown});
  }

  Advice& advice_;
  std::vector<MemberRivals> members_;
  std::vector<PadElement> paddings_;
  AlignVariables variables_;
  AlignBlocks blocks_;
  std::vector<ReplaceLibraryType> libraries_;
  MoveApart values_;
  absl::flat_hash_set<std::string_view> value_labels_;
};

}  // namespace

void add_false_sharing_fixes(std::span<const CacheLine* const> lines, Advice& advice) {
  Separation separation(advice);
  for (const CacheLine* line : lines.first(std::min(lines.size(), threshold::kLinesConsulted))) {
    for (const auto& [a, b] : line->rivals)
      separation.part(*line, line->offsets[a], line->offsets[b]);
  }
  separation.finish(lines);
}

}  // namespace amdmem::analysis
