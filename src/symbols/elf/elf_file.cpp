#include "amdmem/symbols/elf_file.h"

#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <sys/auxv.h>

#include "amdmem/base/byte_cursor.h"
#include "symbols/elf/loader_tables.h"
#include "symbols/elf/shrunk_files.h"
#include "symbols/go/go_table.h"
#include "symbols/unwind/eh_frame.h"

namespace amdmem::symbols {
namespace {

std::string_view string_in(Bytes table, uint64_t offset) {
  if (offset >= table.size()) return {};
  const std::string_view rest = as_text(table.subspan(offset));
  const size_t end = rest.find('\0');
  return end == std::string_view::npos ? std::string_view() : rest.substr(0, end);
}

void start_libelf() { [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT); }

std::vector<AddressRange> read_functions(const ElfFile& file) {
  std::vector<AddressRange> functions;
  for (const uint32_t table : {SHT_SYMTAB, SHT_DYNSYM}) {
    for (const ElfSymbol& symbol : file.symbols(table)) {
      if (symbol.type == STT_FUNC && symbol.size != 0 && symbol.section != SHN_UNDEF)
        functions.push_back({symbol.address, symbol.address + symbol.size});
    }
  }
  for (const FrameDescription& entry : read_eh_frame(file)) functions.push_back(entry.code);
  if (const auto go = file.section(".symtab") == nullptr ? GoTable::open(file) : std::nullopt)
    for (const GoTable::Function& function : go->functions()) functions.push_back(function.code);
  std::sort(functions.begin(), functions.end(), [](AddressRange a, AddressRange b) {
    return a.start != b.start ? a.start < b.start : a.end > b.end;
  });
  // A range inside another would hide the rest of the outer one from a binary search.
  std::vector<AddressRange> outermost;
  for (const AddressRange range : functions)
    if (outermost.empty() || range.end > outermost.back().end) outermost.push_back(range);
  return outermost;
}

}  // namespace

std::string build_id_in_notes(Bytes notes, bool swapped) {
  try {
    for (ByteCursor rest(notes, "an ELF note", swapped); !rest.empty();) {
      const uint32_t name_size = rest.u32(), value_size = rest.u32(), type = rest.u32();
      const std::string_view name = rest.text(round_up(name_size, 4));
      const Bytes value = rest.take(value_size);
      if (type == NT_GNU_BUILD_ID && name == "GNU") return std::string(as_text(value));
      rest.skip(round_up(value_size, 4) - value_size);
    }
  } catch (const FormatError&) {
    // A damaged note hides those after it.
  }
  return {};
}

std::unique_ptr<ElfFile> ElfFile::open(const std::string& path) {
  return open(open_regular_file(path));
}

std::unique_ptr<ElfFile> ElfFile::open(const FileDescriptor& file) {
  if (!file) return nullptr;
  start_libelf();
  survive_shrunk_files();
  std::unique_ptr<ElfFile> result(new ElfFile);
  result->elf_ = elf_begin(file.get(), ELF_C_READ_MMAP, nullptr);
  if (!result->read_headers()) return nullptr;
  elf_cntl(result->elf_, ELF_C_FDDONE);
  if (result->section(".debug_addr") != nullptr)
    result->descriptor_ = FileDescriptor(fcntl(file.get(), F_DUPFD_CLOEXEC, 0));
  return result;
}

std::unique_ptr<ElfFile> ElfFile::from_memory(std::string image) {
  start_libelf();
  std::unique_ptr<ElfFile> result(new ElfFile);
  result->memory_ = std::move(image);
  result->elf_ = elf_memory(result->memory_.data(), result->memory_.size());
  if (!result->read_headers()) return nullptr;
  return result;
}

std::unique_ptr<ElfFile> ElfFile::own_vdso() {
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) return nullptr;
  // The section headers come last.
  const size_t size = header->e_shoff + size_t{header->e_shnum} * header->e_shentsize;
  return from_memory(std::string(reinterpret_cast<const char*>(header), size));
}

ElfFile::~ElfFile() { elf_end(elf_); }

bool ElfFile::read_headers() {
  GElf_Ehdr header;
  if (elf_kind(elf_) != ELF_K_ELF || gelf_getehdr(elf_, &header) == nullptr) return false;
  size_t size = 0;
  const char* image = elf_rawfile(elf_, &size);
  if (image == nullptr) return false;
  image_ = std::as_bytes(std::span(image, size));
  machine_ = header.e_machine;

  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(elf_, i, &segment) != nullptr; ++i) {
    segments_.push_back({segment.p_type, segment.p_offset, segment.p_vaddr, segment.p_filesz,
                         segment.p_memsz, (segment.p_flags & PF_X) != 0});
  }
  size_t names = 0;
  elf_getshdrstrndx(elf_, &names);
  GElf_Shdr section;
  for (size_t i = 0; gelf_getshdr(elf_getscn(elf_, i), &section) != nullptr; ++i) {
    const char* name = elf_strptr(elf_, names, section.sh_name);
    sections_.push_back({name != nullptr ? name : "", section.sh_type, section.sh_link,
                         section.sh_flags, section.sh_addr, section.sh_offset, section.sh_size,
                         section.sh_entsize});
  }
  if (sections_.empty()) sections_ = sections_from_segments(*this);
  for (const ElfSection& notes : sections_) {
    if (notes.type == SHT_NOTE && build_id_.empty())
      build_id_ = build_id_in_notes(contents(notes), swapped());
  }
  for (const ElfSegment& notes : segments_) {
    if (notes.type == PT_NOTE && build_id_.empty())
      build_id_ = build_id_in_notes(bytes_at(notes.offset, notes.file_size), swapped());
  }
  return true;
}

bool ElfFile::swapped() const {
  return (image_[EI_DATA] == std::byte{ELFDATA2LSB}) !=
         (std::endian::native == std::endian::little);
}

std::optional<uint64_t> ElfFile::address_of(uint64_t offset) const {
  std::optional<uint64_t> in_bss;
  for (const ElfSegment& segment : segments_) {
    if (segment.type != PT_LOAD || offset < segment.offset) continue;
    const uint64_t within = offset - segment.offset;
    if (within < segment.file_size) return segment.address + within;
    if (within < segment.memory_size) in_bss = segment.address + within;
  }
  return in_bss;
}

std::optional<uint64_t> ElfFile::offset_of(uint64_t address) const {
  for (const ElfSegment& segment : segments_) {
    const uint64_t within = address - segment.address;
    if (segment.type == PT_LOAD && within < segment.file_size) return segment.offset + within;
  }
  return std::nullopt;
}

Bytes ElfFile::bytes_at(uint64_t offset, uint64_t size) const {
  if (offset >= image_.size()) return {};
  return image_.subspan(offset, std::min<uint64_t>(size, image_.size() - offset));
}

Bytes ElfFile::bytes_of(AddressRange range) const {
  const auto offset = offset_of(range.start);
  return offset ? bytes_at(*offset, range.end - range.start) : Bytes();
}

std::optional<AddressRange> ElfFile::function_at(uint64_t address) const {
  std::call_once(functions_read_, [&] { functions_ = read_functions(*this); });
  const auto after = std::partition_point(functions_.begin(), functions_.end(),
                                          [&](AddressRange f) { return f.start <= address; });
  if (after == functions_.begin() || !after[-1].contains(address)) return std::nullopt;
  return after[-1];
}

const ElfSection* ElfFile::section(std::string_view name) const {
  for (const ElfSection& section : sections_)
    if (section.name == name && section.type != SHT_NOBITS) return &section;
  return nullptr;
}

Bytes ElfFile::contents(const ElfSection& section) const {
  return section.type == SHT_NOBITS ? Bytes() : bytes_at(section.offset, section.size);
}

std::vector<ElfSymbol> ElfFile::symbols(uint32_t table_type) const {
  const auto table = std::find_if(sections_.begin(), sections_.end(),
                                  [&](const ElfSection& s) { return s.type == table_type; });
  if (table == sections_.end() || table->link >= sections_.size()) return {};
  const Bytes names = contents(sections_[table->link]);
  const std::scoped_lock lock(libelf_mutex_);
  Elf_Scn* section = elf_getscn(elf_, table - sections_.begin());
  Elf_Data* data =
      section != nullptr
          ? elf_getdata(section, nullptr)
          : elf_getdata_rawchunk(elf_, static_cast<int64_t>(table->offset), table->size, ELF_T_SYM);
  std::vector<ElfSymbol> symbols;
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
    symbols.push_back({string_in(names, symbol.st_name), symbol.st_value, symbol.st_size,
                       symbol.st_shndx, static_cast<uint8_t>(GELF_ST_TYPE(symbol.st_info)),
                       static_cast<uint8_t>(GELF_ST_BIND(symbol.st_info)),
                       static_cast<uint8_t>(GELF_ST_VISIBILITY(symbol.st_other))});
  }
  return symbols;
}

}  // namespace amdmem::symbols
