#include "symbols/dwarf/type_table.h"

#include <fmt/format.h>

namespace amdmem::symbols {
namespace {

using Kind = TypeNode::Kind;

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return text.starts_with(prefix); });
}

bool is_wrapper_name(std::string_view name) {
  if (is_library_name(name)) return !name.starts_with("std::pair<");
  if (name.starts_with("__pthread_") || name.starts_with("__atomic_")) return true;
  if (name.starts_with("pthread_") && name.ends_with("_t")) return true;
  for (const char* known :
       {"sem_t", "mtx_t", "cnd_t", "atomic_flag", "atomic_t", "atomic64_t", "atomic_long_t",
        "refcount_t", "spinlock_t", "raw_spinlock_t", "rwlock_t"})
    if (name == known) return true;
  return starts_with_any(
      name, {"boost::atomics::", "boost::mutex", "boost::shared_mutex", "absl::Mutex"});
}

bool is_qualifier(int tag) {
  return tag == DW_TAG_const_type || tag == DW_TAG_volatile_type || tag == DW_TAG_restrict_type;
}

bool is_closure(Die die) {
  for (Die child = die.first_child(); child; child = child.next_sibling())
    if (child.tag() == DW_TAG_subprogram &&
        starts_with_any(child.name(), {"operator()", "<lambda", "~<lambda"}))
      return true;
  return false;
}

// Without reading the target, which may lead through the whole program.
std::string pointer_name(DebugInfo& debug, Die pointer) {
  if (!pointer.name().empty()) return std::string(pointer.name());  // Go's "*T", Rust's "&T"
  std::string stars;
  Die die = pointer;
  for (int depth = 0; die && depth < kMaxDieDepth; ++depth, die = die.type()) {
    const int tag = die.tag();
    if (tag == DW_TAG_pointer_type) stars.insert(0, 1, '*');
    if (tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type)
      stars.insert(0, 1, '&');
    if (tag == DW_TAG_subroutine_type) return "function" + stars;
    if (!die.name().empty()) return debug.qualified_name(die) + stars;
  }
  return "void" + stars;
}

uint64_t element_count(Die subrange) {
  if (const auto count = subrange.number(DW_AT_count)) return *count;
  const auto last = subrange.number(DW_AT_upper_bound);
  return last ? *last + 1 : 0;
}

std::string array_type_name(const TypeNode& element, uint64_t count) {
  const std::string length = count == 0 ? "" : std::to_string(count);
  if (element.language == Language::kRust)
    return fmt::format("[{}{}{}]", element.name, count == 0 ? "" : "; ", length);
  if (element.language == Language::kGo) return fmt::format("[{}]{}", length, element.name);
  std::string name = element.name;
  const size_t last_part = name.find_last_not_of("[]0123456789") + 1;
  return name.insert(std::min(name.find('[', last_part), name.size()), fmt::format("[{}]", length));
}

}  // namespace

TypeNode& TypeTable::add(TypeNode node) {
  node.id = nodes_.size() + 1;
  node.table_ = this;
  return nodes_.emplace_back(std::move(node));
}

const TypeNode* TypeTable::array_of(const TypeNode& element, uint64_t count) {
  const TypeNode*& known = arrays_[{element.id, count}];
  if (known != nullptr) return known;
  TypeNode array;
  array.kind = Kind::kArray;
  array.language = element.language;
  array.name = array_type_name(element, count);
  if (__builtin_mul_overflow(element.size, count, &array.size)) array.size = 0;
  array.count = count;
  array.target_ = &element;
  return known = &add(std::move(array));
}

const TypeNode* TypeTable::compose(const std::string& name, uint64_t size,
                                   std::vector<Member> members) {
  TypeNode node;
  node.kind = Kind::kStruct;
  node.name = name;
  node.size = size;
  node.members_ = std::move(members);
  return &add(std::move(node));
}

// A typedef or _Atomic names the type only where users would not know the underlying name.
const TypeNode* TypeTable::read_alias(DebugInfo& debug, Die alias, int depth) {
  const TypeNode* underlying = read(debug, alias.type(), depth + 1);
  if (underlying == nullptr) return nullptr;
  TypeNode node = *underlying;
  if (alias.tag() == DW_TAG_atomic_type) {
    node.name = "_Atomic " + node.name;
    node.is_wrapper = true;
    return &add(std::move(node));
  }
  const Die scope = debug.scope_of(alias);
  const bool is_member =
      scope && scope.tag() != DW_TAG_namespace && scope.tag() != DW_TAG_subprogram;
  const bool is_nameless = node.has_members() && node.name.starts_with("(anonymous");
  const bool is_wrapper = !is_member && is_wrapper_name(alias.name());
  const bool is_plain_scalar =
      node.kind == Kind::kScalar && !is_member && !alias.name().starts_with("__");
  const auto alignment = alias.number(DW_AT_alignment);
  if (!is_nameless && !is_wrapper && !is_plain_scalar && !alignment) return underlying;
  if (is_nameless) node.name = debug.qualified_name(alias);
  if (is_wrapper || is_plain_scalar) node.name = alias.name();
  node.is_wrapper |= is_wrapper;
  if (alignment) node.alignment_ = *alignment;
  return &add(std::move(node));
}

const TypeNode* TypeTable::read_array(DebugInfo& debug, Die array, int depth) {
  const TypeNode* type = read(debug, array.type(), depth + 1);
  if (type != nullptr && language_of(array) == Language::kFortran)
    return read_fortran_array(*type, array);
  std::vector<uint64_t> counts;
  for (Die child = array.first_child(); child && counts.size() < kMaxDieDepth;
       child = child.next_sibling())
    if (child.tag() == DW_TAG_subrange_type) counts.push_back(element_count(child));
  for (size_t i = counts.size(); type != nullptr && i-- > 0;) type = array_of(*type, counts[i]);
  if (type == nullptr || !array.has_own(DW_AT_GNU_vector)) return type;
  TypeNode vector = *type;
  vector.is_wrapper = true;
  return &add(std::move(vector));
}

// clang only declares a class that the unit never constructs. These begin with a pointer to what
// they hold, in libstdc++ and libc++ alike.
void TypeTable::complete_holder(DebugInfo& debug, TypeNode& holder, int depth) {
  const std::string& name = holder.name;
  const bool is_unique =
      name.starts_with("std::unique_ptr<") && name.find(", std::default_delete<") != name.npos;
  const bool is_vector =
      name.starts_with("std::vector<") && name.find(", std::allocator<") != name.npos;
  if (!is_unique && !is_vector && !name.starts_with("std::shared_ptr<")) return;
  const size_t first = name.find('<') + 1;
  const std::string held = name.substr(first, name.find_first_of(",[>", first) - first);
  const TypeNode* target = read(debug, debug.class_named(holder.die_.unit(), held), depth + 1);
  if (target == nullptr) return;
  holder.size = sizeof(uint64_t) * (is_unique ? 1 : is_vector ? 3 : 2);
  holder.members_ = {pointer_member(*target, 0)};
}

Member TypeTable::pointer_member(const TypeNode& target, uint64_t offset) {
  TypeNode pointer;
  pointer.kind = Kind::kPointer;
  pointer.name = target.name + "*";
  pointer.size = sizeof(uint64_t);
  pointer.target_ = &target;
  return {"", &add(std::move(pointer)), offset, sizeof(uint64_t)};
}

const TypeNode* TypeTable::read_class(DebugInfo& debug, Die die, int depth) {
  if (die.has_own(DW_AT_signature)) return read(debug, die.follow(DW_AT_signature), depth + 1);
  TypeNode node;
  node.kind = die.tag() == DW_TAG_union_type ? Kind::kUnion : Kind::kStruct;
  node.name = debug.qualified_name(die);
  if (die.name().empty() || die.name().starts_with("<lambda") || die.name().starts_with("._anon")) {
    node.is_closure = is_closure(die);
    node.name = node.is_closure             ? "(lambda)"
                : node.kind == Kind::kUnion ? "(anonymous union)"
                                            : "(anonymous struct)";
  }
  const bool is_nameless_part = node.name.starts_with("(anonymous");
  node.is_wrapper =
      is_wrapper_name(is_nameless_part ? debug.qualified_name(debug.scope_of(die)) : node.name);
  if (die.has_own(DW_AT_declaration) && !node.is_wrapper) {
    if (const Die definition = debug.definition_of(die)) return read(debug, definition, depth + 1);
  }
  constexpr std::string_view kAtomicBase = "std::__atomic_base<";
  if (node.name.starts_with(kAtomicBase)) node.name.replace(0, kAtomicBase.size(), "std::atomic<");
  node.size = die.number(DW_AT_byte_size).value_or(0);
  node.debug_ = &debug;
  node.die_ = die;
  node.language = language_of(die);
  if (node.language == Language::kRust) return add_rust_type(std::move(node));
  if (node.language == Language::kGo)
    node.is_wrapper =
        is_go_library_name(node.name) || node.name.starts_with("[]") || node.name == "string";
  if (die.has_own(DW_AT_declaration)) complete_holder(debug, node, depth);
  if (node.name.starts_with("std::array<")) {
    for (Die member = die.first_child(); member; member = member.next_sibling()) {
      const TypeNode* inner =
          member.tag() == DW_TAG_member ? read(debug, member.type(), depth + 1) : nullptr;
      if (inner == nullptr || inner->kind != Kind::kArray) continue;
      TypeNode array = *inner;
      array.name = node.name;
      return &add(std::move(array));
    }
  }
  return &add(std::move(node));
}

const TypeNode* TypeTable::read_pointer(DebugInfo& debug, Die pointer) {
  uint8_t address_size = 0;
  Dwarf_Die unit;
  dwarf_diecu(pointer.raw(), &unit, &address_size, nullptr);
  TypeNode node;
  node.kind = Kind::kPointer;
  node.name = pointer_name(debug, pointer);
  node.size = address_size;
  node.is_reference = pointer.tag() != DW_TAG_pointer_type;
  node.language = language_of(pointer);
  node.debug_ = &debug;
  node.die_ = pointer;
  return &add(std::move(node));
}

const TypeNode* TypeTable::read(DebugInfo& debug, Die type, int depth) {
  if (!type || depth > kMaxDieDepth) return nullptr;
  const int tag = type.tag();
  if (is_qualifier(tag)) return read(debug, type.type(), depth + 1);
  // The entry stays null while it is read, which ends any cycle.
  const auto [entry, added] = by_position_.try_emplace(type.position());
  const TypeNode*& known = entry->second;
  if (!added) return known;
  switch (tag) {
    case DW_TAG_typedef:
    case DW_TAG_atomic_type:
      return known = read_alias(debug, type, depth);
    case DW_TAG_array_type:
      return known = read_array(debug, type, depth);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
      return known = read_class(debug, type, depth);
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
      return known = read_pointer(debug, type);
    case DW_TAG_common_block:
      return known = read_common_block(debug, type, depth);
    case DW_TAG_base_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_ptr_to_member_type: {
      TypeNode node;
      node.name = tag == DW_TAG_base_type ? std::string(type.name()) : debug.qualified_name(type);
      node.size = type.number(DW_AT_byte_size).value_or(sizeof(void*));
      node.language = language_of(type);
      node.encoding = type.number(DW_AT_encoding).value_or(0);
      return known = &add(std::move(node));
    }
    default:
      return nullptr;
  }
}

}  // namespace amdmem::symbols
