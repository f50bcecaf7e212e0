#include "symbols/dwarf/field_walk.h"

#include <fmt/format.h>

namespace amdmem::symbols {
namespace {

constexpr size_t kMaxFields = 1024, kMaxSteps = 1 << 16;

using Fields = std::vector<Field>;

// Fortran has one pair of parentheses for all dimensions, with the fastest first.
void add_subscript(std::string& path, const TypeNode& array, uint64_t index, bool is_known,
                   bool within_dimensions) {
  if (array.language != Language::kFortran) {
    path += is_known ? fmt::format("[{}]", index) : "[]";
    return;
  }
  const std::string number =
      is_known ? std::to_string(static_cast<int64_t>(index + array.lower_bound)) : ":";
  if (within_dimensions) {
    path.insert(path.rfind('(') + 1, number + ",");
  } else {
    path += fmt::format("({})", number);
  }
}

class FieldWalk {
 public:
  FieldWalk(uint64_t start, uint64_t end, uint64_t unknown_stride)
      : start_(start), end_(end), unknown_stride_(unknown_stride) {}

  // `field` describes the way here, and has the place and size of `type`.
  void visit(const TypeNode& type, Field field, Fields& found, int depth) {
    if (found.size() >= kMaxFields || ++steps_ > kMaxSteps || depth > kMaxDieDepth) return;
    if (type.is_leaf() || field.is_bit_field) {
      field.type = type.name;
      field.type_id = type.id;
      if (field.offset < end_ && field.offset + field.size > start_)
        found.push_back(std::move(field));
    } else if (type.kind == TypeNode::Kind::kArray) {
      visit_array(type, field, found, depth);
    } else if (type.kind == TypeNode::Kind::kUnion) {
      visit_union(type, field, found, depth);
    } else {
      for (const Member& member : type.members()) visit_member(type, member, field, found, depth);
    }
  }

 private:
  [[nodiscard]] uint64_t start_within(const Field& outer) const {
    return std::max(start_, outer.offset) - outer.offset;
  }

  void visit_array(const TypeNode& array, const Field& outer, Fields& found, int depth,
                   bool within_dimensions = false) {
    const TypeNode& element = *array.target();
    if (element.size == 0) return;
    const uint64_t last = (end_ - 1 - outer.offset) / element.size;
    for (uint64_t index = start_within(outer) / element.size;
         index <= last && (array.count == 0 || index < array.count) && found.size() < kMaxFields &&
         steps_ <= kMaxSteps;
         ++index) {
      Field field = outer;
      const bool is_known = !is_stride_of(array, unknown_stride_);
      field.arrays.push_back({outer.path, element.name,
                              element.has_members() && !element.is_wrapper, element.size, index,
                              array.count});
      add_subscript(field.path, array, index, is_known, within_dimensions);
      if (!field.name.empty()) add_subscript(field.name, array, index, is_known, within_dimensions);
      field.offset += index * element.size;
      field.size = element.size;
      if (array.has_inner_dimension) {
        ++steps_;
        visit_array(element, field, found, depth + 1, true);
      } else {
        visit(element, std::move(field), found, depth + 1);
      }
    }
  }

  void visit_member(const TypeNode& owner, const Member& member, const Field& outer, Fields& found,
                    int depth) {
    if (!member.overlaps(start_within(outer), end_ - outer.offset)) return;
    if (member.name.empty() && member.is_bit_field) return;
    if (member.is_base && member.type->size == 1 && member.type->members().empty()) return;
    Field field = outer;
    field.offset += member.offset;
    field.size = member.size;
    field.is_bit_field = member.is_bit_field;
    // The members of an anonymous union count as those of the struct around it.
    if (!inside_anonymous_) field.owner = owner.name;
    if (!member.name.empty()) {
      field.path = owner.language == Language::kFortran && !outer.path.empty()
                       ? outer.path + "%" + member.name
                       : join_path(outer.path, member.name);
      field.name = member.name;
    }
    const bool was_inside =
        std::exchange(inside_anonymous_, member.name.empty() && !member.is_base);
    visit(*member.type, std::move(field), found, depth + 1);
    inside_anonymous_ = was_inside;
  }

  // Every member that fits the bytes exactly may be the one meant. Failing that, take the one that
  // looks least like padding.
  void visit_union(const TypeNode& type, const Field& outer, Fields& found, int depth) {
    Fields best;
    int best_rank = -1;
    for (const Member& member : type.members()) {
      Fields leaves;
      visit_member(type, member, outer, leaves, depth);
      if (leaves.empty()) continue;
      const bool exact = leaves.front().offset == start_ && leaves.front().size == end_ - start_;
      const bool is_bytes =
          leaves.front().size == 1 && leaves.front().arrays.size() > outer.arrays.size();
      const int rank = exact ? 2 : is_bytes ? 0 : 1;
      if (rank > best_rank) best.clear();
      if (rank > best_rank || exact) best.insert(best.end(), leaves.begin(), leaves.end());
      best_rank = std::max(best_rank, rank);
    }
    found.insert(found.end(), best.begin(), best.end());
  }

  uint64_t start_, end_, unknown_stride_;
  size_t steps_ = 0;
  bool inside_anonymous_ = false;
};

}  // namespace

const TypeNode* piece_of(TypeTable& types, const TypeNode& whole, uint64_t offset, uint64_t size) {
  std::vector<Member> members;
  for (const Field& field : fields_of(whole, offset, size)) {
    if (field.offset < offset) continue;
    members.push_back({field.path, types.by_id(field.type_id), field.offset - offset, field.size,
                       false, field.is_bit_field});
  }
  return types.compose(whole.name, size, std::move(members));
}

bool is_stride_of(const TypeNode& array, uint64_t stride) {
  const uint64_t element_size = array.target()->size;
  return stride != 0 && element_size != 0 && stride % element_size == 0 &&
         (array.count == 0 || stride < array.size);
}

std::vector<Field> fields_of(const TypeNode& type, uint64_t offset, uint64_t size,
                             uint64_t unknown_stride) {
  Fields found;
  if (offset + size <= offset) return found;
  FieldWalk(offset, offset + size, unknown_stride).visit(type, {.size = type.size}, found, 0);
  found.resize(std::min(found.size(), kMaxFields));
  return found;
}

}  // namespace amdmem::symbols
