#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "amdmem/analysis/filter.h"
#include "amdmem/base/text.h"

namespace amdmem::analysis {
namespace {

// Exact, where a double would lose nanoseconds.
std::optional<uint64_t> parse_seconds(std::string_view text, uint64_t if_empty) {
  if (text.empty()) return if_empty;
  const size_t point = std::min(text.find('.'), text.size());
  const std::string_view fraction = text.substr(std::min(point + 1, text.size()));
  if (fraction.size() > 9 || text.find('x') != std::string_view::npos) return std::nullopt;
  return parse_unsigned(fmt::format("{}{:0<9}", text.substr(0, point), fraction));
}

std::optional<TimeRange> parse_absolute(std::string_view text) {
  const size_t comma = std::min(text.find(','), text.size());
  const auto first = parse_seconds(text.substr(0, comma), 0);
  const auto last = parse_seconds(text.substr(std::min(comma + 1, text.size())), UINT64_MAX);
  if (!first || !last || *first > *last) return std::nullopt;
  return TimeRange{*first, *last};
}

std::optional<double> parse_percent(std::string_view text) {
  double percent = 0;
  if (!text.ends_with('%') || !absl::SimpleAtod({text.data(), text.size() - 1}, &percent)) {
    return std::nullopt;
  }
  return percent;
}

std::optional<TimeRange> part_of(TimeRange whole, double from, double to) {
  if (!(from >= 0 && from <= to && to <= 100)) return std::nullopt;
  const auto at = [&](double percent) {
    const auto span = static_cast<long double>(whole.last - whole.first);
    return whole.first + static_cast<uint64_t>(span * (percent / 100));
  };
  // Neighbouring parts must not share a sample.
  return TimeRange{at(from), to == 100 ? whole.last : std::max<uint64_t>(at(to), 1) - 1};
}

std::optional<TimeRange> parse_relative(std::string_view text, TimeRange whole) {
  const size_t mark = text.find_first_of("/-");
  const auto percent = parse_percent(text.substr(0, mark));
  if (!percent) return std::nullopt;
  if (mark == std::string_view::npos) return part_of(whole, 0, *percent);
  if (text[mark] == '-') {
    const auto to = parse_percent(text.substr(mark + 1));
    return to ? part_of(whole, *percent, *to) : std::nullopt;
  }
  const auto ordinal = static_cast<double>(parse_unsigned(text.substr(mark + 1)).value_or(0));
  return part_of(whole, *percent * (ordinal - 1), *percent * ordinal);
}

}  // namespace

std::vector<TimeRange> parse_time_ranges(std::string_view text, TimeRange whole) {
  const bool relative = text.find('%') != std::string_view::npos;
  std::vector<TimeRange> ranges;
  for (const std::string_view part : split(text, relative ? ',' : ' ')) {
    const auto range = relative ? parse_relative(part, whole) : parse_absolute(part);
    if (!range) {
      throw UsageError(fmt::format("--time cannot be '{}'", part),
                       "give START,STOP in seconds as script prints them, or a part of the "
                       "recording such as 10%/2 or 0%-10%");
    }
    ranges.push_back(*range);
  }
  return ranges;
}

}  // namespace amdmem::analysis
