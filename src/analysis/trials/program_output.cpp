#include "amdmem/analysis/program_output.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "amdmem/base/error.h"

namespace amdmem::analysis {
namespace {

// std::regex recurses on each character, and would overflow the stack on a longer line.
constexpr size_t kLongestSearched = 4096;

template <class Delimiter, class Keep = absl::AllowEmpty>
std::vector<std::string_view> parts_of(std::string_view text, Delimiter delimiter, Keep keep = {}) {
  std::vector<std::string_view> parts;
  for (const auto part :
       absl::StrSplit(absl::string_view(text.data(), text.size()), delimiter, keep))
    parts.emplace_back(part.data(), part.size());
  return parts;
}

std::vector<std::string_view> output_lines(std::string_view text) {
  if (text.empty()) return {};
  text.remove_suffix(text.ends_with('\n'));
  return parts_of(text, '\n');
}

std::vector<std::string_view> output_words(std::string_view line) {
  return parts_of(line, absl::ByAnyChar(" \t\r;:=()[]\""), absl::SkipEmpty());
}

double scale_of(std::string_view rest) {
  rest.remove_prefix(rest.starts_with(' '));
  const std::string_view unit = rest.substr(0, rest.find_first_of(" \t\r/,;.)"));
  constexpr std::pair<std::string_view, double> kScales[] = {
      {"ns", 1e-9}, {"us", 1e-6}, {"µs", 1e-6}, {"ms", 1e-3},    {"k", 1e3},      {"K", 1e3},
      {"M", 1e6},   {"G", 1e9},   {"T", 1e12},  {"Ki", 1 << 10}, {"Mi", 1 << 20}, {"Gi", 1 << 30}};
  for (const auto& [name, scale] : kScales)
    if (unit.substr(0, unit.size() - unit.ends_with('B')) == name) return scale;
  return 1;
}

bool is_unit_of_speed(std::string_view word) {
  word = word.substr(0, word.find_last_not_of(",.") + 1);
  word = word.starts_with("s/") || word.find("s/") == 1 ? word.substr(0, word.find('/')) : word;
  for (const std::string_view unit : {"ns", "us", "µs", "ms", "s", "sec", "secs", "seconds"})
    if (word == unit || word.ends_with("/" + std::string(unit))) return true;
  return false;
}

// "0.83 s", "12ms" or "3.1M/s": the number, or its unit.
bool is_time_or_rate(const std::vector<std::string_view>& words, size_t index) {
  const auto is_number = [&](size_t at) {
    return absl::ascii_isdigit(words[at].front()) || words[at].front() == '#';
  };
  const std::string_view word = words[index];
  if (!is_number(index)) return index > 0 && is_number(index - 1) && is_unit_of_speed(word);
  return is_unit_of_speed(
             word.substr(std::min(word.find_first_not_of("#0123456789."), word.size()))) ||
         (index + 1 < words.size() && is_unit_of_speed(words[index + 1]));
}

}  // namespace

struct NumberPicker::Pattern {
  std::regex wanted;
  std::regex number{R"((\d{1,3}(,\d{3})+|\d+)(\.\d+)?([eE][-+]?\d+)?|\.\d+)"};
};

NumberPicker::NumberPicker(const std::string& pattern) {
  try {
    pattern_ = std::make_shared<const Pattern>(Pattern{std::regex(pattern)});
  } catch (const std::regex_error& error) {
    throw UsageError(fmt::format("'{}' is no regular expression: {}", pattern, error.what()),
                     "write it like '([0-9.]+) ops/s'");
  }
}

std::optional<double> NumberPicker::take_from(std::string& text) const {
  std::optional<double> value;
  std::string masked;
  const char* copied = text.data();
  for (const std::string_view line : output_lines(text)) {
    const char* end = line.data() + std::min(line.size(), kLongestSearched);
    for (std::cregex_iterator at(line.data(), end, pattern_->wanted), last; at != last; ++at) {
      const std::csub_match& part = (*at)[at->size() > 1 && (*at)[1].matched ? 1 : 0];
      std::cmatch number;
      if (part.first < copied ||
          !std::regex_search(part.first, part.second, number, pattern_->number))
        continue;
      std::string digits = number.str();
      std::erase(digits, ',');
      if (double parsed = 0; absl::SimpleAtod(digits, &parsed))
        value = parsed * scale_of({number[0].second, end});
      masked.append(copied, number[0].first).append("#");
      copied = number[0].second;
    }
  }
  text = masked.append(copied, std::as_const(text).data() + text.size());
  return value;
}

void SteadyOutput::learn(std::string_view text) {
  const std::vector<std::string_view> lines = output_lines(text);
  if (!lines_) {
    lines_.emplace();
    for (const std::string_view line : lines) lines_->push_back({std::string(line)});
  }
  is_shapeless_ |= lines.size() != lines_->size();
  for (size_t index = 0; index < lines.size() && !is_shapeless_; ++index) {
    Line& known = (*lines_)[index];
    if (known.text == lines[index]) continue;
    const auto before = output_words(known.text), now = output_words(lines[index]);
    known.is_shapeless |= before.size() != now.size();
    for (size_t word = 0; word < now.size() && !known.is_shapeless; ++word) {
      if (before[word] != now[word] && std::ranges::count(known.varying_words, word) == 0)
        known.varying_words.push_back(word);
    }
  }
}

std::optional<SteadyOutput::Difference> SteadyOutput::first_difference(
    std::string_view text) const {
  if (!lines_ || is_shapeless_) return std::nullopt;
  const std::vector<std::string_view> lines = output_lines(text);
  for (size_t index = 0; index < std::max(lines.size(), lines_->size()); ++index) {
    if (index == lines_->size())
      return Difference{index + 1, std::nullopt, std::string(lines[index])};
    const Line& known = (*lines_)[index];
    if (index == lines.size()) return Difference{index + 1, known.text};
    if (known.is_shapeless || known.text == lines[index]) continue;
    const auto before = output_words(known.text), now = output_words(lines[index]);
    bool is_same = before.size() == now.size();
    for (size_t word = 0; word < now.size() && is_same; ++word) {
      is_same = before[word] == now[word] || std::ranges::count(known.varying_words, word) > 0 ||
                (is_time_or_rate(before, word) && is_time_or_rate(now, word));
    }
    if (!is_same) return Difference{index + 1, known.text, std::string(lines[index])};
  }
  return std::nullopt;
}

}  // namespace amdmem::analysis
