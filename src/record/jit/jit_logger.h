#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <memory>

#include "amdmem/perfdata/access.h"
#include "amdmem/perfdata/watch_log.h"
#include "record/jit/java_heap.h"
#include "record/tasks/process_table.h"

namespace amdmem::record {

// Copies from live processes what no file will tell later: hot generated code, and a JVM's names
// for its methods and for the objects that its threads share.
class JitLogger {
 public:
  using Write = std::function<void(uint32_t pid, const perfdata::JitEntry&)>;

  JitLogger(const ProcessTable& processes, Write write)
      : processes_(processes), write_(std::move(write)) {}

  // `binary` is the file behind a mapping, or null.
  void note(const perfdata::SideBand& side_band, const Binary* binary);
  void note(const perfdata::Event& event, const perfdata::Sample& sample);
  void note(const perfdata::WatchRound& round);
  // Call before each batch of samples.
  void start_batch();
  // What has been written is gone, as in a new file.
  void forget_written();

 private:
  struct KnownCode {
    uint64_t end = 0, checked_at = 0;
    std::string name;
    uint32_t samples = 0;
  };
  struct LineUse {
    uint32_t tid = 0, changes = 0;  // of thread, from one access to the next
  };
  struct Runtime {
    const Binary* library = nullptr;  // libjvm.so, if it has that
    uint64_t library_start = 0, library_offset = 0;
    std::unique_ptr<HotSpot> jvm;
    std::unique_ptr<JavaHeap> heap;
    uint64_t next_attempt = 0;
    uint64_t unmoved_since = 0;          // no collection has begun since then
    std::map<uint64_t, KnownCode> code;  // by start
    absl::flat_hash_map<uint64_t, uint32_t> samples_by_stretch;  // of code with no known bounds
    absl::flat_hash_map<uint64_t, LineUse> lines;
  };

  // Null unless the instruction is generated code.
  Runtime* runtime_at(uint32_t pid, uint64_t ip);
  static void attach(uint32_t pid, Runtime& runtime);
  static bool has_collected(Runtime& runtime);
  void note_code(uint32_t pid, Runtime& runtime, uint64_t ip, uint64_t time);
  void note_method(Runtime& runtime, uint64_t ip, uint64_t time);
  void note_nameless_code(uint32_t pid, Runtime& runtime, uint64_t ip);
  void note_access(Runtime& runtime, uint32_t tid, uint64_t address, uint64_t time);

  const ProcessTable& processes_;
  Write write_;
  std::map<uint32_t, Runtime> runtimes_;  // by process
  uint64_t bytes_written_ = 0;
  uint64_t naming_time_ = 0;  // nanoseconds spent on objects in this batch
};

}  // namespace amdmem::record
