#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "amdmem/symbols/elf_file.h"

namespace amdmem::symbols {

// .gopclntab of 64-bit Go 1.18 and later: the functions, lines and inlined calls that the runtime
// needs for tracebacks, and that stripping therefore leaves.
class GoTable {
 public:
  struct Function {
    AddressRange code;
    std::string_view name;
  };
  struct Frame {
    std::string_view function, file;
    uint32_t line = 0;
  };

  // Nothing if the file has no such table, or a damaged one.
  static std::optional<GoTable> open(const ElfFile& file);

  [[nodiscard]] std::vector<Function> functions() const;
  // Innermost first; empty if the address is not in Go code.
  [[nodiscard]] std::vector<Frame> frames_at(uint64_t address) const;

 private:
  struct InlinedCall {
    uint32_t name, distance;  // the latter of the call, from its function's start
  };

  explicit GoTable(const ElfFile& file) : file_(&file) {}
  [[nodiscard]] uint32_t word(Bytes table, uint64_t offset) const;
  [[nodiscard]] uint64_t entry_of(uint64_t index) const;
  [[nodiscard]] int32_t value_at(uint32_t table, uint64_t distance) const;
  [[nodiscard]] uint64_t tables_field() const { return is_since_120_ ? 44 : 40; }
  [[nodiscard]] Bytes function_record(uint64_t index) const;
  [[nodiscard]] uint32_t inline_tree_of(Bytes function) const;
  [[nodiscard]] InlinedCall inlined_call(uint64_t tree, uint32_t index) const;
  [[nodiscard]] bool has_inline_trees_at(uint64_t address) const;
  void read_module_data(const ElfSection& table);

  const ElfFile* file_;
  bool is_since_120_ = false;
  uint8_t quantum_ = 1;
  uint64_t count_ = 0, text_ = 0;
  uint64_t function_data_ = 0;  // the address that inlining tables count from; 0 if not found
  Bytes names_, unit_files_, files_, values_, functions_;
};

}  // namespace amdmem::symbols
