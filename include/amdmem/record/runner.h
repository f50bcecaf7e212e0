#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "amdmem/record/target.h"

// Runs a command again and again, for --measure and try.
namespace amdmem::record {

class SignalWatch;

using Environment = std::vector<std::pair<std::string, std::string>>;

struct RunOptions {
  std::vector<std::string> command;
  double limit_seconds = 0;
  std::string directory;       // empty: the current one
  Environment environment;     // added
  std::vector<uint32_t> cpus;  // empty: any
  // Keeps it on `cpus` only from when it first runs on two, and against its own pinning. From the
  // start, it would count fewer CPUs and start fewer threads.
  bool confines_late = false;
  std::string ticks_path;     // where to record timer ticks, if anywhere
  bool takes_input = true;    // the file on standard input, if it is one
  bool is_inspected = false;  // which takes time
};

struct Run {
  enum class End { kEnded, kOutOfTime, kInterrupted };

  End end = End::kEnded;
  Ending ending;
  double wall_seconds = 0, cpu_seconds = 0;
  std::string output, errors;  // the first 64 MiB of each
  size_t left_running = 0;     // processes, which have now been ended
  // If it was inspected.
  uint64_t huge_page_bytes = 0;
  bool left_its_cpus = false;

  [[nodiscard]] bool succeeded() const { return end == End::kEnded && ending.status == 0; }
};

// Where standard input stands, if it is a file that can be read again.
std::optional<int64_t> input_position();
// The signal that has asked amdmem to stop, in any recording or run so far; else 0.
int stop_signal();

// While it lives, a signal reaches the run in progress as it would without amdmem, and no run
// starts after one. A run that passes its limit is asked to end and then killed, as is whatever a
// run leaves behind.
class Runner {
 public:
  explicit Runner(std::optional<int64_t> input_position);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  // Throws Error if the command cannot be started.
  Run run(const RunOptions& options);

 private:
  std::optional<int64_t> input_position_;
  std::unique_ptr<SignalWatch> signals_;
};

// Of the CPUs that amdmem may use.
struct Placements {
  std::vector<uint32_t> all;
  std::vector<uint32_t> one_per_core;
  std::vector<uint32_t> one_l3;  // the complex that has most of them; empty if none is known
};
Placements read_placements();

}  // namespace amdmem::record
