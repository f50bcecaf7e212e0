#pragma once

#include "record/heap/heap_log.h"
#include "record/kernel/opened_events.h"
#include "record/kernel/ring_set.h"
#include "record/pipeline.h"

namespace amdmem::record {

// Everything between the kernel's events and the file, wired together. Throws Error.
class Capture {
 public:
  // `heap` may be null.
  Capture(const RecordOptions& options, Scope scope, const pmu::Capabilities& capabilities,
          HeapLog* heap, Diagnostics& diagnostics);

  // Before the command starts: turns on whatever does not wait for it or for --delay.
  void prepare();
  // Once it has: takes the file's name, and describes what was already running.
  void begin();
  void end_delay();
  // Moves what the rings hold toward the file.
  void run_round();
  void switch_file();
  void finish();

  [[nodiscard]] const Scope& scope() const { return scope_; }
  [[nodiscard]] bool is_full() const { return pipeline_.is_full(); }
  [[nodiscard]] uint64_t file_size() const { return output_.size(); }

 private:
  [[nodiscard]] std::vector<Pipeline::Input> pipeline_inputs() const;
  [[nodiscard]] Pipeline::Options pipeline_options();
  void describe_kernel_image();
  bool collect();
  void write_heap_log(uint64_t until);
  [[nodiscard]] uint32_t rate_if_short() const;
  void report(uint32_t short_rate) const;

  const RecordOptions& options_;
  Scope scope_;
  bool watches_all_cpus_;
  HeapLog* heap_;
  Diagnostics& diagnostics_;
  OpenedEvents opened_;
  RingSet rings_;
  RecordingOutput output_;
  ProcessTable processes_;
  HeapFilter heap_filter_;
  std::unique_ptr<Source> source_;
  Pipeline pipeline_;
  std::vector<std::byte> records_;
  std::optional<CpuTime> cpu_time_at_start_;
  uint64_t start_time_ = 0, round_time_ = 0, rounds_ = 0;
};

}  // namespace amdmem::record
