#include "symbols/object_symbols.h"

#include <elfutils/libdwfl.h>
#include <fmt/format.h>

#include "symbols/dwarf/common_blocks.h"
#include "symbols/dwarf/field_walk.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/mini_debug_info.h"
#include "symbols/elf/text_symbols.h"

namespace amdmem::symbols {
namespace {

// How far into a module its first symbol may be.
constexpr uint64_t kModuleSlack = 256;

std::optional<uint64_t> address_of(const SymbolTable& table, std::string_view name) {
  for (const SymbolTable::Entry& entry : table.entries())
    if (entry.name == name) return entry.start;
  return std::nullopt;
}

bool is_zstd_compressed(const ElfFile& file) {
  constexpr uint32_t kZstd = 2;
  const ElfSection* info = file.section(".debug_info");
  if (info == nullptr || (info->flags & SHF_COMPRESSED) == 0) return false;
  const Bytes header = file.contents(*info);
  return header.size() >= sizeof kZstd &&
         load<uint32_t>(header.data()) == (file.swapped() ? byte_swapped(kZstd) : kZstd);
}

// How the toolchain that made the binary keeps debug information; empty for C's and C++'s.
std::string toolchain_remedy(const ElfFile& binary) {
  if (binary.section(".go.buildinfo") != nullptr) {
    return "go test and go run leave that out, as does -ldflags='-s -w': use go test -o FILE, or "
           "go build";
  }
  const ElfSection* comment = binary.section(".comment");
  if (comment != nullptr &&
      as_text(binary.contents(*comment)).find("rustc version") != std::string_view::npos) {
    return "build it with CARGO_PROFILE_RELEASE_DEBUG=true CARGO_PROFILE_RELEASE_STRIP=false cargo "
           "build --release, or with rustc -g";
  }
  return "";
}

// Why DWARF gives nothing, and what to do. The last two may be null.
std::string debug_info_remedy(const ElfFile& binary, const ElfFile* debug,
                              const ElfFile* supplement) {
  if (debug != nullptr && is_zstd_compressed(*debug)) {
    return fmt::format(
        "it is compressed with zstd, which this elfutils ({}) cannot read: run objcopy "
        "--compress-debug-sections=zlib on it",
        dwfl_version(nullptr));
  }
  if (debug != nullptr && debug->section(".debug_sup") != nullptr) {
    return "it refers to a DWARF 5 supplementary file, which amdmem cannot read: run dwz without "
           "--dwarf-5";
  }
  if (debug != nullptr && debug->section(".gnu_debugaltlink") != nullptr && supplement == nullptr) {
    return "the common file that dwz made for it is missing: install the package that has it, or "
           "set DEBUGINFOD_URLS";
  }
  if (std::string remedy = toolchain_remedy(binary); !remedy.empty()) return remedy;
  return "build it with -g, install its debug package, or set DEBUGINFOD_URLS";
}

}  // namespace

bool ObjectSymbols::is_runtime() const {
  for (const char* prefix :
       {"libc.so", "libc-2", "libm.so", "libpthread", "libstdc++", "libc++", "libgcc_s", "libgomp",
        "libomp", "libatomic", "ld-", "ld64", "libamdmem", "libjemalloc", "libtcmalloc",
        "libmimalloc", "libjvm", "["})
    if (object_.name.starts_with(prefix)) return true;
  return false;
}

std::optional<uint64_t> ObjectSymbols::own_address(const Mapping& mapping, uint64_t address) {
  switch (object_.kind) {
    case MappingKind::kFile:
    case MappingKind::kVdso:
      return binary() != nullptr ? binary()->address_of(mapping.offset_of(address)) : std::nullopt;
    case MappingKind::kKernel:
      symbols();
      return address - shift_;
    case MappingKind::kModule:
      return absolute_ ? address : address - mapping.start;
    case MappingKind::kKernelSymbol:
      return address - mapping.start;
    case MappingKind::kJit:
      return address;
    default:
      return std::nullopt;
  }
}

SymbolTable ObjectSymbols::read_kernel_symbols() {
  const auto anchor = [&](const SymbolTable& table) {
    const auto address = address_of(table, object_.anchor_symbol);
    shift_ = address && object_.anchor_address != 0 ? object_.anchor_address - *address : 0;
  };
  if (const ElfFile* vmlinux = binary();
      vmlinux != nullptr && vmlinux->section(".symtab") != nullptr) {
    SymbolTable table = read_elf_symbols(*vmlinux, nullptr);
    anchor(table);
    return table;
  }
  SymbolTable table = std::move(kallsyms()[""]);
  anchor(table);
  if (table.entries().empty()) {
    files_.warn(
        text_.empty()
            ? "the recorded kernel is not the one running here, so nothing in it is named; "
              "pass --vmlinux FILE or --kallsyms FILE"
            : "kernel addresses are hidden, so nothing in the kernel is named; run as root, "
              "set kernel.kptr_restrict to 0, or pass --vmlinux FILE");
  }
  return table;
}

std::map<std::string_view, SymbolTable>& ObjectSymbols::kallsyms() {
  if (!kallsyms_) {
    text_ = files_.kallsyms(object_).value_or("");
    kallsyms_ = parse_kallsyms(text_);
  }
  return *kallsyms_;
}

void ObjectSymbols::adopt_symbols(ObjectSymbols& kernel, const Mapping& mapping) {
  if (symbols_ || binary() != nullptr) return;
  const SymbolTable& table = kernel.kallsyms()[object_.name];
  // A module moves whenever it is loaded again. Its code comes first.
  absolute_ = std::any_of(table.entries().begin(), table.entries().end(),
                          [&](const SymbolTable::Entry& entry) {
                            return !entry.is_variable && entry.start - mapping.start < kModuleSlack;
                          });
  symbols_ = absolute_ ? table : SymbolTable();
}

SymbolTable ObjectSymbols::read_symbols() {
  if (object_.kind == MappingKind::kKernel) return read_kernel_symbols();
  SymbolTable table;
  if (object_.kind == MappingKind::kJit) {
    text_ = files_.jit_map(object_).value_or("");
    table = parse_jit_map(text_);
  } else if (object_.kind == MappingKind::kKernelSymbol) {
    table.add({{.end = UINT32_MAX, .name = object_.name}});
  } else if (const ElfFile* file = binary();
             file != nullptr && object_.kind == MappingKind::kModule) {
    table = read_module_symbols(*file);
  } else if (file != nullptr) {
    const bool is_stripped = file->section(".symtab") == nullptr;
    const ElfFile* debug = is_stripped ? files_.debug_file(id_) : nullptr;
    if (is_stripped && debug == nullptr) mini_debug_info_ = read_mini_debug_info(*file);
    table = read_elf_symbols(*file, debug != nullptr ? debug : mini_debug_info_.get());
  }
  return table;
}

const SymbolTable& ObjectSymbols::symbols() {
  if (!symbols_) symbols_ = read_symbols();
  return *symbols_;
}

void ObjectSymbols::warn_if_stripped() {
  if (std::exchange(checked_stripped_, true) || object_.kind != MappingKind::kFile || is_runtime())
    return;
  if (binary() == nullptr || binary()->section(".symtab") != nullptr ||
      files_.debug_file(id_) != nullptr || mini_debug_info_)
    return;
  const std::string remedy = toolchain_remedy(*binary());
  // Go's own table still names its functions.
  const bool is_go = binary()->section(".go.buildinfo") != nullptr;
  files_.warn(
      fmt::format("{} is stripped, so {} have no names; {}", object_.path,
                  is_go ? "its types, fields and variables" : "most of its functions and variables",
                  !remedy.empty() ? remedy
                                  : "install its debug package (-dbgsym or -debuginfo), set "
                                    "DEBUGINFOD_URLS, or build it with -g and do not strip it"));
}

DebugInfo* ObjectSymbols::debug_info() {
  if (debug_info_) return debug_info_->get();
  debug_info_.emplace();
  // A module's DWARF is of no use until it is relocated.
  if (object_.kind == MappingKind::kModule || binary() == nullptr) return nullptr;
  const ElfFile* file = files_.debug_file(id_);
  const SymbolTable& table = symbols();
  if (file != nullptr) {
    debug_info_ = DebugInfo::open(
        *file, files_.supplement(id_), table,
        {files_.package(id_), [this](const std::string& name) { warn_of_missing_unit(name); }});
  }
  if (*debug_info_ || is_runtime()) return debug_info_->get();
  if (binary()->section(".symtab") == nullptr && file == nullptr && !mini_debug_info_) {
    warn_if_stripped();
  } else {
    files_.warn(fmt::format(
        "{} has no usable debug information, so types, fields and source lines are missing; {}",
        object_.path, debug_info_remedy(*binary(), file, files_.supplement(id_))));
  }
  return nullptr;
}

void ObjectSymbols::warn_of_missing_unit(const std::string& dwo_name) {
  files_.warn(
      fmt::format("{0} has split debug information, but {1} is missing, unreadable or of another "
                  "build, so some types and fields have no names; put it beside the binary, or "
                  "pack all the .dwo files into {0}.dwp",
                  object_.path, dwo_name));
}

void ObjectSymbols::describe(TypedVariable& found, const StaticVariable& source) {
  DebugInfo& debug = *debug_info();
  Variable& variable = found.variable;
  variable.name = debug.qualified_name(source.die);
  const bool is_common_block = source.die.tag() == DW_TAG_common_block;
  found.type = types_.read(debug, is_common_block ? source.die : source.die.type());
  if (found.type == nullptr) return;
  if (source.piece_size != 0)
    found.type = piece_of(types_, *found.type, source.piece_offset, source.piece_size);
  // `extern int table[]` is completed by the symbol's size.
  if (found.type->kind == TypeNode::Kind::kArray && found.type->count == 0 &&
      found.type->target()->size != 0)
    found.type = types_.array_of(*found.type->target(), variable.size / found.type->target()->size);
  variable.type = found.type->summary();
}

std::optional<TypedVariable> ObjectSymbols::generated_data_at(uint64_t address) {
  constexpr uint64_t kSlotSize = 8;
  if (object_.kind != MappingKind::kFile || binary() == nullptr) return std::nullopt;
  const uint64_t slot = address / kSlotSize * kSlotSize;
  if (const ElfSymbol* linked = linked_symbol(slot); linked != nullptr && !linked->name.empty())
    return TypedVariable{{fmt::format("{}@got", linked->name), slot, kSlotSize}, nullptr, true};
  const ElfSection* counters = binary()->section("__llvm_prf_cnts");
  if (counters == nullptr || address - counters->address >= counters->size) return std::nullopt;
  return TypedVariable{
      {std::string(counters->name), counters->address, counters->size}, nullptr, true};
}

std::optional<TypedVariable> ObjectSymbols::variable_at(uint64_t address) {
  if (auto generated = generated_data_at(address)) return generated;
  const auto index = symbols().find_variable(address);
  if (!index) return std::nullopt;
  const auto [known, added] = variables_.try_emplace(*index);
  if (!added) return known->second;
  const SymbolTable::Entry& symbol = symbols().entries()[*index];
  known->second.variable = {symbols().name(*index, Parameters::kShown), symbol.start,
                            symbol.end - symbol.start};
  known->second.variable.overlaps_another = symbols().overlaps_another(*index);
  if (DebugInfo* debug = debug_info()) {
    if (const StaticVariable* source = debug->variable_starting_at(symbol.start)) {
      describe(known->second, *source);
    } else if (const Die block =
                   find_common_block(*debug, types_, symbol.name, symbol.end - symbol.start)) {
      describe(known->second, {block});
    }
  }
  return known->second;
}

const ElfSymbol* ObjectSymbols::linked_symbol(uint64_t address) {
  if (!linked_slots_) linked_slots_ = read_linked_slots(*binary());
  const auto slot = linked_slots_->find(address);
  return slot == linked_slots_->end() ? nullptr : &slot->second;
}

}  // namespace amdmem::symbols
