#include "symbols/dwarf/type_table.h"

namespace amdmem::symbols {
namespace {

// Nothing for a virtual base, whose place is known only at run time.
std::optional<uint64_t> member_offset(Die member) {
  if (!member.has_own(DW_AT_data_member_location)) return 0;
  if (const auto offset = member.number(DW_AT_data_member_location)) return offset;
  for (const Location& location : member.locations(DW_AT_data_member_location)) {
    if (location.operations.size() == 1 && location.operations[0].atom == DW_OP_plus_uconst)
      return location.operations[0].number;
  }
  return std::nullopt;
}

void place_bit_field(Member& member, uint64_t bits) {
  uint64_t first_bit = member.offset * 8 + member.die.number(DW_AT_data_bit_offset).value_or(0);
  // DWARF 4 counts from the most significant bit of the storage unit.
  if (const auto from_top = member.die.number(DW_AT_bit_offset))
    first_bit += member.die.number(DW_AT_byte_size).value_or(member.size) * 8 - *from_top - bits;
  member.is_bit_field = true;
  member.offset = first_bit / 8;
  member.size = (first_bit % 8 + bits + 7) / 8;
}

// A Rust enum has a member for each variant, and one for the tag that tells them apart.
std::vector<Die> member_entries(Die type, int depth = 0) {
  std::vector<Die> entries;
  for (Die die = type.first_child(); die && depth <= 2; die = die.next_sibling()) {
    const int tag = die.tag();
    if ((tag == DW_TAG_member || tag == DW_TAG_inheritance) && !die.has_own(DW_AT_declaration)) {
      // The tag may live in a variant's spare values, and is not the user's to name.
      if (type.tag() != DW_TAG_variant_part) entries.push_back(die);
    } else if (tag == DW_TAG_variant_part || tag == DW_TAG_variant) {
      for (const Die& inner : member_entries(die, depth + 1)) entries.push_back(inner);
    }
  }
  return entries;
}

// A tuple's "__0" is written "0", and a closure's "_ref__stats" is "stats".
std::string rust_member_name(const std::string& name) {
  if (name.starts_with("_ref__")) return name.substr(6);
  const bool is_numbered =
      name.starts_with("__") && name.find_first_not_of("0123456789", 2) == name.npos;
  return is_numbered ? name.substr(2) : name;
}

}  // namespace

const TypeNode* TypeNode::target() const {
  if (!target_) target_ = kind == Kind::kPointer ? table_->read(*debug_, die_.type()) : nullptr;
  return *target_;
}

const TypeNode* TypeNode::first_template_argument() const {
  for (Die child = die_.first_child(); child; child = child.next_sibling())
    if (child.tag() == DW_TAG_template_type_parameter) return table_->read(*debug_, child.type());
  return nullptr;
}

const std::vector<Member>& TypeNode::members() const {
  if (members_) return *members_;
  std::vector<Member> members;
  for (const Die& die : has_members() ? member_entries(die_) : std::vector<Die>()) {
    const bool is_base = die.tag() == DW_TAG_inheritance;
    const TypeNode* type = table_->read(*debug_, die.type());
    const auto offset = member_offset(die);
    if (type == nullptr || !offset) continue;
    Member member{std::string(die.name()), type, *offset, type->size, is_base, false, die};
    if (is_closure && member.name.starts_with("__")) member.name.erase(0, 2);  // g++'s captures
    if (language == Language::kRust) member.name = rust_member_name(member.name);
    if (member.name.starts_with("_vptr")) member.name = "_vptr";
    if (const auto bits = die.number(DW_AT_bit_size)) place_bit_field(member, *bits);
    members.push_back(std::move(member));
  }
  std::stable_sort(members.begin(), members.end(),
                   [](const Member& a, const Member& b) { return a.offset < b.offset; });
  for (size_t i = 0; i < members.size(); ++i) {
    Member& member = members[i];
    const bool last = i + 1 == members.size();
    if (member.size != 0) continue;
    if (member.type->kind == Kind::kArray) {
      if (last) member.size = UINT64_MAX - member.offset;  // a flexible array member
    } else if (member.type->is_wrapper) {
      // Only declared, as std::string is by clang.
      member.size = std::max(last ? size : members[i + 1].offset, member.offset) - member.offset;
    }
  }
  return members_.emplace(std::move(members));
}

uint64_t TypeNode::alignment(int depth) const {
  if (alignment_ != 0 || depth > kMaxDieDepth) return std::max<uint64_t>(alignment_, 1);
  alignment_ = 1;
  uint64_t strictest = has_members() ? 1 : std::bit_floor(std::clamp<uint64_t>(size, 1, 64));
  if (kind == Kind::kArray) strictest = target()->alignment(depth + 1);
  for (const Member& member : members()) {
    strictest = std::max({strictest, member.type->alignment(depth + 1),
                          member.die.number(DW_AT_alignment).value_or(1)});
  }
  while (strictest > 1 && size % strictest != 0) strictest /= 2;  // packed
  return alignment_ = std::max<uint64_t>(die_.number(DW_AT_alignment).value_or(strictest), 1);
}

}  // namespace amdmem::symbols
