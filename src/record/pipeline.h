#pragma once

#include <absl/container/flat_hash_map.h>

#include "record/heap/heap_filter.h"
#include "record/output/recording_output.h"
#include "record/sources/code_reader.h"
#include "record/sources/source.h"
#include "record/tasks/binaries.h"
#include "record/tasks/jit_maps.h"
#include "record/tasks/task_filter.h"

namespace amdmem::record {

class BusyThreads;
class JitLogger;
class Pacer;
class RecentTraps;
class Suspects;

struct Counts {
  uint64_t kept = 0, nearby = 0, branches = 0;
  // What the source's samples stand for, kept or not; and those of them that are the workload's.
  uint64_t ticks = 0, own_ticks = 0;
  uint64_t filtered = 0, guests = 0;  // the second is part of the first
  uint64_t lost = 0, throttles = 0;
  uint64_t new_tasks = 0, detached = 0;  // the kernel took its events off the latter
};

// From the rings' records to the file's. Samples are converted against the tasks and mappings of
// their own time, so each waits a drain, until every ring has surely shown what came before it.
class Pipeline {
 public:
  // What one ring holds.
  struct Input {
    perf_event_attr attr;
    uint32_t cpu = 0;
    uint32_t event = 0;        // its samples' event in the file
    Source* source = nullptr;  // null: samples are stored as they come
    bool may_sample_twice = false;
  };
  struct Options {
    std::optional<TaskFilter> tasks;
    uint32_t command_pid = 0;  // not the user's program until it executes
    bool looks_up_strangers = false;
    bool follows_tasks = false;    // the events do, rather than CPUs
    HeapFilter* heap = nullptr;    // is told of samples and forks
    Suspects* suspects = nullptr;  // is told of samples
    RecentTraps* traps = nullptr;  // the samples that they held up are dropped
    BusyThreads* busy_threads = nullptr;
    Pacer* pacer = nullptr;    // says what the source's samples stand for
    JitLogger* jit = nullptr;  // is told of samples and of the side band
  };

  Pipeline(const std::vector<Input>& inputs, Options options, ProcessTable& processes,
           CodeReader& code, RecordingOutput& output, Diagnostics& diagnostics);

  // Writes records that the kernel never will, since they are of what came before.
  void describe(std::vector<perfdata::SideBand> records);
  // Whole records, from that input's ring. Leaves `records` with any content. False if none of
  // them is a sample, or tells of a lost one.
  bool take(size_t input, std::vector<std::byte>& records);
  // Call after each pass over all the rings.
  void end_drain(bool is_last = false);
  // Reports whatever part of the kernel's total the ring itself has not.
  void settle_lost(size_t input, uint64_t total);
  // A sample that amdmem itself has made; it gets the time reached so far, if that is later.
  void add_sample(uint32_t event, perfdata::Sample sample);
  void refresh_tasks();
  void cache_binaries() const { binaries_.add_to_cache(); }
  // Call before a file is finished.
  void cache_jit_maps();

  [[nodiscard]] const Counts& counts() const { return counts_; }
  [[nodiscard]] bool is_full() const { return room_ == 0; }

 private:
  struct Queue {
    Input input;
    std::vector<std::byte> records, later_records;
    size_t next = 0;
    uint64_t lost = 0;
    // By thread: the one event whose samples count.
    absl::flat_hash_map<uint32_t, uint64_t> chosen_event;
  };
  struct Notice {
    perfdata::SideBand side_band;
    uint32_t cpu = 0;
    Binary* binary = nullptr;
  };

  void take_other(Queue& queue, perfdata::Record record);
  void release_samples(uint64_t until);
  void release_sample(Queue& queue, perfdata::Record record);
  bool is_wanted(Queue& queue, const perfdata::Sample& sample);
  void release_notice(Notice& notice);
  void name_binary(perfdata::MmapRecord& map, Binary& binary);
  void warn_if_detached(uint32_t pid);
  void write_sample(uint32_t event, perfdata::Sample& sample);
  void write_lost(const Queue& queue, uint64_t count);
  void write_if_due();
  void write_block();

  Options options_;
  ProcessTable& processes_;
  CodeReader& code_;
  RecordingOutput& output_;
  Diagnostics& diagnostics_;
  Binaries binaries_;
  JitMaps jit_maps_;
  std::map<std::string, std::string> build_ids_;  // by path
  std::vector<Queue> queues_;
  std::vector<Notice> notices_;
  perfdata::Sample sample_;
  uint64_t latest_seen_ = 0, safe_time_ = 0, released_time_ = 0, exec_time_ = 0;
  ByteBuffer block_;
  size_t room_;
  Counts counts_;
};

}  // namespace amdmem::record
