#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace amdmem {

// Text from a recording or a binary, with control characters and invalid UTF-8 spelled out.
std::string printable(std::string_view text);

std::vector<std::string_view> split(std::string_view text, char separator);  // drops empty parts
std::string join(const std::vector<std::string>& parts, std::string_view separator);
// "a", "a and b", "a, b and c"; past `limit` items, "a, b and 3 more".
std::string join_as_prose(const std::vector<std::string>& parts, size_t limit = SIZE_MAX);
// Lines of at most `width` bytes, broken at spaces; a longer word stays whole.
std::vector<std::string> wrap(std::string_view text, size_t width);
// "1 sample", "2 samples".
std::string counted(uint64_t count, std::string_view noun);
std::string_view base_name(std::string_view path);
std::string to_hex(std::string_view bytes);

// Decimal, or hexadecimal after "0x"; the whole text must be the number.
std::optional<uint64_t> parse_unsigned(std::string_view text);

inline constexpr uint32_t kMaxCpus = 1 << 14;

// "0-3,8": sorted, without repeats. Nothing if malformed or not below kMaxCpus.
std::optional<std::vector<uint32_t>> parse_cpu_list(std::string_view text);
// The reverse, for any sorted numbers.
std::string format_ranges(const std::vector<uint32_t>& sorted);

}  // namespace amdmem
