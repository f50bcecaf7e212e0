#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/elf/demangle.h"

namespace amdmem::symbols {

// One object's symbols, by address. Names are views of text that must outlast the table.
class SymbolTable {
 public:
  struct Entry {
    uint64_t start = 0, end = 0;
    std::string_view name;
    uint64_t limit = 0;  // how far it may be stretched if it has no size
    uint8_t binding = 0;
    bool is_variable = false;  // data, with a stated size
    bool is_plt = false;
  };

  // As in perf, a symbol without a size reaches to the next one.
  void add(std::vector<Entry> entries);

  // Of several names for one address, the one that perf would choose.
  [[nodiscard]] std::optional<uint32_t> find(uint64_t address) const;
  // Never a mere label, however far it was stretched.
  [[nodiscard]] std::optional<uint32_t> find_variable(uint64_t address) const;
  // A symbol starts within it, or starts with it and ends elsewhere.
  [[nodiscard]] bool overlaps_another(uint32_t index) const;
  [[nodiscard]] std::string name(uint32_t index, Parameters parameters) const;
  // The other functions that have this one's very code: the linker folded them, or they are
  // aliases.
  [[nodiscard]] std::vector<uint32_t> folded_with(uint32_t index) const;
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

 private:
  [[nodiscard]] uint32_t best_alias(uint32_t last) const;
  [[nodiscard]] bool is_better(uint32_t candidate, uint32_t best) const;

  std::vector<Entry> entries_;
  // For the last entry at each address, 1 + the best one; chosen late since it takes demangling.
  mutable std::vector<uint32_t> chosen_;
};

}  // namespace amdmem::symbols
