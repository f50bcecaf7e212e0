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
  // Without section headers, a symbol's section number leads nowhere.
  const bool has_sections = !file.sections().empty() && file.sections().front().type == SHT_NULL;
  const ElfSection loaded{.flags = SHF_ALLOC};
  for (const ElfSymbol& symbol : file.symbols(table)) {
    if (symbol.section == SHN_UNDEF || symbol.section >= SHN_LORESERVE ||
        (has_sections && symbol.section >= file.sections().size()))
      continue;
    const ElfSection& section = has_sections ? file.sections()[symbol.section] : loaded;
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

// By the address of its resolver, the plainest name of each of the file's indirect functions.
std::map<uint64_t, ElfSymbol> indirect_functions(const ElfFile& file) {
  std::map<uint64_t, ElfSymbol> functions;
  for (const uint32_t table : {SHT_DYNSYM, SHT_SYMTAB}) {
    for (const ElfSymbol& symbol : file.symbols(table)) {
      if (symbol.type != STT_GNU_IFUNC) continue;
      ElfSymbol& known = functions.try_emplace(symbol.address, symbol).first->second;
      if (table == SHT_SYMTAB && known.name.starts_with('_') && !symbol.name.starts_with('_'))
        known = symbol;
    }
  }
  return functions;
}

std::vector<Relocation> read_relocations(const ElfFile& file, std::string_view section_name,
                                         const std::vector<ElfSymbol>& symbols) {
  const ElfSection* section = file.section(section_name);
  if (section == nullptr || section->entry_size != sizeof(Elf64_Rela)) return {};
  std::vector<Relocation> relocations;
  ByteCursor rest(file.contents(*section), "a relocation", file.swapped());
  std::optional<std::map<uint64_t, ElfSymbol>> by_resolver;
  while (rest.remaining() >= sizeof(Elf64_Rela)) {
    const uint64_t slot = rest.u64(), info = rest.u64(), addend = rest.u64();
    const uint64_t index = ELF64_R_SYM(info);
    if (index != 0 && index < symbols.size()) {
      relocations.push_back({slot, symbols[index]});
    } else if (section_name == ".rela.plt" ||
               (file.machine() == EM_X86_64 && ELF64_R_TYPE(info) == R_X86_64_IRELATIVE)) {
      if (!by_resolver) by_resolver = indirect_functions(file);
      relocations.push_back({slot, (*by_resolver)[addend]});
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
  for (const char* name : {".plt", ".plt.sec", ".plt.got", ".iplt"}) {
    const ElfSection* section = file.section(name);
    if (section == nullptr) continue;
    const Bytes code = file.contents(*section);
    // A static program's entries are a jump and a two-byte no-op, and state no size.
    const bool is_short = code.size() >= 8 && as_text(code).substr(kJumpSize, 2) == "\x66\x90";
    const size_t size = section->entry_size == 8 || is_short ? 8 : 16;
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
  const std::vector<Relocation> others = read_relocations(binary, ".rela.dyn", symbols);
  for (const char* name : {".got", ".got.plt"}) {
    const ElfSection* table = binary.section(name);
    for (const Relocation& entry : others)
      if (table != nullptr && entry.slot - table->address < table->size)
        slots.emplace(entry.slot, entry.symbol);
  }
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
