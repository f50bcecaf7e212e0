#include "symbols/dwarf/debug_info.h"

#include <fmt/format.h>
#include <gelf.h>

#include <set>

#include "symbols/dwarf/split_units.h"

namespace amdmem::symbols {
namespace {

constexpr size_t kMaxUnitsPerSearch = 8;

// As libdw has it, so inflated.
Bytes section_data(const ElfFile& file, std::string_view name) {
  const ElfSection* section = file.section(fmt::format(".{}", name));
  if (section == nullptr) section = file.section(fmt::format(".z{}", name));
  if (section == nullptr) return {};
  const Elf_Data* data = file.with_handle([&](Elf* elf) {
    return elf_getdata(elf_getscn(elf, section - file.sections().data()), nullptr);
  });
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const std::byte*>(data->d_buf), data->d_size};
}

// The first handle inflates the sections, and later ones share them.
Dwarf* begin_dwarf(const ElfFile& file) {
  return file.with_handle([](Elf* elf) { return dwarf_begin_elf(elf, DWARF_C_READ, nullptr); });
}

AddressRange data_range(const ElfFile& file) {
  AddressRange range{UINT64_MAX, 0};
  for (const ElfSection& section : file.sections()) {
    if ((section.flags & SHF_ALLOC) == 0 || section.address == 0) continue;
    range = {std::min(range.start, section.address),
             std::max(range.end, section.address + section.size)};
  }
  return range;
}

Die inner_scope_at(Die scope, uint64_t address, int depth) {
  for (Die child = scope.first_child(); child && depth < kMaxDieDepth;
       child = child.next_sibling()) {
    const int tag = child.tag();
    if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) continue;
    if (child.has_code_at(address)) return child;
    // A block need not say which code it has.
    if (child.has_own(DW_AT_low_pc) || child.has_own(DW_AT_ranges)) continue;
    if (const Die inner = inner_scope_at(child, address, depth + 1)) return inner;
  }
  return {};
}

bool is_transparent_namespace(Die scope) {
  const std::string_view name = scope.name();
  return scope.tag() == DW_TAG_namespace && (name.empty() || name == "__cxx11" || name == "_V2" ||
                                             scope.has_own(DW_AT_export_symbols));
}

}  // namespace

std::unique_ptr<DebugInfo> DebugInfo::open(const ElfFile& file, const ElfFile* supplement,
                                           const SymbolTable& symbols, SplitFiles split) {
  // libdw takes a reference into a DWARF 5 supplementary file for one into this file.
  if (file.section(".debug_sup") != nullptr) return nullptr;
  std::unique_ptr<DebugInfo> info(new DebugInfo(file, symbols));
  info->split_ = std::move(split);
  if (!info->read_units(begin_dwarf(file), supplement)) return nullptr;
  // Only a handle with a descriptor knows where its file is, and so where to seek .dwo files.
  if (info->has_skeletons_ && file.descriptor() &&
      !info->read_units(dwarf_begin(file.descriptor().get(), DWARF_C_READ), supplement))
    return nullptr;
  return info;
}

// Not from .debug_aranges, which clang leaves out.
bool DebugInfo::read_units(Dwarf* dwarf, const ElfFile* supplement) {
  dwarf_.reset(dwarf);
  units_.clear();
  unit_code_.clear();
  if (!dwarf_) return false;
  if (file_.section(".gnu_debugaltlink") != nullptr) {
    supplement_.reset(supplement != nullptr ? begin_dwarf(*supplement) : nullptr);
    if (!supplement_) return false;
    dwarf_setalt(dwarf_.get(), supplement_.get());
  }
  Dwarf_Die unit;
  uint8_t type = 0;
  for (Dwarf_CU* next = nullptr;
       dwarf_get_units(dwarf_.get(), next, &next, nullptr, &type, &unit, nullptr) == 0;) {
    if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
    has_skeletons_ = has_skeletons_ || type == DW_UT_skeleton;
    units_.emplace_back(unit);
    for (const AddressRange range : units_.back().code())
      unit_code_.push_back({range, units_.back()});
  }
  const auto start_of = [](const UnitCode& code) { return code.range.start; };
  std::stable_sort(unit_code_.begin(), unit_code_.end(),
                   [&](const UnitCode& a, const UnitCode& b) { return start_of(a) < start_of(b); });
  // Every unit that has a copy of an inline function may claim the one that the linker kept,
  // which is the first.
  const auto repeats =
      std::unique(unit_code_.begin(), unit_code_.end(),
                  [&](const UnitCode& a, const UnitCode& b) { return start_of(a) == start_of(b); });
  unit_code_.erase(repeats, unit_code_.end());
  return !units_.empty();
}

Die DebugInfo::entries_of(Die unit) {
  uint8_t type = 0;
  dwarf_cu_info(unit.raw()->cu, nullptr, &type, nullptr, nullptr, nullptr, nullptr, nullptr);
  if (type != DW_UT_skeleton) return unit;
  const auto [known, added] = split_units_.try_emplace(unit.position());
  if (added) known->second = find_split_unit(unit, file_, split_.package);
  if (added && !known->second && split_.on_missing) split_.on_missing(split_file_name(unit));
  return known->second ? known->second : unit;
}

// DWARF has no index from data addresses to units. But a variable's address stands in its unit,
// after DW_OP_addr, or in the unit's part of .debug_addr, and scanning bytes is far quicker than
// walking entries.
void DebugInfo::read_data_mentions() {
  auto& mentions = data_mentions_.emplace();
  if (units_.empty()) return;
  const AddressRange data = data_range(file_);
  const size_t width = file_.with_handle(gelf_getclass) == ELFCLASS64 ? 8 : 4;
  const bool swapped = file_.swapped();
  const auto note = [&](const std::byte* at, uint32_t unit) {
    const auto ordered = [&](auto value) { return swapped ? byte_swapped(value) : value; };
    const uint64_t address = width == 8 ? ordered(load<uint64_t>(at)) : ordered(load<uint32_t>(at));
    if (data.contains(address)) mentions.emplace_back(address, unit);
  };
  const Bytes info = section_data(file_, "debug_info"), table = section_data(file_, "debug_addr");
  std::map<uint64_t, uint32_t> table_parts;
  for (uint32_t unit = 0; unit < units_.size(); ++unit) {
    for (const unsigned attribute : {DW_AT_addr_base, DW_AT_GNU_addr_base})
      if (const auto base = units_[unit].number(attribute)) table_parts.emplace(*base, unit);
    const size_t end =
        unit + 1 < units_.size() ? dwarf_dieoffset(units_[unit + 1].raw()) : info.size();
    const std::string_view text = as_text(info).substr(0, end);
    for (size_t at = dwarf_dieoffset(units_[unit].raw());
         (at = text.find(char{DW_OP_addr}, at)) != text.npos && ++at + width <= text.size();)
      note(&info[at], unit);
  }
  for (auto part = table_parts.begin(); part != table_parts.end(); ++part) {
    const auto next = std::next(part);
    const uint64_t end =
        std::min(table.size(), next != table_parts.end() ? next->first : UINT64_MAX);
    for (uint64_t at = part->first; at < end && end - at >= width; at += width)
      note(&table[at], part->second);
  }
  std::sort(mentions.begin(), mentions.end());
  mentions.erase(std::unique(mentions.begin(), mentions.end()), mentions.end());
}

Die DebugInfo::unit_at(uint64_t address) const {
  const auto after =
      std::partition_point(unit_code_.begin(), unit_code_.end(),
                           [&](const UnitCode& c) { return c.range.start <= address; });
  return after != unit_code_.begin() && after[-1].range.contains(address) ? after[-1].unit : Die();
}

const UnitIndex& DebugInfo::index_of(Die unit) {
  const Die entries = entries_of(unit);
  return indexes_.try_emplace(entries.position(), entries).first->second;
}

Die DebugInfo::function_at(uint64_t address) {
  if (const auto symbol = symbols_.find(address); symbol && !symbols_.folded_with(*symbol).empty())
    return {};
  const Die unit = unit_at(address);
  return unit ? index_of(unit).function_at(address) : Die();
}

std::vector<Die> DebugInfo::functions_at(uint64_t address) {
  std::vector<Die> functions;
  for (Die scope = function_at(address); scope; scope = inner_scope_at(scope, address, 0))
    if (scope.tag() != DW_TAG_lexical_block) functions.push_back(scope);
  std::reverse(functions.begin(), functions.end());
  return functions;
}

SourceLine DebugInfo::line_at(uint64_t address) {
  const Die unit = unit_at(address);
  if (!unit) return {};
  auto lines = lines_.find(unit.position());
  if (lines == lines_.end())
    lines =
        lines_
            .try_emplace(unit.position(), unit, section_data(file_, "debug_line"), file_.swapped())
            .first;
  return lines->second.line_at(address);
}

std::span<const DebugInfo::Mention> DebugInfo::mentions_of(uint64_t address) {
  if (!data_mentions_) read_data_mentions();
  const auto [first, last] =
      std::equal_range(data_mentions_->begin(), data_mentions_->end(), Mention(address, 0),
                       [](const Mention& a, const Mention& b) { return a.first < b.first; });
  return {first, last};
}

Die DebugInfo::unit_of_data(uint64_t start) {
  const std::span<const Mention> mentions = mentions_of(start);
  return mentions.empty() ? Die() : units_[mentions.front().second];
}

const StaticVariable* DebugInfo::variable_starting_at(uint64_t address) {
  for (const Mention& mention : mentions_of(address))
    if (const auto* found = index_of(units_[mention.second]).variable_starting_at(address))
      return found;
  return nullptr;
}

Die DebugInfo::scope_of(Die die) {
  const Die declared = die.declaration(), unit = declared.unit();
  return unit ? index_of(unit).scope_of(declared) : Die();
}

std::string DebugInfo::qualified_name(Die die) {
  std::string name(die.name());
  Die scope = scope_of(die);
  for (int depth = 0; scope && depth < kMaxDieDepth; ++depth, scope = scope_of(scope)) {
    const bool is_function = scope.tag() == DW_TAG_subprogram;
    // A lambda's operator() is in a nameless class, and goes by the function around that.
    if (is_function && die.tag() != DW_TAG_variable && die.name() != "operator()") break;
    if (is_transparent_namespace(scope) || scope.name().empty()) continue;
    name = fmt::format("{}{}::{}", scope.name(), is_function ? "()" : "", name);
  }
  return name;
}

Die DebugInfo::class_named(Die unit, const std::string& qualified) {
  if (!unit) return {};
  const size_t scope_end = qualified.rfind("::", qualified.find('<'));
  const std::string name =
      scope_end == std::string::npos ? qualified : qualified.substr(scope_end + 2);
  for (const Die& candidate : index_of(unit).definitions(name))
    if (qualified_name(candidate) == qualified) return candidate;
  return {};
}

// Compilers describe a class in full only beside its constructors or its virtual functions.
Die DebugInfo::definition_of(Die declaration) {
  const std::string name = qualified_name(declaration);
  std::set<const void*> searched;
  const auto search = [&](Die unit) {
    if (!unit || !searched.insert(unit.position()).second) return Die();
    return class_named(unit, name);
  };
  if (const Die found = search(declaration.unit())) return found;
  const std::string_view stem = declaration.name().substr(0, declaration.name().find('<'));
  const std::string mangled = fmt::format("{}{}", stem.size(), stem);
  for (const SymbolTable::Entry& symbol : symbols_.entries()) {
    if (searched.size() > kMaxUnitsPerSearch) break;
    if (!symbol.name.starts_with("_ZN")) continue;
    const size_t at = symbol.name.find(mangled);
    // Not where the class is only a parameter's type.
    if (at == std::string_view::npos || symbol.name.substr(at + mangled.size()).starts_with('E') ||
        !demangle(symbol.name, Parameters::kLeftOut).starts_with(name.substr(0, name.find('<'))))
      continue;
    if (const Die found = search(unit_at(symbol.start))) return found;
  }
  // An inlined constructor leaves no symbol, but a small program can be searched whole.
  for (size_t i = 0; i < units_.size() && units_.size() <= kMaxUnitsPerSearch; ++i)
    if (const Die found = search(units_[i])) return found;
  return {};
}

}  // namespace amdmem::symbols
