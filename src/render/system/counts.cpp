#include <nlohmann/json.hpp>

#include "amdmem/base/text.h"
#include "amdmem/render/json.h"
#include "amdmem/render/system.h"

namespace amdmem::render {
namespace {

using record::Counter;
using record::CountResult;
using record::Ratio;

bool was_counted(const Counter& counter) { return counter.state == Counter::State::kCounted; }

const char* state_name(const Counter& counter) {
  if (was_counted(counter)) return "counted";
  return counter.state == Counter::State::kNotSupported ? "not supported" : "not counted";
}

const char* unit_of(const Counter& counter) { return counter.is_clock() ? "msec" : ""; }

std::string count_text(const Counter& counter) {
  if (!was_counted(counter)) return fmt::format("<{}>", state_name(counter));
  return fmt::format("{:.{}f}", counter.count.value, counter.is_clock() ? 2 : 0);
}

std::string with_commas(std::string number) {
  for (size_t end = std::min(number.find('.'), number.size()); end > 3; end -= 3) {
    number.insert(end - 3, ",");
  }
  return number;
}

std::string ratio_text(const Ratio& ratio) {
  const char* after = ratio.is_percent ? "%" : ratio.decimals == 2 ? " " : "";
  return fmt::format("# {:{}.{}f}{} {}", ratio.value, 5 + ratio.decimals, ratio.decimals, after,
                     ratio.label);
}

void print_row(const Counter& counter, bool repeated, Output& out) {
  const std::string count =
      was_counted(counter) ? with_commas(count_text(counter)) : count_text(counter);
  std::string row =
      fmt::format("{:>18} {:<4} {:<32} {:<37}", count, unit_of(counter), printable(counter.name),
                  counter.ratios.empty() ? "" : ratio_text(counter.ratios[0]));
  if (repeated && was_counted(counter))
    row += fmt::format("  ( +-{:6.2f}% )", counter.count.error_percent);
  if (counter.running_percent < 99.995) row += fmt::format("  ({:.2f}%)", counter.running_percent);
  out.print("{}\n", row.substr(0, row.find_last_not_of(' ') + 1));
  for (size_t at = 1; at < counter.ratios.size(); ++at) {
    out.print("{:57}{}\n", "", ratio_text(counter.ratios[at]));
  }
}

}  // namespace

void print_counts(const CountResult& result, Output& out) {
  const bool repeated = result.runs > 1;
  out.print("\n Performance counter stats for {}{}:\n\n", printable(result.subject),
            repeated ? fmt::format(" ({} runs)", result.runs) : "");
  for (const Counter& counter : result.counters) print_row(counter, repeated, out);
  const record::Mean& elapsed = result.elapsed_seconds;
  if (repeated) {
    out.print("\n{:18.6f} +- {:.6f} seconds time elapsed  ( +-{:6.2f}% )\n\n", elapsed.value,
              elapsed.value * elapsed.error_percent / 100, elapsed.error_percent);
    return;
  }
  out.print("\n{:18.9f} seconds time elapsed\n\n", elapsed.value);
  if (!result.user_seconds) return;
  out.print("{:18.9f} seconds user\n{:18.9f} seconds sys\n\n", *result.user_seconds,
            result.system_seconds.value_or(0));
}

void print_counts_separated(const CountResult& result, std::string_view separator, Output& out) {
  for (const Counter& counter : result.counters) {
    std::vector<std::string> fields{count_text(counter), unit_of(counter), printable(counter.name)};
    if (result.runs > 1) fields.push_back(fmt::format("{:.2f}%", counter.count.error_percent));
    fields.push_back(fmt::format("{:.0f}", counter.running_nanoseconds));
    fields.push_back(fmt::format("{:.2f}", counter.running_percent));
    if (counter.ratios.empty()) out.print("{0}{1}{1}\n", join(fields, separator), separator);
    for (const Ratio& ratio : counter.ratios) {
      for (std::string& field : fields) out.print("{}{}", std::exchange(field, ""), separator);
      out.print("{:.{}f}{}{}\n", ratio.value, ratio.decimals, separator, ratio.label);
    }
  }
}

void print_counts_json(const CountResult& result, Output& out) {
  const auto error_of = [&](const record::Mean& mean) {
    return result.runs > 1 ? Json(mean.error_percent) : Json();
  };
  Json counters = Json::array();
  for (const Counter& counter : result.counters) {
    Json ratios = Json::array();
    for (const Ratio& ratio : counter.ratios) {
      ratios.push_back(
          {{"value", ratio.value}, {"unit", (ratio.is_percent ? "% " : "") + ratio.label}});
    }
    const Json value =
        counter.is_clock() ? Json(counter.count.value) : Json(std::llround(counter.count.value));
    counters.push_back(
        {{"event", counter.name},
         {"status", state_name(counter)},
         {"value", was_counted(counter) ? value : Json()},
         {"unit", unit_of(counter)},
         {"running_percent", was_counted(counter) ? Json(counter.running_percent) : Json()},
         {"error_percent", was_counted(counter) ? error_of(counter.count) : Json()},
         {"ratios", ratios}});
  }
  print_json({{"schema", 1},
              {"runs", result.runs},
              {"elapsed_seconds", result.elapsed_seconds.value},
              {"elapsed_error_percent", error_of(result.elapsed_seconds)},
              {"user_seconds", result.user_seconds ? Json(*result.user_seconds) : Json()},
              {"system_seconds", result.system_seconds ? Json(*result.system_seconds) : Json()},
              {"counters", counters}},
             out);
}

}  // namespace amdmem::render
