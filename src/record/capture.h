#pragma once

#include "record/heap/heap_log.h"
#include "record/jit/jit_logger.h"
#include "record/kernel/opened_events.h"
#include "record/kernel/ring_set.h"
#include "record/pacing/pacer.h"
#include "record/pipeline.h"
#include "record/rate_watch.h"
#include "record/tasks/signal_watch.h"
#include "record/watch/watcher.h"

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
  // Passes the time, some of it with breakpoints. Returns early on a signal.
  void idle_until(uint64_t time);
  // Moves what the rings hold toward the file.
  void drain();
  void switch_file();
  void finish();
  // For an attached scope: whether its tasks are gone, and all that they have started.
  bool target_has_ended();

  [[nodiscard]] const Scope& scope() const { return scope_; }
  [[nodiscard]] bool is_full() const { return pipeline_.is_full(); }
  [[nodiscard]] uint64_t new_bytes() const { return output_.new_bytes(); }

 private:
  [[nodiscard]] std::vector<Pipeline::Input> pipeline_inputs() const;
  [[nodiscard]] Pipeline::Options pipeline_options();
  void describe_kernel_image();
  void start_sampling();
  // False if the recording should stop waiting.
  [[nodiscard]] bool pause_until(uint64_t time) const;
  [[nodiscard]] bool follows_tasks() const { return scope_.is_per_task() && !opened_.picks_tasks; }
  bool collect();
  void write_log(perfdata::EventRole role, uint32_t pid, Bytes payload);
  void write_watch_log(const perfdata::WatchEntry& entry);
  void write_jit_log(uint32_t pid, const perfdata::JitEntry& entry);
  void write_heap_log(uint64_t until);
  void report(uint32_t short_rate, perfdata::SourceDefect defect) const;

  const RecordOptions& options_;
  Scope scope_;
  std::string kernel_addresses_remedy_;
  HeapLog* heap_;
  Diagnostics& diagnostics_;
  Precedence precedence_;
  OpenedEvents opened_;
  RingSet rings_;
  RecordingOutput output_;
  ProcessTable processes_;
  HeapFilter heap_filter_;
  CodeReader code_;
  std::unique_ptr<Watcher> watcher_;  // may be null
  std::unique_ptr<JitLogger> jit_;    // likewise
  std::unique_ptr<Pacer> pacer_;      // likewise
  Pipeline pipeline_;
  RateWatch rate_;
  std::vector<std::byte> records_;
  // When sampling began, and the scope's CPU time by then.
  std::pair<uint64_t, CpuTime> sampling_start_;
  uint64_t start_time_ = 0, drain_time_ = 0, drains_ = 0;
};

}  // namespace amdmem::record
