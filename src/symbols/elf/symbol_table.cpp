#include "symbols/elf/symbol_table.h"

#include <elf.h>

#include <algorithm>
#include <set>
#include <tuple>

namespace amdmem::symbols {
namespace {

// How many addresses back to look for a symbol that encloses others.
constexpr int kMaxEnclosed = 8;

bool starts_before(const SymbolTable::Entry& a, const SymbolTable::Entry& b) {
  return a.start < b.start;
}

}  // namespace

void SymbolTable::add(std::vector<Entry> entries) {
  if (!std::is_sorted(entries.begin(), entries.end(), starts_before))
    std::stable_sort(entries.begin(), entries.end(), starts_before);
  const auto added = entries_.insert(entries_.end(), entries.begin(), entries.end());
  std::inplace_merge(entries_.begin(), added, entries_.end(), starts_before);
  for (size_t i = 0; i < entries_.size(); ++i) {
    Entry& entry = entries_[i];
    const uint64_t next = i + 1 < entries_.size() ? entries_[i + 1].start : UINT64_MAX;
    if (entry.end == entry.start) entry.end = std::clamp(entry.limit, entry.start, next);
  }
  chosen_.assign(entries_.size(), 0);
}

bool SymbolTable::is_better(uint32_t candidate, uint32_t best) const {
  const auto strength = [&](uint32_t index) {
    const Entry& entry = entries_[index];
    return std::tuple(entry.end > entry.start, entry.binding != STB_WEAK,
                      entry.binding == STB_GLOBAL);
  };
  if (strength(candidate) != strength(best)) return strength(candidate) > strength(best);
  if (entries_[candidate].name == entries_[best].name) return false;
  const auto plainness = [&](uint32_t index) {
    const std::string text = name(index, Parameters::kLeftOut);
    return std::pair(SIZE_MAX - text.find_first_not_of('_'), text.size());
  };
  return plainness(candidate) > plainness(best);
}

uint32_t SymbolTable::best_alias(uint32_t last) const {
  if (chosen_[last] == 0) {
    uint32_t best = last;
    while (best > 0 && entries_[best - 1].start == entries_[last].start) --best;
    for (uint32_t alias = best + 1; alias <= last; ++alias)
      if (is_better(alias, best)) best = alias;
    chosen_[last] = best + 1;
  }
  return chosen_[last] - 1;
}

std::optional<uint32_t> SymbolTable::find(uint64_t address) const {
  auto after = std::upper_bound(entries_.begin(), entries_.end(), Entry{address}, starts_before);
  for (int step = 0; step < kMaxEnclosed && after != entries_.begin(); ++step) {
    const uint32_t best = best_alias(after - entries_.begin() - 1);
    if (address < entries_[best].end) return best;
    after = std::lower_bound(entries_.begin(), after, entries_[best], starts_before);
  }
  return std::nullopt;
}

std::optional<uint32_t> SymbolTable::find_variable(uint64_t address) const {
  if (const auto found = find(address); found && entries_[*found].is_variable) return found;
  auto entry = std::upper_bound(entries_.begin(), entries_.end(), Entry{address}, starts_before);
  for (int step = 0; step < kMaxEnclosed && entry != entries_.begin(); ++step) {
    --entry;
    if (entry->is_variable && address < entry->end) return entry - entries_.begin();
  }
  return std::nullopt;
}

bool SymbolTable::overlaps_another(uint32_t index) const {
  const Entry& own = entries_[index];
  const auto [first, last] = std::equal_range(entries_.begin(), entries_.end(), own, starts_before);
  return (last != entries_.end() && last->start < own.end) ||
         std::any_of(first, last,
                     [&](const Entry& e) { return e.is_variable && e.end != own.end; });
}

std::vector<uint32_t> SymbolTable::folded_with(uint32_t index) const {
  const Entry& own = entries_[index];
  const auto [first, last] = std::equal_range(entries_.begin(), entries_.end(), own, starts_before);
  if (own.is_variable || last - first == 1) return {};
  // A constructor's variants demangle alike; a suffix is a version, or the compiler's own alias.
  const auto source_name = [](const Entry& entry) {
    const std::string_view name = entry.name.substr(0, entry.name.find('@'));
    return demangle(name.substr(0, name.find(".localalias")), Parameters::kShown);
  };
  std::set<std::string> names{source_name(own)};
  std::vector<uint32_t> others;
  for (auto entry = first; entry != last; ++entry) {
    if (&*entry == &own || entry->end != own.end) continue;
    const bool is_static_namesake =
        entry->name == own.name && entry->binding == STB_LOCAL && own.binding == STB_LOCAL;
    if (names.insert(source_name(*entry)).second || is_static_namesake)
      others.push_back(entry - entries_.begin());
  }
  return others;
}

std::string SymbolTable::name(uint32_t index, Parameters parameters) const {
  const Entry& entry = entries_[index];
  return demangle(entry.name, parameters) + (entry.is_plt ? "@plt" : "");
}

}  // namespace amdmem::symbols
