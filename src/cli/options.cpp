#include "amdmem/cli/options.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <cmath>

#include "amdmem/base/error.h"
#include "amdmem/base/text.h"

namespace amdmem::cli {
namespace {

uint64_t whole_number(const Option& option, const std::string& text, uint64_t min, uint64_t max) {
  const auto value = parse_unsigned(text);
  if (!value || *value < min || *value > max) {
    throw UsageError(fmt::format("--{} cannot be '{}'", option.name, text),
                     max == UINT64_MAX
                         ? fmt::format("give a whole number, {} or more", min)
                         : fmt::format("give a whole number from {} to {}", min, max));
  }
  return *value;
}

}  // namespace

Field::Field(Arguments* owner, Option declared) : option(std::move(declared)) {
  owner->fields.push_back(this);
}

void Field::take(const std::string& value) {
  convert(value);
  values_.push_back(value);
}

std::vector<std::string> Text::list() const {
  std::vector<std::string> items;
  for (const std::string& text : all()) {
    for (const std::string_view item : split(text, ',')) items.emplace_back(item);
  }
  return items;
}

uint64_t Text::as_integer(uint64_t min, uint64_t max) const {
  return whole_number(option, value(), min, max);
}

void Integer::convert(const std::string& text) { emplace(whole_number(option, text, min_, max_)); }

void Decimal::convert(const std::string& text) {
  double number = 0;
  if (!absl::SimpleAtod(text, &number) || !std::isfinite(number) || number < 0) {
    throw UsageError(fmt::format("--{} cannot be '{}'", option.name, text),
                     "give a number such as 2 or 0.5");
  }
  emplace(number);
}

void refuse_together(const Field& one, const Field& other) {
  if (!one.given() || !other.given()) return;
  throw UsageError(
      fmt::format("--{} and --{} cannot be combined", one.option.name, other.option.name),
      "give only one");
}

}  // namespace amdmem::cli
