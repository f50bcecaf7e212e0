#include "symbols/dwarf/unit_index.h"

namespace amdmem::symbols {

UnitIndex::UnitIndex(Die unit) { walk(unit, {}, 0); }

void UnitIndex::walk(Die parent, Die scope, int depth) {
  if (depth > kMaxDieDepth) return;
  for (Die die = parent.first_child(); die; die = die.next_sibling()) {
    // Only a sibling link that points into entries already seen could make the walk repeat itself.
    if (die.position() <= last_seen_) return;
    last_seen_ = die.position();
    if (scopes_.empty() || scopes_.back().scope.position() != scope.position())
      scopes_.push_back({die.position(), scope});
    switch (die.tag()) {
      case DW_TAG_subprogram:
        if (die.has_own(DW_AT_declaration)) break;
        for (const AddressRange range : die.code())
          functions_.emplace(range.start, Function{range.end, die});
        walk(die, die, depth + 1);
        break;
      case DW_TAG_structure_type:
      case DW_TAG_class_type:
      case DW_TAG_union_type:
        if (!die.has_own(DW_AT_declaration)) classes_.push_back(die);
        walk(die, die, depth + 1);
        break;
      case DW_TAG_namespace:
      case DW_TAG_module:
        walk(die, die, depth + 1);
        break;
      case DW_TAG_lexical_block:
        walk(die, scope, depth + 1);
        break;
      case DW_TAG_variable:
      case DW_TAG_common_block:
        add_variable(die);
        break;
      default:
        break;
    }
  }
}

void UnitIndex::add_variable(Die variable) {
  if (!variable.has_one_location()) return;
  for (const Location& location : variable.locations(DW_AT_location)) {
    const std::span<Dwarf_Op> operations = location.operations;
    std::vector<std::pair<uint64_t, StaticVariable>> pieces;
    uint64_t offset = 0;
    for (size_t i = 0; i < operations.size(); ++i) {
      if (operations[i].atom == DW_OP_piece) offset += operations[i].number;
      const auto address = location.address_in(operations[i]);
      if (!address) continue;
      if (operations.size() == 1) pieces.push_back({*address, {variable}});
      if (i + 1 < operations.size() && operations[i + 1].atom == DW_OP_piece)
        pieces.push_back({*address, {variable, offset, operations[i + 1].number}});
    }
    variables_.insert(pieces.begin(), pieces.end());
  }
}

Die UnitIndex::function_at(uint64_t address) const {
  auto after = functions_.upper_bound(address);
  if (after == functions_.begin() || address >= (--after)->second.end) return {};
  return after->second.die;
}

const StaticVariable* UnitIndex::variable_starting_at(uint64_t address) const {
  const auto found = variables_.find(address);
  return found == variables_.end() ? nullptr : &found->second;
}

Die UnitIndex::scope_of(Die die) const {
  const auto after =
      std::partition_point(scopes_.begin(), scopes_.end(),
                           [&](const ScopeChange& c) { return c.position <= die.position(); });
  return after == scopes_.begin() ? Die() : after[-1].scope;
}

std::vector<Die> UnitIndex::definitions(std::string_view name) const {
  std::vector<Die> found;
  for (const Die& die : classes_)
    if (die.name() == name) found.push_back(die);
  return found;
}

}  // namespace amdmem::symbols
