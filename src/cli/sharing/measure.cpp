#include "measure.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "amdmem/analysis/pricing.h"
#include "amdmem/base/error.h"
#include "amdmem/record/timed_run.h"

namespace amdmem::cli {
namespace {

using analysis::NoFigure;
using End = record::TimedRun::End;

// Without contention, the same work takes no more CPU time. Far more means that threads spin.
constexpr double kStallFactor = 3, kStallGraceSeconds = 1;
constexpr int kMostRetries = 3;

class ScratchDirectory {
 public:
  ScratchDirectory() : path_(std::filesystem::temp_directory_path() / "amdmem-XXXXXX") {
    if (::mkdtemp(path_.data()) == nullptr) throw system_error("cannot create " + path_, errno);
  }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

std::optional<NoFigure> profile(const record::TimedRunOptions& options,
                                const analysis::SessionOptions& reading,
                                analysis::RunProfile& result) {
  const record::TimedRun run = record::run_timed(options);
  if (run.end == End::kOutOfTime) return NoFigure::kStalled;
  if (run.end == End::kInterrupted) return NoFigure::kInterrupted;
  if (run.end == End::kFailed) return NoFigure::kFailed;
  Diagnostics silent;
  analysis::Session session(options.path, reading, silent);
  result = analysis::profile_run(session, run.wall_seconds, run.cpu_seconds);
  return std::nullopt;
}

}  // namespace

Measurement::Measurement(std::vector<std::string> command, Console& console)
    : command_(std::move(command)), console_(console) {
  if (const off_t offset = ::lseek(STDIN_FILENO, 0, SEEK_CUR);
      offset >= 0 && !::isatty(STDIN_FILENO))
    input_offset_ = offset;
  console.diagnostics.note(
      fmt::format("--measure: {} will run several times; after the first, its output is discarded",
                  command_.front()));
}

void Measurement::measure(analysis::FindingReport& report,
                          const analysis::SessionOptions& options) {
  if (report.findings.empty()) return;
  const ScratchDirectory scratch;
  const analysis::SessionOptions reading{.symbols = options.symbols};
  std::vector<analysis::RunPair> pairs;
  std::optional<NoFigure> fault;
  int retries = 0;
  while (!fault && !analysis::has_settled(report, pairs)) {
    console_.diagnostics.note(
        fmt::format("--measure: pair {}, on all CPUs and then on one", pairs.size() + 1));
    analysis::RunPair& pair = pairs.emplace_back();
    record::TimedRunOptions run{command_, scratch.path() + "/ticks.data", input_offset_};
    fault = profile(run, reading, pair.on_many);
    run.on_one_cpu = true;
    run.limit_seconds =
        kStallFactor * std::max(pair.on_many.cpu, pair.on_many.wall) + kStallGraceSeconds;
    if (!fault) fault = profile(run, reading, pair.on_one);
    if (!fault) fault = analysis::find_fault(pairs);
    // A scheduler may keep one short run on one CPU, and spread the next.
    if (fault == NoFigure::kUsedOneCpu && retries++ < kMostRetries) {
      pairs.pop_back();
      fault.reset();
    }
  }
  if (!fault) return analysis::price(report, pairs);
  report.notes.push_back({.kind = analysis::Note::Kind::kNotMeasured, .no_figure = *fault});
}

}  // namespace amdmem::cli
