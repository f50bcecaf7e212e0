#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "amdmem/base/text.h"
#include "amdmem/render/json.h"
#include "amdmem/render/trials.h"
#include "render/wording/wording.h"

namespace amdmem::render {
namespace {

using analysis::Measure;
using analysis::Outcome;

std::string outcome_text(const analysis::Comparison& result) {
  if (result.outcome == Outcome::kBroken) return "broken";
  if (!result.speedup) return "unclear";
  const auto [factor, low, high] = *result.speedup;
  const int digits = low >= 2 ? 1 : 2;
  const std::string range = fmt::format("({:.{}f} to {:.{}f})", low, digits, high, digits);
  if (result.outcome == Outcome::kSame) return "no difference " + range;
  if (result.outcome == Outcome::kUnclear) return "unclear " + range;
  return fmt::format("{}{:.{}f} times as fast {}",
                     result.outcome == Outcome::kSlower ? "slower: " : "", factor, digits, range);
}

Tone outcome_tone(Outcome outcome) {
  if (outcome == Outcome::kFaster) return Tone::kGreen;
  return outcome == Outcome::kSlower || outcome == Outcome::kBroken ? Tone::kRed : Tone::kPlain;
}

std::string timings_text(const analysis::Comparison& result, Measure measure) {
  const auto& [before, after] = result.typical;
  const std::string own =
      measure == Measure::kWallTime
          ? ""
          : fmt::format("{} {:.4g}, was {:.4g}. ", measure == Measure::kRate ? "Rate" : "Elapsed",
                        after.value, before.value);
  return fmt::format(
      "{}Wall time {:.3g} s, was {:.3g} s. CPU time {:.3g} s, was {:.3g} s. {} of runs.", own,
      after.wall_seconds, before.wall_seconds, after.cpu_seconds, before.cpu_seconds,
      counted(result.pairs, "pair"));
}

Json timing_json(const analysis::Timing& timing) {
  return {{"value", timing.value},
          {"wall_seconds", timing.wall_seconds},
          {"cpu_seconds", timing.cpu_seconds}};
}

Json trial_json(const analysis::Trial& trial) {
  constexpr const char* kOutcomes[] = {"faster", "slower", "same", "unclear", "broken"};
  const analysis::Comparison& result = trial.result;
  const auto factor = [&](double analysis::Speedup::*part) {
    return result.speedup ? Json(std::round(*result.speedup.*part * 1e4) / 1e4) : Json();
  };
  return {{"change", trial.change},
          {"outcome", kOutcomes[static_cast<size_t>(result.outcome)]},
          {"reason", or_null(trial.reason)},
          {"speedup", factor(&analysis::Speedup::factor)},
          {"low", factor(&analysis::Speedup::low)},
          {"high", factor(&analysis::Speedup::high)},
          {"pairs", result.pairs},
          {"before", result.speedup ? timing_json(result.typical.before) : Json()},
          {"after", result.speedup ? timing_json(result.typical.after) : Json()},
          {"removed_findings", trial.removed_findings ? Json(*trial.removed_findings) : Json()},
          {"added_findings", trial.added_findings ? Json(*trial.added_findings) : Json()},
          {"patch", or_null(trial.patch)}};
}

}  // namespace

void print_trials(const analysis::TrialReport& report, const Style& style, Output& out) {
  constexpr size_t kIndent = 3, kWidestTitle = 50;
  size_t width = 0;
  for (const analysis::Trial& trial : report.trials)
    width = std::max(width, std::min(display_width(printable(trial.change)), kWidestTitle));
  for (size_t index = 0; index < report.trials.size(); ++index) {
    const analysis::Trial& trial = report.trials[index];
    out.print("{}. {:{}}    {}\n", index + 1, printable(trial.change), width,
              style.paint(outcome_tone(trial.result.outcome), outcome_text(trial.result)));
    const auto say = [&](std::string_view text) { print_paragraph("", kIndent, text, style, out); };
    for (const std::string_view line : split(trial.reason, '\n')) say(line);
    if (trial.result.speedup) say(timings_text(trial.result, report.measure));
    if (!trial.removed_findings || !trial.added_findings) continue;
    if (trial.removed_findings->empty()) say("It removed no finding.");
    for (const std::string& title : *trial.removed_findings) say("Removed: " + title);
    for (const std::string& title : *trial.added_findings) say("New: " + title);
  }
  if (!report.trials.empty() && !report.notes.empty()) out.write("\n");
  for (const std::string& note : report.notes) print_paragraph("", 0, note, style, out);
  if (report.patch.empty()) return;
  out.write("\n");
  // Off a terminal, the bytes are exact, so that the output can go to `patch -p1`.
  if (style.width == 0) return out.write(report.patch);
  for (std::string_view line : split(report.patch, '\n')) {
    line.remove_suffix(line.ends_with('\r'));
    for (size_t tab = 0; (tab = line.find('\t')) != line.npos; line.remove_prefix(tab + 1))
      out.print("{}\t", printable(line.substr(0, tab)));
    out.print("{}\n", printable(line));
  }
}

void print_trials_json(const analysis::TrialReport& report, Output& out) {
  constexpr const char* kMeasures[] = {"wall-time", "rate", "elapsed"};
  Json trials = Json::array();
  for (const analysis::Trial& trial : report.trials) trials.push_back(trial_json(trial));
  print_json({{"schema", 1},
              {"measure", kMeasures[static_cast<size_t>(report.measure)]},
              {"notes", report.notes},
              {"trials", std::move(trials)},
              {"patch", or_null(report.patch)}},
             out);
}

}  // namespace amdmem::render
