#include <fmt/format.h>
#include <sys/mman.h>

#include "amdmem/base/text.h"
#include "analysis/report/keys/sort_keys.h"

namespace amdmem::analysis {
namespace {

using symbols::Mapping;
using symbols::MappingKind;
using symbols::Place;
using symbols::Symbol;
using Where = const SampledPlace& (KeyedSample::*)();

uint64_t token_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

std::string level_prefix(char level) { return fmt::format("[{}] ", level); }

std::string address_text(uint64_t address) {
  char digits[kMaxNumberText];
  return {digits, write_number(digits, NumberStyle::kAddress, address)};
}

std::string object_name(const KeyedSample& keyed, const Mapping* mapping) {
  return mapping == nullptr ? "[unknown]" : keyed.source.object_names[mapping->object];
}

std::string symbol_name(KeyedSample& keyed, const Symbol& symbol) {
  if (!keyed.source.query.full_paths) return keyed.names.name(symbol);
  return keyed.source.session.with_symbolizer(
      [&](symbols::Symbolizer& names) { return names.full_name(symbol); });
}

// Two static functions may share a name. Between recordings, only the name can match.
std::string symbol_identity(const KeyedSample& keyed, const Symbol& symbol) {
  const std::string& object = keyed.source.object_names[symbol.object];
  return keyed.source.merging ? object : fmt::format("{} {}", object, symbol.index);
}

// An offset means the same only within one build.
std::string offset_identity(const KeyedSample& keyed, const Mapping* mapping) {
  std::string identity = object_name(keyed, mapping);
  if (mapping != nullptr && keyed.source.merging) {
    identity += keyed.spaces().objects()[mapping->object].build_id;
  }
  return identity;
}

// Code

template <Where Get>
Probe object_probe(KeyedSample& keyed) {
  return {token_of((keyed.*Get)().place.mapping)};
}
template <Where Get>
Label object_label(KeyedSample& keyed) {
  return {object_name(keyed, (keyed.*Get)().place.mapping)};
}

// A pointer's top byte is unused, which leaves room for the privilege.
template <Where Get>
Probe site_probe(KeyedSample& keyed) {
  const SampledPlace& site = (keyed.*Get)();
  return {token_of(site.place.mapping) << 8 | site.level, site.place.address};
}

Label unnamed_code_label(const KeyedSample& keyed, const SampledPlace& site) {
  return {.text = level_prefix(site.level) + address_text(object_address(site.place)),
          .identity = offset_identity(keyed, site.place.mapping)};
}

template <Where Get>
Label symbol_label(KeyedSample& keyed) {
  const SampledPlace& site = (keyed.*Get)();
  const auto symbol = keyed.names.symbol_at(site.place);
  if (!symbol) return unnamed_code_label(keyed, site);
  return {.text = level_prefix(site.level) + symbol_name(keyed, *symbol),
          .identity = symbol_identity(keyed, *symbol)};
}

template <Where Get>
Label symbol_offset_label(KeyedSample& keyed) {
  Label label = symbol_label<Get>(keyed);
  const Place place = (keyed.*Get)().place;
  if (const auto symbol = keyed.names.symbol_at(place)) {
    label.text += fmt::format("+{:#x}", place.address - symbol->start);
  }
  return label;
}

Label code_address_label(KeyedSample& keyed) {
  if (keyed.source.merging) return symbol_offset_label<&KeyedSample::code>(keyed);
  const SampledPlace& site = keyed.code();
  const auto symbol = keyed.names.symbol_at(site.place);
  const std::string address = address_text(site.place.address);
  return {.text = level_prefix(site.level) + (symbol ? symbol_name(keyed, *symbol) : address),
          .identity = address};
}

Label plain_address_label(KeyedSample& keyed) {
  return {fmt::format("{:#x}", keyed.code().place.address)};
}

template <Where Get>
Label source_line_label(KeyedSample& keyed) {
  const Place place = (keyed.*Get)().place;
  const symbols::SourceLine& line = keyed.names.source(place);
  if (line.file.empty() || !keyed.source.query.full_paths) {
    return {keyed.names.source_text(place)};
  }
  return {fmt::format("{}:{}", line.file, line.line)};
}

Label function_label(KeyedSample& keyed) {
  const SampledPlace& site = keyed.code();
  const auto& inlined = keyed.names.inlined(site.place);
  if (inlined.empty()) return symbol_label<&KeyedSample::code>(keyed);
  return {.text = level_prefix(site.level) + inlined.front().function + " (inlined)",
          .identity = object_name(keyed, site.place.mapping)};
}

Label source_file_label(KeyedSample& keyed) {
  const std::string& file = keyed.names.source(keyed.code().place).file;
  if (file.empty()) return {"??"};
  return {keyed.source.query.full_paths ? file : std::string(base_name(file))};
}

// Data

// The timer keeps a tick whose address it could not work out.
bool lacks_address(const KeyedSample& keyed) {
  return keyed.sample().addr == 0 && keyed.event().is_timer_tick();
}
constexpr Probe kNoAddress{.second_token = UINT64_MAX};

Probe data_symbol_probe(KeyedSample& keyed) {
  if (lacks_address(keyed)) return kNoAddress;
  const SampledPlace& site = keyed.data();
  const uint64_t token = token_of(site.place.mapping) << 8 | site.level;
  if (const auto symbol = keyed.names.symbol_at(site.place)) {
    return {token, symbol->start, site.place.address - symbol->start};
  }
  // Between recordings, an address without a name can only match by the kind of its memory.
  if (keyed.source.merging) return {token};
  return {.token = static_cast<uint64_t>(site.level), .number = site.place.address};
}

Label data_symbol_label(KeyedSample& keyed) {
  if (lacks_address(keyed)) return {"N/A"};
  const SampledPlace& site = keyed.data();
  const bool merging = keyed.source.merging;
  if (const auto symbol = keyed.names.symbol_at(site.place)) {
    return {level_prefix(site.level) + symbol_name(keyed, *symbol), NumberStyle::kOffset,
            merging ? symbol_identity(keyed, *symbol) : address_text(symbol->start)};
  }
  if (merging) return {level_prefix(site.level) + object_name(keyed, site.place.mapping)};
  return {level_prefix(site.level), NumberStyle::kAddress};
}

// A cache line is the same whichever privilege reached it.
struct Line {
  Place start;
  std::optional<Symbol> symbol;
  char level = 'X';
  bool is_per_process = true;
};

Line line_of(KeyedSample& keyed) {
  const perfdata::Sample& sample = keyed.sample();
  const uint32_t size = keyed.source.query.line_size;
  Line line{keyed.names.without_guesswork(
      keyed.spaces().data_place(keyed.image(), sample.time, sample.addr))};
  line.start.address -= sample.addr % size;
  line.symbol = keyed.names.main_symbol(line.start, size);
  const bool in_kernel = static_cast<int64_t>(sample.addr) < 0;
  line.is_per_process = !in_kernel && sample.addr != 0;
  if (const Mapping* mapping = line.start.mapping) {
    const bool shared = mapping->shared && (mapping->inode != 0 || mapping->minor != 0);
    line.is_per_process = !in_kernel && !shared;
    line.level = in_kernel ? 'k' : shared && (mapping->prot & PROT_EXEC) == 0 ? 's' : '.';
  }
  return line;
}

Probe line_probe(KeyedSample& keyed) {
  if (lacks_address(keyed)) return kNoAddress;
  const Line line = line_of(keyed);
  const uint64_t owner = line.is_per_process ? keyed.image() + uint64_t{1} : 0;
  if (!line.symbol) {
    const bool by_offset = line.start.mapping != nullptr && !line.is_per_process;
    return {token_of(line.start.mapping), owner,
            by_offset && line.level != 'k' ? line.start.mapping->offset_of(line.start.address)
                                           : object_address(line.start)};
  }
  // The token is odd, so it is no mapping's.
  const bool starts_within = line.start.address >= line.symbol->start;
  const uint64_t lead = starts_within ? 0 : line.symbol->start - line.start.address;
  return {line.symbol->id() << 1 | 1, owner << 24 | lead << 8 | line.level,
          starts_within ? line.start.address - line.symbol->start : 0};
}

std::string line_owner(KeyedSample& keyed, const Line& line) {
  const Mapping* mapping = line.start.mapping;
  const size_t recording = keyed.source.number;
  if (line.is_per_process) {
    // Anonymous lines go by address, and a file's private lines by offset.
    const bool by_offset = mapping != nullptr && mapping->kind == MappingKind::kFile;
    return fmt::format("{} {} {}", recording, keyed.image(),
                       by_offset ? mapping->object + uint64_t{1} : 0);
  }
  if (mapping == nullptr) return std::to_string(recording);
  return fmt::format("{} {}:{} {} {}", recording, mapping->major, mapping->minor, mapping->inode,
                     mapping->inode == 0 ? mapping->object : 0);
}

Label line_label(KeyedSample& keyed) {
  if (lacks_address(keyed)) return {"N/A"};
  const Line line = line_of(keyed);
  if (!line.symbol) {
    return {level_prefix(line.level), NumberStyle::kAddress, line_owner(keyed, line)};
  }
  Label label{level_prefix(line.level) + symbol_name(keyed, *line.symbol), NumberStyle::kOffset,
              symbol_identity(keyed, *line.symbol)};
  if (!keyed.source.merging && line.is_per_process) {
    label.identity += fmt::format(" {}", keyed.image());
  }
  if (line.start.address < line.symbol->start) {
    label.text += fmt::format("-{:#x}", line.symbol->start - line.start.address);
    label.style = NumberStyle::kNone;
  }
  return label;
}

// Types

constexpr const char* kUnknownType = "(unknown)";

Probe type_probe(KeyedSample& keyed) { return {token_of(&keyed.names.data_type(keyed.sample()))}; }

Label type_label(KeyedSample& keyed) {
  const DataType& type = keyed.names.data_type(keyed.sample());
  return {type.name.empty() ? kUnknownType : type.name};
}

Label type_offset_label(KeyedSample& keyed) {
  const DataType& type = keyed.names.data_type(keyed.sample());
  if (type.name.empty()) return {kUnknownType};
  return {fmt::format("{} +{:#x} ({})", type.name, type.offset,
                      type.field.empty() ? "no field" : type.field)};
}

Label type_line_label(KeyedSample& keyed) {
  const DataType& type = keyed.names.data_type(keyed.sample());
  if (type.name.empty()) return {kUnknownType};
  return {fmt::format("{}: cache-line {}", type.name, type.offset / keyed.source.query.line_size)};
}

Probe allocation_probe(KeyedSample& keyed) {
  return {token_of(&keyed.names.allocation_site(keyed.sample()))};
}
Label allocation_label(KeyedSample& keyed) {
  const std::string& site = keyed.names.allocation_site(keyed.sample());
  return {site.empty() ? "N/A" : site};
}

constexpr Where kCode = &KeyedSample::code, kData = &KeyedSample::data, kFrom = &KeyedSample::from;

constexpr SortKey branch_key(SortKey key) {
  key.needs_branches = true;
  return key;
}

constexpr SortKey kAddressKeys[] = {
    {"dso", "Shared Object", object_probe<kCode>, object_label<kCode>},
    {"symbol", "Symbol", site_probe<kCode>, symbol_label<kCode>},
    {"symoff", "Symbol Offset", site_probe<kCode>, symbol_offset_label<kCode>},
    {"function", "Function", site_probe<kCode>, function_label},
    {"srcline", "Source:Line", site_probe<kCode>, source_line_label<kCode>},
    {"srcfile", "Source File", site_probe<kCode>, source_file_label},
    {"addr", "Address", site_probe<kCode>, plain_address_label},
    {"type", "Data Type", type_probe, type_label},
    {"typeoff", "Data Type Offset", type_probe, type_offset_label},
    {"typecln", "Data Type Cacheline", type_probe, type_line_label},
    {"alloc", "Allocated At", allocation_probe, allocation_label},
    {"symbol_daddr", "Data Symbol", data_symbol_probe, data_symbol_label, kNameBits, 64},
    {"symbol_iaddr", "Code Symbol", site_probe<kCode>, code_address_label},
    {"dso_daddr", "Data Object", object_probe<kData>, object_label<kData>},
    {"dcacheline", "Data Cacheline", line_probe, line_label, kNameBits, 64},
    branch_key({"dso_from", "Source Shared Object", object_probe<kFrom>, object_label<kFrom>}),
    branch_key({"dso_to", "Target Shared Object", object_probe<kCode>, object_label<kCode>}),
    branch_key({"symbol_from", "Source Symbol", site_probe<kFrom>, symbol_label<kFrom>}),
    branch_key({"symbol_to", "Target Symbol", site_probe<kCode>, symbol_label<kCode>}),
    branch_key({"srcline_from", "From Source:Line", site_probe<kFrom>, source_line_label<kFrom>}),
    branch_key({"srcline_to", "To Source:Line", site_probe<kCode>, source_line_label<kCode>}),
    branch_key({"addr_from", "Source Address", site_probe<kFrom>, symbol_offset_label<kFrom>}),
    branch_key({"addr_to", "Target Address", site_probe<kCode>, symbol_offset_label<kCode>}),
};

}  // namespace

std::span<const SortKey> address_keys() { return kAddressKeys; }

}  // namespace amdmem::analysis
