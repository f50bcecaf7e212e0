#pragma once

#include "amdmem/analysis/finding_report.h"
#include "amdmem/analysis/session.h"
#include "amdmem/cli/command.h"

namespace amdmem::cli {

// Runs a command again, on all CPUs and on one, to price the findings of its recording.
class Measurement {
 public:
  // Before the command's first run, which it announces.
  Measurement(std::vector<std::string> command, Console& console);

  // Gives the findings their measured costs, or the report a note that says why not.
  void measure(analysis::FindingReport& report, const analysis::SessionOptions& options);

 private:
  std::vector<std::string> command_;
  std::optional<int64_t> input_offset_;
  Console& console_;
};

}  // namespace amdmem::cli
