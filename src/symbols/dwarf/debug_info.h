#pragma once

#include <functional>
#include <memory>

#include "symbols/dwarf/line_sequences.h"
#include "symbols/dwarf/unit_index.h"
#include "symbols/elf/symbol_table.h"

namespace amdmem::symbols {

// For DWARF that was split off from its binary.
struct SplitFiles {
  const ElfFile* package = nullptr;
  std::function<void(const std::string& dwo_name)> on_missing;
};

// One file's DWARF. Only the units that a question leads to are ever walked.
class DebugInfo {
 public:
  // Null if the DWARF cannot be read. `supplement` may be null.
  static std::unique_ptr<DebugInfo> open(const ElfFile& file, const ElfFile* supplement,
                                         const SymbolTable& symbols, SplitFiles split = {});

  // None for code that several functions have in common, since it may be running as any of them.
  Die function_at(uint64_t address);
  // The function at `address` and the calls inlined there, innermost first.
  std::vector<Die> functions_at(uint64_t address);
  SourceLine line_at(uint64_t address);
  const StaticVariable* variable_starting_at(uint64_t address);

  // "net::Pool::instance", without inline and anonymous namespaces. Only a variable's name
  // includes the function around it.
  std::string qualified_name(Die die);
  Die scope_of(Die die);
  // The definition in `unit`, or none.
  Die class_named(Die unit, const std::string& qualified);
  // For a class that the unit of `declaration` only declares; none if not found.
  Die definition_of(Die declaration);

  // The unit that a question about this code, or this variable, leads to. Finding it walks none.
  [[nodiscard]] Die unit_at(uint64_t address) const;
  Die unit_of_data(uint64_t start);
  [[nodiscard]] const std::vector<Die>& units() const { return units_; }

 private:
  using Handle = std::unique_ptr<Dwarf, int (*)(Dwarf*)>;
  // A data address, and a unit, by number, that may define what is there.
  using Mention = std::pair<uint64_t, uint32_t>;
  struct UnitCode {
    AddressRange range;
    Die unit;
  };

  DebugInfo(const ElfFile& file, const SymbolTable& symbols) : file_(file), symbols_(symbols) {}
  bool read_units(Dwarf* dwarf, const ElfFile* supplement);
  Die entries_of(Die unit);
  void read_data_mentions();
  std::span<const Mention> mentions_of(uint64_t address);
  const UnitIndex& index_of(Die unit);

  const ElfFile& file_;
  const SymbolTable& symbols_;
  Handle supplement_{nullptr, dwarf_end}, dwarf_{nullptr, dwarf_end};
  std::vector<Die> units_;
  std::vector<UnitCode> unit_code_;                    // by start
  std::optional<std::vector<Mention>> data_mentions_;  // sorted
  std::map<const void*, UnitIndex> indexes_;
  std::map<const void*, LineSequences> lines_;
  SplitFiles split_;
  bool has_skeletons_ = false;
  std::map<const void*, Die> split_units_;
};

}  // namespace amdmem::symbols
