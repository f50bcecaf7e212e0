#include <fmt/core.h>
#include <sys/mman.h>

#include "amdmem/base/text.h"
#include "sort_keys.h"

namespace amdmem::analysis {
namespace {

using symbols::Mapping;
using symbols::MappingKind;
using symbols::Place;
using symbols::Symbol;
using Where = const Site& (Subject::*)();

uint64_t token_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

std::string level_prefix(char level) { return fmt::format("[{}] ", level); }

std::string address_text(uint64_t address) {
  char digits[kMaxNumberText];
  return {digits, write_number(digits, NumberStyle::kAddress, address)};
}

std::string object_name(const Subject& subject, const Mapping* mapping) {
  return mapping == nullptr ? "[unknown]" : subject.source.object_names[mapping->object];
}

std::string symbol_name(Subject& subject, const Symbol& symbol) {
  if (!subject.source.query.full_paths) return subject.names.name(symbol);
  return subject.source.session.with_symbolizer(
      [&](symbols::Symbolizer& names) { return names.full_name(symbol); });
}

// Two static functions may share a name. Between recordings, only the name can match.
std::string symbol_identity(const Subject& subject, const Symbol& symbol) {
  const std::string& object = subject.source.object_names[symbol.object];
  return subject.source.merging ? object : fmt::format("{} {}", object, symbol.index);
}

// An offset means the same only within one build.
std::string offset_identity(const Subject& subject, const Mapping* mapping) {
  std::string identity = object_name(subject, mapping);
  if (mapping != nullptr && subject.source.merging) {
    identity += subject.spaces().objects()[mapping->object].build_id;
  }
  return identity;
}

// Code

template <Where Get>
Probe object_probe(Subject& subject) {
  return {token_of((subject.*Get)().place.mapping)};
}
template <Where Get>
Label object_label(Subject& subject) {
  return {object_name(subject, (subject.*Get)().place.mapping)};
}

// A pointer's top byte is unused, which leaves room for the privilege.
template <Where Get>
Probe site_probe(Subject& subject) {
  const Site& site = (subject.*Get)();
  return {token_of(site.place.mapping) << 8 | site.level, site.place.address};
}

Label unnamed_code_label(const Subject& subject, const Site& site) {
  return {.text = level_prefix(site.level) + address_text(object_address(site.place)),
          .identity = offset_identity(subject, site.place.mapping)};
}

template <Where Get>
Label symbol_label(Subject& subject) {
  const Site& site = (subject.*Get)();
  const auto symbol = subject.names.symbol_at(site.place);
  if (!symbol) return unnamed_code_label(subject, site);
  return {.text = level_prefix(site.level) + symbol_name(subject, *symbol),
          .identity = symbol_identity(subject, *symbol)};
}

template <Where Get>
Label symbol_offset_label(Subject& subject) {
  Label label = symbol_label<Get>(subject);
  const Place place = (subject.*Get)().place;
  if (const auto symbol = subject.names.symbol_at(place)) {
    label.text += fmt::format("+{:#x}", place.address - symbol->start);
  }
  return label;
}

Label code_address_label(Subject& subject) {
  if (subject.source.merging) return symbol_offset_label<&Subject::code>(subject);
  const Site& site = subject.code();
  const auto symbol = subject.names.symbol_at(site.place);
  const std::string address = address_text(site.place.address);
  return {.text = level_prefix(site.level) + (symbol ? symbol_name(subject, *symbol) : address),
          .identity = address};
}

Label plain_address_label(Subject& subject) {
  return {fmt::format("{:#x}", subject.code().place.address)};
}

template <Where Get>
Label source_line_label(Subject& subject) {
  const Place place = (subject.*Get)().place;
  const symbols::SourceLine& line = subject.names.source(place);
  if (line.file.empty() || !subject.source.query.full_paths) {
    return {subject.names.source_text(place)};
  }
  return {fmt::format("{}:{}", line.file, line.line)};
}

Label source_file_label(Subject& subject) {
  const std::string& file = subject.names.source(subject.code().place).file;
  if (file.empty()) return {"??"};
  return {subject.source.query.full_paths ? file : std::string(base_name(file))};
}

// Data

Probe data_symbol_probe(Subject& subject) {
  const Site& site = subject.data();
  const uint64_t token = token_of(site.place.mapping) << 8 | site.level;
  if (const auto symbol = subject.names.symbol_at(site.place)) {
    return {token, symbol->start, site.place.address - symbol->start};
  }
  // Between recordings, an address without a name can only match by the kind of its memory.
  if (subject.source.merging) return {token};
  return {.token = static_cast<uint64_t>(site.level), .number = site.place.address};
}

Label data_symbol_label(Subject& subject) {
  const Site& site = subject.data();
  const bool merging = subject.source.merging;
  if (const auto symbol = subject.names.symbol_at(site.place)) {
    return {level_prefix(site.level) + symbol_name(subject, *symbol), NumberStyle::kOffset,
            merging ? symbol_identity(subject, *symbol) : address_text(symbol->start)};
  }
  if (merging) return {level_prefix(site.level) + object_name(subject, site.place.mapping)};
  return {level_prefix(site.level), NumberStyle::kAddress};
}

// A cache line is the same whichever privilege reached it.
struct Line {
  Place start;
  std::optional<Symbol> symbol;
  char level = 'X';
  bool is_per_process = true;
};

Line line_of(Subject& subject) {
  const perfdata::Sample& sample = subject.sample();
  const uint32_t size = subject.source.query.line_size;
  Line line{subject.names.without_guesswork(
      subject.spaces().data_place(subject.image(), sample.time, sample.addr))};
  line.start.address -= sample.addr % size;
  line.symbol = subject.names.main_symbol(line.start, size);
  const bool in_kernel = static_cast<int64_t>(sample.addr) < 0;
  line.is_per_process = !in_kernel && sample.addr != 0;
  if (const Mapping* mapping = line.start.mapping) {
    const bool shared = mapping->shared && (mapping->inode != 0 || mapping->minor != 0);
    line.is_per_process = !in_kernel && !shared;
    line.level = in_kernel ? 'k' : shared && (mapping->prot & PROT_EXEC) == 0 ? 's' : '.';
  }
  return line;
}

Probe line_probe(Subject& subject) {
  const Line line = line_of(subject);
  const uint64_t owner = line.is_per_process ? subject.image() + uint64_t{1} : 0;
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

std::string line_owner(Subject& subject, const Line& line) {
  const Mapping* mapping = line.start.mapping;
  const size_t recording = subject.source.number;
  if (line.is_per_process) {
    // Anonymous lines go by address, and a file's private lines by offset.
    const bool by_offset = mapping != nullptr && mapping->kind == MappingKind::kFile;
    return fmt::format("{} {} {}", recording, subject.image(),
                       by_offset ? mapping->object + uint64_t{1} : 0);
  }
  if (mapping == nullptr) return std::to_string(recording);
  return fmt::format("{} {}:{} {} {}", recording, mapping->major, mapping->minor, mapping->inode,
                     mapping->inode == 0 ? mapping->object : 0);
}

Label line_label(Subject& subject) {
  const Line line = line_of(subject);
  if (!line.symbol) {
    return {level_prefix(line.level), NumberStyle::kAddress, line_owner(subject, line)};
  }
  Label label{level_prefix(line.level) + symbol_name(subject, *line.symbol), NumberStyle::kOffset,
              symbol_identity(subject, *line.symbol)};
  if (!subject.source.merging && line.is_per_process) {
    label.identity += fmt::format(" {}", subject.image());
  }
  if (line.start.address < line.symbol->start) {
    label.text += fmt::format("-{:#x}", line.symbol->start - line.start.address);
    label.style = NumberStyle::kNone;
  }
  return label;
}

// Types

constexpr const char* kUnknownType = "(unknown)";

Probe type_probe(Subject& subject) {
  return {token_of(&subject.names.data_type(subject.sample()))};
}

Label type_label(Subject& subject) {
  const DataType& type = subject.names.data_type(subject.sample());
  return {type.name.empty() ? kUnknownType : type.name};
}

Label type_offset_label(Subject& subject) {
  const DataType& type = subject.names.data_type(subject.sample());
  if (type.name.empty()) return {kUnknownType};
  return {fmt::format("{} +{:#x} ({})", type.name, type.offset,
                      type.field.empty() ? "no field" : type.field)};
}

Label type_line_label(Subject& subject) {
  const DataType& type = subject.names.data_type(subject.sample());
  if (type.name.empty()) return {kUnknownType};
  return {
      fmt::format("{}: cache-line {}", type.name, type.offset / subject.source.query.line_size)};
}

Probe allocation_probe(Subject& subject) {
  return {token_of(&subject.names.allocation_site(subject.sample()))};
}
Label allocation_label(Subject& subject) {
  const std::string& site = subject.names.allocation_site(subject.sample());
  return {site.empty() ? "N/A" : site};
}

constexpr Where kCode = &Subject::code, kData = &Subject::data, kFrom = &Subject::from;

constexpr SortKey branch_key(SortKey key) {
  key.needs_branches = true;
  return key;
}

constexpr SortKey kAddressKeys[] = {
    {"dso", "Shared Object", object_probe<kCode>, object_label<kCode>},
    {"symbol", "Symbol", site_probe<kCode>, symbol_label<kCode>},
    {"symoff", "Symbol Offset", site_probe<kCode>, symbol_offset_label<kCode>},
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
