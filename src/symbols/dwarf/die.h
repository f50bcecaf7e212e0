#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "amdmem/symbols/data_layout.h"
#include "amdmem/symbols/elf_file.h"

namespace amdmem::symbols {

// Debug information may come from anyone, and may refer to itself.
inline constexpr int kMaxDieDepth = 64;

// A DWARF location expression, and the code for which it holds if it is one of a list.
struct Location {
  std::optional<AddressRange> code;
  std::span<Dwarf_Op> operations;
  Dwarf_Attribute attribute{};

  // The operand of DW_OP_addr and its indexed forms; nothing for other operations.
  [[nodiscard]] std::optional<uint64_t> address_in(const Dwarf_Op& operation) const;
};

// A debugging information entry, or none. Attributes are also sought in the entries that this one
// completes or is an instance of.
class Die {
 public:
  Die() = default;
  explicit Die(Dwarf_Die die) : die_(die) {}

  explicit operator bool() const { return die_.addr != nullptr; }
  // Unique, and rising through a unit.
  [[nodiscard]] const void* position() const { return die_.addr; }
  [[nodiscard]] Dwarf_Die* raw() const { return &die_; }

  [[nodiscard]] int tag() const { return *this ? dwarf_tag(&die_) : DW_TAG_invalid; }
  [[nodiscard]] std::string_view name() const { return text(DW_AT_name); }
  [[nodiscard]] std::string_view text(unsigned attribute) const;
  [[nodiscard]] std::optional<uint64_t> number(unsigned attribute) const;
  [[nodiscard]] bool has_own(unsigned attribute) const;
  [[nodiscard]] Die follow(unsigned attribute) const;
  [[nodiscard]] Die type() const { return follow(DW_AT_type); }
  // The entry that stands in the scope where this was first declared.
  [[nodiscard]] Die declaration() const;
  [[nodiscard]] Die unit() const;

  [[nodiscard]] Die first_child() const;
  [[nodiscard]] Die next_sibling() const;

  // Without what the linker discarded.
  [[nodiscard]] std::vector<AddressRange> code() const;
  [[nodiscard]] bool has_code_at(uint64_t address) const;
  // Rather than a list of them, which only a local can have.
  [[nodiscard]] bool has_one_location() const;
  [[nodiscard]] std::vector<Location> locations(unsigned attribute) const;

  [[nodiscard]] SourceLine called() const { return source(DW_AT_call_file, DW_AT_call_line); }
  [[nodiscard]] SourceLine declared() const { return source(DW_AT_decl_file, DW_AT_decl_line); }
  // Of a unit.
  [[nodiscard]] std::string main_file() const;
  [[nodiscard]] std::vector<std::string> files() const;
  [[nodiscard]] SourceLine line_at(uint64_t address) const;
  [[nodiscard]] std::string absolute_path(const char* path) const;

 private:
  [[nodiscard]] SourceLine source(unsigned file_attribute, unsigned line_attribute) const;

  mutable Dwarf_Die die_{};  // libdw caches in it
};

}  // namespace amdmem::symbols
