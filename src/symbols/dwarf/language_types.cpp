// The types of Rust and Fortran, as their users know them.

#include <fmt/format.h>

#include <algorithm>

#include "amdmem/base/bytes.h"
#include "amdmem/base/text.h"
#include "symbols/dwarf/type_table.h"

namespace amdmem::symbols {
namespace {

constexpr int kMaxMembersSearched = 48;

// A type has no file of its own in Rust's debug information, but its methods have.
bool is_from_a_crate(Die type) {
  for (Die child = type.first_child(); child; child = child.next_sibling())
    if (child.tag() == DW_TAG_subprogram) return is_library_file(child.declared().file);
  return false;
}

// These hold a value in place, and the source reaches through them. A lock is not among them,
// since it and its data are one thing.
bool is_see_through(std::string_view name) {
  name = name.substr(0, name.find('<'));
  const std::string_view last = name.substr(name.rfind(':') + 1);
  for (const char* known :
       {"ArcInner", "RcInner", "RcBox", "Option", "UnsafeCell", "SyncUnsafeCell", "OnceLock",
        "OnceCell", "LazyLock", "MaybeUninit", "ManuallyDrop", "CachePadded"})
    if (last == known) return true;
  return false;
}

// The first type inside wrappers that `wanted` accepts, as a member of the outermost.
template <class Wanted>
std::optional<Member> find_inside(const TypeNode& wrapper, const Wanted& wanted, int& budget) {
  for (const Member& member : wrapper.members()) {
    if (--budget < 0) break;
    if (wanted(*member.type)) return member;
    if (!member.type->is_wrapper) continue;
    if (auto inner = find_inside(*member.type, wanted, budget)) {
      inner->offset += member.offset;
      return inner;
    }
  }
  return std::nullopt;
}

}  // namespace

const TypeNode* TypeTable::add_rust_type(TypeNode node) {
  for (Die child = node.die_.first_child(); child; child = child.next_sibling())
    if (child.tag() == DW_TAG_variant_part) node.kind = TypeNode::Kind::kUnion;
  node.is_closure = node.die_.name().starts_with("{closure_env#");
  const bool is_fat_pointer = node.name.starts_with('&') || node.name.starts_with('*');
  node.is_wrapper = is_rust_library_name(node.name) || is_fat_pointer || is_from_a_crate(node.die_);
  TypeNode& type = add(std::move(node));
  if (type.is_wrapper && open_wrappers_ < kMaxDieDepth) {
    ++open_wrappers_;
    look_into_rust_wrapper(type);
    --open_wrappers_;
  }
  return &type;
}

void TypeTable::look_into_rust_wrapper(TypeNode& type) {
  int budget = kMaxMembersSearched;
  if (type.name.starts_with("alloc::vec::Vec<")) {
    // Its pointer is to bytes, whatever it holds.
    const auto is_pointer = [](const TypeNode& inner) {
      return inner.kind == TypeNode::Kind::kPointer;
    };
    const TypeNode* element = type.first_template_argument();
    const auto pointer = find_inside(type, is_pointer, budget);
    if (pointer && element != nullptr) type.members_ = {pointer_member(*element, pointer->offset)};
  } else if (is_see_through(type.name)) {
    const auto has_parts = [](const TypeNode& inner) {
      return !inner.is_leaf() && !inner.is_closure &&
             (inner.size > 0 || inner.kind == TypeNode::Kind::kArray);
    };
    const auto held = find_inside(type, has_parts, budget);
    if (!held) return;
    std::vector<Member> members;
    for (const Member& member : type.members())
      if (member.name == "strong" || member.name == "weak")
        members.push_back(
            {fmt::format("({} count)", member.name), member.type, member.offset, member.size});
    members.push_back({"", held->type, held->offset, held->size, true});
    type.kind = TypeNode::Kind::kStruct;
    type.name = held->type->name;
    type.is_wrapper = false;
    type.members_ = std::move(members);
    type.die_ = {};
  }
}

// The first index moves fastest, so the first dimension is the innermost array.
const TypeNode* TypeTable::read_fortran_array(const TypeNode& element, Die array) {
  const TypeNode* inner = &element;
  std::vector<std::string> bounds;
  for (Die range = array.first_child(); range && bounds.size() < kMaxDieDepth;
       range = range.next_sibling()) {
    if (range.tag() != DW_TAG_subrange_type) continue;
    TypeNode node;
    node.kind = TypeNode::Kind::kArray;
    node.language = Language::kFortran;
    const uint64_t first = range.number(DW_AT_lower_bound).value_or(1);
    const auto last = range.number(DW_AT_upper_bound);
    node.lower_bound = static_cast<int64_t>(first);
    node.count = last ? *last - first + 1 : range.number(DW_AT_count).value_or(0);
    bounds.push_back(node.count == 0 ? ":"
                     : first == 1    ? std::to_string(node.count)
                                     : fmt::format("{}:{}", node.lower_bound,
                                                   static_cast<int64_t>(first + node.count - 1)));
    node.name = fmt::format("{}({})", element.name, join(bounds, ","));
    node.has_inner_dimension = inner != &element;
    if (__builtin_mul_overflow(inner->size, node.count, &node.size)) node.size = 0;
    node.target_ = inner;
    inner = &add(std::move(node));
  }
  if (!array.has_own(DW_AT_data_location)) return inner;
  // An allocatable, a pointer or an assumed shape is a descriptor, which starts with the address.
  TypeNode descriptor;
  descriptor.kind = TypeNode::Kind::kStruct;
  descriptor.language = Language::kFortran;
  descriptor.name = inner->name;
  descriptor.size = sizeof(uint64_t);
  descriptor.is_wrapper = true;
  descriptor.members_ = {pointer_member(element, 0)};
  return &add(std::move(descriptor));
}

// One symbol stands for all of a common block, so its variables are members of it.
const TypeNode* TypeTable::read_common_block(DebugInfo& debug, Die block, int depth) {
  const auto address_of = [](Die die) -> std::optional<uint64_t> {
    const std::vector<Location> places = die.locations(DW_AT_location);
    if (places.empty()) return std::nullopt;
    const auto operations = places.front().operations;
    const auto address = places.front().address_in(operations.front());
    const bool is_moved =
        address && operations.size() == 2 && operations[1].atom == DW_OP_plus_uconst;
    return is_moved ? *address + operations[1].number : address;
  };
  TypeNode node;
  node.kind = TypeNode::Kind::kStruct;
  node.language = Language::kFortran;
  node.name = fmt::format("common /{}/", block.name() == "__BLNK__" ? "" : block.name());
  node.debug_ = &debug;
  node.die_ = block;
  node.members_.emplace();
  const auto start = address_of(block);
  for (Die die = block.first_child(); die; die = die.next_sibling()) {
    const TypeNode* type = read(debug, die.type(), depth + 1);
    if (type == nullptr) return nullptr;
    // Without addresses, each follows the last on its own boundary.
    const auto address = address_of(die);
    const uint64_t offset = start && address && *address >= *start
                                ? *address - *start
                                : round_up(node.size, type->alignment());
    node.members_->push_back(
        {std::string(die.name()), type, offset, type->size, false, false, die});
    node.size = std::max(node.size, offset + type->size);
  }
  std::stable_sort(node.members_->begin(), node.members_->end(),
                   [](const Member& a, const Member& b) { return a.offset < b.offset; });
  return &add(std::move(node));
}

}  // namespace amdmem::symbols
