#pragma once

#include <optional>

#include "amdmem/base/diagnostics.h"
#include "amdmem/record/target.h"

namespace amdmem::record {

struct CountOptions {
  Target target;
  std::string events;  // in perf's syntax
  uint64_t runs = 1, duration_nanoseconds = 0;
  bool scale = true;  // makes up for the time that a multiplexed counter was not running
  bool command_stdout_to_stderr = false;
};

// Over the runs.
struct Mean {
  double value = 0;
  double error_percent = 0;  // the standard error
};

struct Ratio {
  double value = 0;
  std::string label;  // perf's
  int decimals = 3;
  bool is_percent = false;
};

struct Counter {
  enum class State { kCounted, kNotSupported, kNotCounted };

  std::string name;
  std::string generic;  // the usual name of a generic event; else empty
  bool only_user = false, only_kernel = false;
  State state = State::kNotSupported;
  Mean count;  // in milliseconds, for a clock
  double running_nanoseconds = 0, running_percent = 100;
  std::vector<Ratio> ratios;

  [[nodiscard]] bool is_clock() const { return generic.ends_with("-clock"); }
};

struct CountResult {
  std::string subject;  // what was counted, in perf's words
  uint64_t runs = 0;
  std::vector<Counter> counters;
  Mean elapsed_seconds;
  std::optional<double> user_seconds, system_seconds;  // the command's
  Ending ending;
};

// Throws Error.
CountResult count(const CountOptions& options, Diagnostics& diagnostics);

}  // namespace amdmem::record
