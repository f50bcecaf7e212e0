#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <cmath>

#include "amdmem/base/error.h"
#include "amdmem/base/text.h"
#include "amdmem/cli/command.h"

namespace amdmem::cli {

std::vector<std::string> Arguments::all(std::string_view name) const {
  const auto found = options.find(name);
  return found == options.end() ? std::vector<std::string>{} : found->second;
}

std::optional<std::string> Arguments::text(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  return all(name).back();
}

std::optional<uint64_t> Arguments::integer(std::string_view name, uint64_t min,
                                           uint64_t max) const {
  const auto given = text(name);
  if (!given) return std::nullopt;
  const auto value = parse_unsigned(*given);
  if (!value || *value < min || *value > max) {
    throw UsageError(fmt::format("--{} cannot be '{}'", name, *given),
                     max == UINT64_MAX
                         ? fmt::format("give a whole number, {} or more", min)
                         : fmt::format("give a whole number from {} to {}", min, max));
  }
  return value;
}

std::optional<double> Arguments::decimal(std::string_view name) const {
  const auto given = text(name);
  if (!given) return std::nullopt;
  double value = 0;
  if (!absl::SimpleAtod(*given, &value) || !std::isfinite(value) || value < 0) {
    throw UsageError(fmt::format("--{} cannot be '{}'", name, *given),
                     "give a number such as 2 or 0.5");
  }
  return value;
}

std::vector<std::string> Arguments::list(std::string_view name) const {
  std::vector<std::string> items;
  for (const std::string& value : all(name)) {
    for (const std::string_view item : split(value, ',')) items.emplace_back(item);
  }
  return items;
}

}  // namespace amdmem::cli
