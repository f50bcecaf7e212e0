#include "symbols/elf/elf_symbols.h"

#include <elf.h>

#include "amdmem/base/byte_cursor.h"
#include "symbols/go/go_table.h"

namespace amdmem::symbols {
namespace {

using Entries = std::vector<SymbolTable::Entry>;

bool is_wanted(const ElfSymbol& symbol, const ElfSection& section) {
  if (symbol.name.empty() || (section.flags & SHF_ALLOC) == 0) return false;
  if (symbol.type != STT_NOTYPE)
    return symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC || symbol.type == STT_OBJECT;
  const auto is_in = [&](const char* kind) { return section.name.find(kind) != std::string::npos; };
  // Arm marks stretches of code and data with labels such as "$x".
  return symbol.visibility != STV_HIDDEN && symbol.visibility != STV_INTERNAL &&
         !symbol.name.starts_with('$') && (is_in("text") || is_in("data"));
}

Entries read_table(const ElfFile& file, uint32_t table) {
  Entries entries;
  for (const ElfSymbol& symbol : file.symbols(table)) {
    if (symbol.section >= std::min<size_t>(file.sections().size(), SHN_LORESERVE)) continue;
    const ElfSection& section = file.sections()[symbol.section];
    if (!is_wanted(symbol, section)) continue;
    const bool is_thumb = file.machine() == EM_ARM && symbol.type == STT_FUNC;
    const uint64_t start = is_thumb ? symbol.address & ~uint64_t{1} : symbol.address;
    // What follows an exported symbol may be any number of stripped ones.
    const uint64_t limit = table == SHT_SYMTAB ? section.address + section.size : start;
    entries.push_back({start, start + symbol.size, symbol.name, limit, symbol.binding,
                       symbol.type == STT_OBJECT && symbol.size != 0});
  }
  return entries;
}

Entries read_go_functions(const ElfFile& file) {
  Entries entries;
  if (const auto table = GoTable::open(file)) {
    for (const GoTable::Function& function : table->functions())
      entries.push_back({function.code.start, function.code.end, function.name, 0, STB_GLOBAL});
  }
  return entries;
}

struct Relocation {
  uint64_t slot = 0;
  ElfSymbol symbol;
};

std::vector<Relocation> read_relocations(const ElfFile& file, std::string_view section_name,
                                         const std::vector<ElfSymbol>& symbols) {
  const ElfSection* section = file.section(section_name);
  if (section == nullptr || section->entry_size != sizeof(Elf64_Rela)) return {};
  std::vector<Relocation> relocations;
  ByteCursor rest(file.contents(*section), "a relocation", file.swapped());
  while (rest.remaining() >= sizeof(Elf64_Rela)) {
    const uint64_t slot = rest.u64(), index = ELF64_R_SYM(rest.u64()), addend = rest.u64();
    if (index != 0 && index < symbols.size()) {
      relocations.push_back({slot, symbols[index]});
    } else if (section_name == ".rela.plt") {
      // An indirect function of this file: the addend is its resolver.
      const auto resolver = std::find_if(symbols.begin(), symbols.end(), [&](const ElfSymbol& s) {
        return s.type == STT_GNU_IFUNC && s.address == addend;
      });
      relocations.push_back({slot, resolver != symbols.end() ? *resolver : ElfSymbol{}});
    }
  }
  return relocations;
}

SymbolTable::Entry plt_entry(uint64_t start, uint64_t size, std::string_view name) {
  return {.start = start, .end = start + size, .name = name, .binding = STB_GLOBAL, .is_plt = true};
}

// Linkers lay these out in many ways, so go by the slot that each entry jumps through.
Entries read_x86_plt(const ElfFile& file) {
  constexpr std::string_view kJumpThroughSlot = "\xff\x25";
  constexpr size_t kJumpSize = 6;
  const std::map<uint64_t, ElfSymbol> slots = read_linked_slots(file);
  Entries entries;
  for (const char* name : {".plt", ".plt.sec", ".plt.got"}) {
    const ElfSection* section = file.section(name);
    if (section == nullptr) continue;
    const Bytes code = file.contents(*section);
    const size_t size = section->entry_size == 8 ? 8 : 16;
    for (size_t at = 0; at + size <= code.size(); at += size) {
      const size_t jump = as_text(code.subspan(at, size)).find(kJumpThroughSlot);
      if (jump == std::string_view::npos || jump + kJumpSize > size) continue;
      const auto distance = load<int32_t>(&code[at + jump + kJumpThroughSlot.size()]);
      const auto slot = slots.find(section->address + at + jump + kJumpSize + distance);
      if (slot != slots.end())
        entries.push_back(plt_entry(section->address + at, size, slot->second.name));
    }
  }
  return entries;
}

Entries read_arm64_plt(const ElfFile& file) {
  constexpr uint64_t kHeaderSize = 32, kEntrySize = 16;
  const ElfSection* plt = file.section(".plt");
  if (plt == nullptr) return {};
  Entries entries;
  for (const Relocation& entry : read_relocations(file, ".rela.plt", file.symbols(SHT_DYNSYM))) {
    const uint64_t offset = kHeaderSize + entries.size() * kEntrySize;
    if (offset >= plt->size) break;
    entries.push_back(plt_entry(plt->address + offset, kEntrySize, entry.symbol.name));
  }
  return entries;
}

}  // namespace

std::map<uint64_t, ElfSymbol> read_linked_slots(const ElfFile& binary) {
  const std::vector<ElfSymbol> symbols = binary.symbols(SHT_DYNSYM);
  std::map<uint64_t, ElfSymbol> slots;
  for (const Relocation& entry : read_relocations(binary, ".rela.plt", symbols))
    slots.emplace(entry.slot, entry.symbol);
  const ElfSection* table = binary.section(".got");
  if (table == nullptr) return slots;
  for (const Relocation& entry : read_relocations(binary, ".rela.dyn", symbols))
    if (entry.slot - table->address < table->size) slots.emplace(entry.slot, entry.symbol);
  return slots;
}

SymbolTable read_elf_symbols(const ElfFile& binary, const ElfFile* debug) {
  SymbolTable table;
  const bool use_debug = debug != nullptr && debug->section(".symtab") != nullptr;
  table.add(read_table(use_debug ? *debug : binary, SHT_SYMTAB));
  if (table.entries().empty()) table.add(read_go_functions(binary));
  table.add(read_table(binary, SHT_DYNSYM));
  if (binary.machine() == EM_X86_64) table.add(read_x86_plt(binary));
  if (binary.machine() == EM_AARCH64) table.add(read_arm64_plt(binary));
  return table;
}

SymbolTable read_module_symbols(const ElfFile& module) {
  Entries entries;
  for (const ElfSymbol& symbol : module.symbols(SHT_SYMTAB)) {
    if (symbol.type == STT_FUNC && symbol.section < module.sections().size() &&
        module.sections()[symbol.section].name == ".text")
      entries.push_back(
          {symbol.address, symbol.address + symbol.size, symbol.name, 0, symbol.binding});
  }
  SymbolTable table;
  table.add(std::move(entries));
  return table;
}

}  // namespace amdmem::symbols
