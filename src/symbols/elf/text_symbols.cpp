#include "symbols/elf/text_symbols.h"

#include <elf.h>

#include <algorithm>
#include <charconv>

#include "amdmem/base/text.h"

namespace amdmem::symbols {
namespace {

constexpr std::string_view kBlanks = " \t";
constexpr uint64_t kPageSize = 4096;

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kBlanks)));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::string_view take_word(std::string_view& line) {
  line = trimmed(line);
  const std::string_view word = line.substr(0, line.find_first_of(kBlanks));
  line.remove_prefix(word.size());
  return word;
}

std::optional<uint64_t> take_hex(std::string_view& line) {
  std::string_view word = take_word(line);
  if (word.starts_with("0x") || word.starts_with("0X")) word.remove_prefix(2);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value, 16);
  if (error != std::errc() || end != word.data() + word.size()) return std::nullopt;
  return value;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::vector<std::string_view> lines;
  for (const std::string_view line : split(text, '\n')) {
    for (const std::string_view part : split(line, '\r')) lines.push_back(part);
  }
  return lines;
}

}  // namespace

std::map<std::string_view, SymbolTable> parse_kallsyms(std::string_view text) {
  std::map<std::string_view, std::vector<SymbolTable::Entry>> modules;
  for (std::string_view line : lines_of(text)) {
    const uint64_t start = take_hex(line).value_or(0);
    const std::string_view type = take_word(line), name = take_word(line);
    if (start == 0 || type.size() != 1 || name.empty() || name.starts_with('$')) continue;
    if (std::string_view("tTwWdDbB").find(type[0]) == std::string_view::npos) continue;
    const uint8_t binding = type == "W" ? STB_WEAK : type[0] < 'a' ? STB_GLOBAL : STB_LOCAL;
    const bool is_data = std::string_view("dDbB").find(type[0]) != std::string_view::npos;
    modules[take_word(line)].push_back({start, start, name, UINT64_MAX, binding, is_data});
  }
  std::map<std::string_view, SymbolTable> tables;
  for (auto& [module, entries] : modules) {
    uint64_t last = 0;
    for (const SymbolTable::Entry& entry : entries) last = std::max(last, entry.start);
    for (SymbolTable::Entry& entry : entries) entry.limit = (last / kPageSize + 2) * kPageSize;
    tables[module].add(std::move(entries));
  }
  return tables;
}

SymbolTable parse_jit_map(std::string_view text) {
  constexpr size_t kMostNames = 4;
  struct Code {
    uint64_t end = 0;
    std::vector<std::string_view> names;  // latest first
  };
  std::map<uint64_t, Code> live;
  for (std::string_view line : lines_of(text)) {
    const auto start = take_hex(line), size = take_hex(line);
    const std::string_view name = trimmed(line);
    if (!start || !size || name.empty() || *start + *size < *start) continue;
    Code code{*start + *size, {name}};
    auto replaced = live.lower_bound(*start);
    if (replaced != live.begin() && std::prev(replaced)->second.end > *start) --replaced;
    while (replaced != live.end() && (replaced->first < code.end || replaced->first == *start)) {
      for (const std::string_view earlier : replaced->second.names) {
        if (code.names.size() < kMostNames &&
            std::count(code.names.begin(), code.names.end(), earlier) == 0)
          code.names.push_back(earlier);
      }
      replaced->second.end = *start;
      replaced = replaced->first < *start ? std::next(replaced) : live.erase(replaced);
    }
    live[*start] = std::move(code);
  }
  // A map has no times, so a sample may be of any code that was there. The earlier ones are
  // aliases.
  std::vector<SymbolTable::Entry> entries;
  for (const auto& [start, code] : live) {
    for (const std::string_view& name : code.names) {
      const uint8_t binding = &name == code.names.data() ? STB_GLOBAL : STB_WEAK;
      entries.push_back({.start = start, .end = code.end, .name = name, .binding = binding});
    }
  }
  SymbolTable table;
  table.add(std::move(entries));
  return table;
}

}  // namespace amdmem::symbols
