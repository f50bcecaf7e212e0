#pragma once

#include "amdmem/base/diagnostics.h"
#include "amdmem/perfdata/source_kind.h"
#include "amdmem/pmu/sampling.h"
#include "amdmem/record/target.h"

namespace amdmem::record {

using perfdata::SourceKind;

// When to close the file and begin another.
struct Switching {
  bool on_signal = false;
  uint64_t bytes = 0, nanoseconds = 0;

  [[nodiscard]] bool wanted() const { return on_signal || bytes != 0 || nanoseconds != 0; }
};

struct OutputOptions {
  std::string path = "perf.data";  // "-" is standard output
  int compression_level = 0;
  uint64_t max_bytes = 0;  // 0: no limit
  bool overwrite = false;
  Switching switching;
  bool caches_binaries = true;
};

struct RecordOptions {
  Target target;
  std::optional<SourceKind> source;  // nothing: the best that opens
  pmu::SamplingRequest request;
  std::string option_that_needs_ibs;  // as typed, if any
  OutputOptions output;
  bool heap = false;
  bool confirms = true;  // with hardware breakpoints
  uint64_t delay_nanoseconds = 0, duration_nanoseconds = 0;
  uint64_t ring_pages = 0;  // a power of two; 0 chooses
  std::vector<std::string> command_line;
  std::string version;
  bool names_the_host = true;
};

// Records until the target ends or is told to, then waits for the command. Throws Error.
Ending record(const RecordOptions& options, Diagnostics& diagnostics);

// What record() would do, as far as opening the events and closing them again can tell.
struct DryRun {
  std::optional<SourceKind> source;  // nothing: branches alone
  std::optional<pmu::Rung> rung;
  std::string filtering;  // who picks what, in words
  std::vector<std::string> blind_spots;
  std::vector<pmu::EventPlan> events;
  size_t cpu_count = 0;
  uint64_t interrupts_per_second = 0;  // with all of those CPUs busy
};
DryRun dry_run(const RecordOptions& options, Diagnostics& diagnostics);

}  // namespace amdmem::record
