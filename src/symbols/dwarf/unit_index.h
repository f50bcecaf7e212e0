#pragma once

#include <map>

#include "symbols/dwarf/die.h"

namespace amdmem::symbols {

// A variable at a fixed address, or one piece of a variable that the optimiser took apart.
struct StaticVariable {
  Die die;
  uint64_t piece_offset = 0, piece_size = 0;  // 0 and 0 if whole
};

// What one walk over a unit's entries finds.
class UnitIndex {
 public:
  explicit UnitIndex(Die unit);

  [[nodiscard]] Die function_at(uint64_t address) const;
  [[nodiscard]] const StaticVariable* variable_starting_at(uint64_t address) const;
  // The namespace, class or function around an entry; none at the top.
  [[nodiscard]] Die scope_of(Die die) const;
  // Structs, classes and unions that are defined here under this unqualified name.
  [[nodiscard]] std::vector<Die> definitions(std::string_view name) const;

 private:
  struct Function {
    uint64_t end = 0;
    Die die;
  };
  // From `position` up to the next change, entries lie directly in `scope`.
  struct ScopeChange {
    const void* position = nullptr;
    Die scope;
  };

  void walk(Die parent, Die scope, int depth);
  void add_variable(Die variable);

  std::map<uint64_t, Function> functions_;  // by start
  std::map<uint64_t, StaticVariable> variables_;
  std::vector<ScopeChange> scopes_;
  std::vector<Die> classes_;
  const void* last_seen_ = nullptr;
};

}  // namespace amdmem::symbols
