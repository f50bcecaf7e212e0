#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace amdmem::record {

struct TimedRunOptions {
  std::vector<std::string> command;
  std::string path;  // for its timer ticks
  // Where the file on standard input is read from; nothing gives the command no input.
  std::optional<int64_t> input_offset;
  bool on_one_cpu = false;
  std::optional<double> limit_seconds;
};

struct TimedRun {
  enum class End { kSucceeded, kFailed, kOutOfTime, kInterrupted };

  End end = End::kSucceeded;
  double wall_seconds = 0, cpu_seconds = 0;
};

// Runs a command once more, with its output discarded. One that does not end by itself is killed,
// with all that it started. Throws Error.
TimedRun run_timed(const TimedRunOptions& options);

}  // namespace amdmem::record
