#include "symbols/dwarf/split_units.h"

#include <fmt/format.h>

#include <filesystem>

#include "symbols/dwarf/package.h"

namespace amdmem::symbols {
namespace {

namespace fs = std::filesystem;

std::string path_of(const FileDescriptor& file) {
  return fmt::format("/proc/self/fd/{}", file.get());
}

std::string_view dwo_name(Die skeleton) {
  return skeleton.text(skeleton.has_own(DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name);
}

Die ask_libdw(Die skeleton) {
  Dwarf_Die split{};
  dwarf_cu_info(skeleton.raw()->cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
  return Die(split);
}

// libdw opens these places without a look, and would wait for ever on a FIFO.
bool libdw_may_look(Die skeleton, const ElfFile& file) {
  std::error_code ignored;
  const fs::path own = fs::canonical(path_of(file.descriptor()), ignored);
  for (const fs::path& place :
       {fs::path(own.string() + ".dwp"), own.parent_path() / dwo_name(skeleton),
        own.parent_path() / skeleton.text(DW_AT_comp_dir) / dwo_name(skeleton)}) {
    if (fs::is_other(place, ignored)) return false;
  }
  return true;
}

// libdw cannot be handed a split unit: it only follows the name in the skeleton's string table.
// So for this one call, that table names `dwo`.
Die link_to(Die skeleton, const ElfFile& file, const FileDescriptor& dwo) {
  const ElfSection* section = file.section(".debug_str");
  Elf* elf = dwarf_getelf(dwarf_cu_getdwarf(skeleton.raw()->cu));
  Elf_Data* strings = section == nullptr
                          ? nullptr
                          : elf_getdata(elf_getscn(elf, section - file.sections().data()), nullptr);
  if (strings == nullptr) return {};
  const size_t offset = reinterpret_cast<uintptr_t>(dwo_name(skeleton).data()) -
                        reinterpret_cast<uintptr_t>(strings->d_buf);
  if (offset >= strings->d_size) return {};
  std::string stand_in = std::string(offset, '\0') + path_of(dwo);
  stand_in.resize(std::max(stand_in.size() + 1, strings->d_size));
  const Elf_Data real = *strings;
  strings->d_buf = stand_in.data();
  strings->d_size = stand_in.size();
  const Die split = ask_libdw(skeleton);
  *strings = real;
  return split;
}

}  // namespace

std::string split_file_name(Die skeleton) { return std::string(dwo_name(skeleton)); }

Die find_split_unit(Die skeleton, const ElfFile& file, const ElfFile* package) {
  uint64_t id = 0;
  dwarf_cu_info(skeleton.raw()->cu, nullptr, nullptr, nullptr, nullptr, &id, nullptr, nullptr);
  const FileDescriptor unpacked =
      package != nullptr && file.descriptor() ? unpack_unit(*package, id) : FileDescriptor();
  if (unpacked) return link_to(skeleton, file, unpacked);
  return libdw_may_look(skeleton, file) ? ask_libdw(skeleton) : Die();
}

}  // namespace amdmem::symbols
