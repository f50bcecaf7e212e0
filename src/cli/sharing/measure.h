#pragma once

#include <chrono>

#include "amdmem/analysis/pricing.h"
#include "amdmem/analysis/session.h"
#include "amdmem/cli/command.h"
#include "recording/workload_options.h"

namespace amdmem::cli {

Option measure_option();

// Runs a command again, on all cores and on one, to price the contention in its recording. Without
// the flag it does nothing.
class Measurement {
 public:
  // Before the command's first run, which it announces. Throws UsageError.
  Measurement(const Flag& wanted, const Arguments& arguments, const WorkloadOptions& recording,
              Console& console);

  // Gives the findings their measured costs, or the report a note that says why not, and keeps that
  // with the recording.
  void measure(analysis::FindingReport& report, const analysis::SessionOptions& options);
  // `status`, unless a signal stopped the runs; then amdmem dies of it, with its report printed.
  [[nodiscard]] int finish(int status) const;

 private:
  [[nodiscard]] analysis::ControlRuns run_pairs(const analysis::FindingReport& report,
                                                const analysis::SessionOptions& options) const;

  bool is_wanted_;
  const std::vector<std::string>& command_;
  const WorkloadOptions& recording_;
  Console& console_;
  std::optional<int64_t> input_position_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace amdmem::cli
