#include "measure.h"

#include <fmt/format.h>

#include <algorithm>

#include "amdmem/base/error.h"
#include "amdmem/base/file.h"
#include "amdmem/base/text.h"
#include "amdmem/record/runner.h"
#include "recording/target_options.h"

namespace amdmem::cli {
namespace {

using analysis::NoFigure;

// Without contention, the same work takes no more CPU time. Far more means that threads spin.
constexpr double kStallFactor = 3, kStallGraceSeconds = 1;
// A scheduler may spoil one short run, and not the next.
constexpr int kMostRetries = 3;

std::optional<NoFigure> fault_of(const record::Run& run, NoFigure out_of_time) {
  if (run.end == record::Run::End::kOutOfTime) return out_of_time;
  if (run.end == record::Run::End::kInterrupted) return NoFigure::kInterrupted;
  return run.succeeded() ? std::nullopt : std::optional(NoFigure::kFailed);
}

}  // namespace

Option measure_option() {
  return {"measure", 0, "",
          "run the command ten or more times again, to measure the CPU time that contention costs"};
}

Measurement::Measurement(const Flag& wanted, const Arguments& arguments,
                         const WorkloadOptions& recording, Console& console)
    : is_wanted_(wanted),
      command_(arguments.workload),
      recording_(recording),
      console_(console),
      input_position_(record::input_position()) {
  if (!is_wanted_) return;
  if (command_.empty())
    throw UsageError("--measure runs a command again, but no command was given", "add -- COMMAND");
  if (recording.record.target.pid.given())
    throw UsageError("--measure cannot run a process again that it only attached to",
                     "leave out -p");
  if (recording.record.delay.given() || recording.record.duration.given()) return;
  console.diagnostics.note(
      fmt::format("--measure: {} will run several times; after the first, its output is discarded",
                  command_.front()));
}

analysis::ControlRuns Measurement::run_pairs(const analysis::FindingReport& report,
                                             const analysis::SessionOptions& options) const {
  if (record::stop_signal() != 0) return {.fault = NoFigure::kInterrupted};
  if (recording_.status() != 0) return {.fault = NoFigure::kFailed};
  if (recording_.record.delay.given() || recording_.record.duration.given())
    return {.fault = NoFigure::kPartOfRun};
  const record::Placements cpus = record::read_placements();
  if (cpus.one_per_core.size() < 2) return {.fault = NoFigure::kOneCore};

  const std::chrono::duration<double> first_run = std::chrono::steady_clock::now() - start_;
  record::Runner runner(input_position_);
  const ScratchDirectory scratch;
  const std::string ticks = scratch.path() + "/ticks.data";
  analysis::ControlRuns runs;
  size_t left_running = 0;
  const auto profile = [&](std::vector<uint32_t> on, double seconds, NoFigure out_of_time) {
    if (runs.fault) return analysis::RunProfile();
    const record::Run run =
        runner.run({.command = command_,
                    .limit_seconds = kStallFactor * seconds + kStallGraceSeconds,
                    .cpus = std::move(on),
                    .confines_late = true,
                    .ticks_path = ticks});
    left_running += run.left_running;
    runs.fault = fault_of(run, out_of_time);
    if (runs.fault) return analysis::RunProfile();
    Diagnostics silent;
    analysis::Session session(ticks, {.symbols = options.symbols}, silent);
    return analysis::profile_run(session, run.wall_seconds, run.cpu_seconds);
  };
  // A thread is slower beside a busy sibling, and that is no cost of contention.
  const auto cores = cpus.one_per_core == cpus.all ? std::vector<uint32_t>() : cpus.one_per_core;
  for (int retries = 0; !runs.fault && !analysis::has_settled(report, runs.pairs);) {
    console_.diagnostics.note(
        fmt::format("--measure: pair {}, on all cores and then on one", runs.pairs.size() + 1));
    // The price of a line can double from one run to the next, and half the CPUs may be left out.
    analysis::RunPair pair{profile(cores, kStallFactor * first_run.count(), NoFigure::kOutOfTime)};
    pair.on_one = profile({cpus.one_per_core.back()}, std::max(pair.on_many.cpu, pair.on_many.wall),
                          NoFigure::kStalled);
    runs.pairs.push_back(std::move(pair));
    if (!runs.fault) runs.fault = analysis::find_fault(runs.pairs);
    const bool is_chance = runs.fault == NoFigure::kUsedOneCpu ||
                           runs.fault == NoFigure::kLeftItsCpu || runs.fault == NoFigure::kTooShort;
    if (is_chance && retries++ < kMostRetries) {
      runs.pairs.pop_back();
      runs.fault.reset();
    }
  }
  if (left_running > 0) {
    console_.diagnostics.note(
        fmt::format("--measure: ended what its own runs left running ({} in all)", left_running));
  }
  if (runs.fault) runs.pairs.clear();
  return runs;
}

void Measurement::measure(analysis::FindingReport& report,
                          const analysis::SessionOptions& options) {
  const auto is_contention = [](const analysis::Finding& one) {
    return one.contention() != nullptr;
  };
  if (!is_wanted_ || report.findings.empty()) return;
  if (std::ranges::none_of(report.findings, is_contention))
    return console_.diagnostics.note(
        "--measure: there is no contention to measure; amdmem try times other changes");
  const analysis::ControlRuns runs = run_pairs(report, options);
  analysis::price(report, runs);
  try {
    analysis::keep_control_runs(runs, recording_.record.output.value_or("perf.data"));
  } catch (const Error& error) {
    console_.diagnostics.warn(
        fmt::format("{}; a later -i will not show what was measured", error.what()));
  }
}

int Measurement::finish(int status) const {
  if (!is_wanted_ || record::stop_signal() == 0) return status;
  console_.out.flush();
  return pass_on({kFailure, record::stop_signal()});
}

}  // namespace amdmem::cli
