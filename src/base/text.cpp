#include "amdmem/base/text.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

namespace amdmem {

std::string printable(std::string_view text) {
  const std::string quoted = fmt::format("{:?}", text);
  // The text is not shown inside quotes, so quotes and backslashes need no escape.
  return absl::StrReplaceAll(quoted.substr(1, quoted.size() - 2), {{"\\\"", "\""}, {"\\\\", "\\"}});
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const size_t length = std::min(text.find(separator), text.size());
    if (length > 0) parts.push_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return absl::StrJoin(parts, std::string(separator));
}

std::string join_as_prose(const std::vector<std::string>& parts, size_t limit) {
  if (parts.size() < 2) return join(parts, "");
  const bool cut = parts.size() > limit;
  const size_t listed = cut ? limit : parts.size() - 1;
  return fmt::format("{} and {}", fmt::join(parts.data(), parts.data() + listed, ", "),
                     cut ? fmt::format("{} more", parts.size() - limit) : parts.back());
}

std::vector<std::string> wrap(std::string_view text, size_t width) {
  std::vector<std::string> lines;
  for (const std::string_view word : split(text, ' ')) {
    if (lines.empty() || lines.back().size() + 1 + word.size() > width) {
      lines.emplace_back(word);
    } else {
      lines.back().append(" ").append(word);
    }
  }
  return lines;
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string to_hex(std::string_view bytes) {
  return absl::BytesToHexString({bytes.data(), bytes.size()});
}

std::optional<uint64_t> parse_unsigned(std::string_view text) {
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  if (hex) text.remove_prefix(2);
  uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value, hex ? 16 : 10);
  if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
  return value;
}

std::optional<std::vector<uint32_t>> parse_cpu_list(std::string_view text) {
  std::vector<std::pair<uint32_t, uint32_t>> ranges;
  for (const std::string_view range : split(text, ',')) {
    const size_t dash = range.find('-');
    const auto first = parse_unsigned(range.substr(0, dash));
    const auto last = parse_unsigned(range.substr(dash + 1));
    if (!first || !last || *first > *last || *last >= kMaxCpus) return std::nullopt;
    ranges.emplace_back(*first, *last);
  }
  std::sort(ranges.begin(), ranges.end());
  std::vector<uint32_t> cpus;
  for (const auto& [first, last] : ranges) {
    for (uint32_t cpu = cpus.empty() ? first : std::max(first, cpus.back() + 1); cpu <= last;
         ++cpu) {
      cpus.push_back(cpu);
    }
  }
  return cpus;
}

std::string format_ranges(const std::vector<uint32_t>& sorted) {
  std::vector<std::string> ranges;
  for (size_t first = 0, last = 0; first < sorted.size(); first = ++last) {
    while (last + 1 < sorted.size() && sorted[last + 1] == sorted[last] + 1) ++last;
    ranges.push_back(first == last ? fmt::format("{}", sorted[first])
                                   : fmt::format("{}-{}", sorted[first], sorted[last]));
  }
  return join(ranges, ",");
}

}  // namespace amdmem
