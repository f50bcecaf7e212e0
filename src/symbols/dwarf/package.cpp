#include "symbols/dwarf/package.h"

#include <gelf.h>
#include <sys/mman.h>

#include <cstring>
#include <map>

#include "amdmem/base/byte_cursor.h"

namespace amdmem::symbols {
namespace {

using UnitSections = std::map<std::string, std::string>;

ByteCursor package_section(const ElfFile& package, std::string_view name) {
  const ElfSection* section = package.section(name);
  if (section == nullptr || (section->flags & SHF_COMPRESSED) != 0 || package.swapped())
    throw FormatError("a package lacks a plain section");
  return {package.contents(*section), "a package"};
}

// The package's strings are those of all its units, so take only the ones that this one lists.
void add_strings(const ElfFile& package, size_t header_size, UnitSections& unit) {
  const std::string_view all = as_text(package_section(package, ".debug_str.dwo").rest());
  std::string &offsets = unit[".debug_str_offsets.dwo"], &own = unit[".debug_str.dwo"];
  for (size_t at = header_size; at + sizeof(uint32_t) <= offsets.size(); at += sizeof(uint32_t)) {
    const std::string_view rest =
        all.substr(std::min<size_t>(load<uint32_t>(&bytes_of(offsets)[at]), all.size()));
    const uint32_t moved = own.size();
    own.append(rest.substr(0, rest.find('\0'))).push_back('\0');
    std::memcpy(&offsets[at], &moved, sizeof moved);
    if (own.size() > all.size() + offsets.size())
      throw FormatError("a package repeats its strings");
  }
}

// The index is that of DWARF 5, section 7.3.5, or the GNU version 2 before it.
UnitSections sections_of_unit(const ElfFile& package, uint64_t unit_id) {
  ByteCursor index = package_section(package, ".debug_cu_index");
  const bool is_gnu = index.u32() == 2;
  const uint64_t columns = index.u32(), units = index.u32(), slots = index.u32();
  const Words ids = index.words(slots);
  uint64_t row = 0;  // from 1
  for (size_t slot = 0; slot < slots; ++slot) {
    const uint32_t number = index.u32();
    if (ids[slot] == unit_id) row = number;
  }
  if (row == 0 || row > units || columns == 0) return {};
  const Bytes table = index.take_array(2 * units + 1, columns * sizeof(uint32_t));
  const auto cell = [&](uint64_t in_row, uint64_t column) {
    return load<uint32_t>(&table[(in_row * columns + column) * sizeof(uint32_t)]);
  };
  const std::map<uint32_t, std::string> kinds{
      {1, "info"},        {3, "abbrev"},
      {4, "line"},        {5, is_gnu ? "loc" : "loclists"},
      {6, "str_offsets"}, {8, is_gnu ? "macro" : "rnglists"}};
  UnitSections unit;
  for (uint64_t column = 0; column < columns; ++column) {
    const auto kind = kinds.find(cell(0, column));
    if (kind == kinds.end() || cell(units + row, column) == 0) continue;
    const std::string name = ".debug_" + kind->second + ".dwo";
    ByteCursor section = package_section(package, name);
    section.skip(cell(row, column));
    unit[name] = as_text(section.take(cell(units + row, column)));
  }
  add_strings(package, is_gnu ? 0 : 8, unit);
  return unit;
}

FileDescriptor write_object(const ElfFile& like, UnitSections sections) {
  FileDescriptor file(memfd_create("dwo", MFD_CLOEXEC));
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file.get(), ELF_C_WRITE, nullptr),
                                                elf_end);
  GElf_Ehdr header;
  if (gelf_newehdr(elf.get(), std::to_integer<int>(like.image()[EI_CLASS])) == nullptr ||
      gelf_getehdr(elf.get(), &header) == nullptr)
    return {};
  std::string& names = sections[".shstrtab"];
  for (const auto& section : sections) names.append(1, '\0').append(section.first);
  names += '\0';
  for (auto& [name, contents] : sections) {
    Elf_Scn* section = elf_newscn(elf.get());
    Elf_Data* data = elf_newdata(section);
    if (data == nullptr) return {};
    data->d_buf = contents.data();
    data->d_size = contents.size();
    data->d_align = 1;
    GElf_Shdr described{.sh_name = static_cast<uint32_t>(names.find(name)),
                        .sh_type = SHT_PROGBITS};
    if (&contents == &names) {
      described.sh_type = SHT_STRTAB;
      header.e_shstrndx = elf_ndxscn(section);
    }
    gelf_update_shdr(section, &described);
  }
  header.e_machine = like.machine();
  header.e_type = ET_REL;
  gelf_update_ehdr(elf.get(), &header);
  return elf_update(elf.get(), ELF_C_WRITE) > 0 ? std::move(file) : FileDescriptor();
}

}  // namespace

FileDescriptor unpack_unit(const ElfFile& package, uint64_t unit_id) {
  try {
    UnitSections sections = sections_of_unit(package, unit_id);
    return sections.empty() ? FileDescriptor() : write_object(package, std::move(sections));
  } catch (const FormatError&) {
    return {};
  }
}

}  // namespace amdmem::symbols
