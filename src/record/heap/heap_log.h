#pragma once

#include <mutex>
#include <thread>

#include "amdmem/base/diagnostics.h"
#include "amdmem/base/file.h"
#include "record/heap/shared_log.h"

namespace amdmem::record {

// The recorder's end of --heap. Throws Error.
class HeapLog {
 public:
  HeapLog();
  HeapLog(const HeapLog&) = delete;
  HeapLog& operator=(const HeapLog&) = delete;
  ~HeapLog();

  // What makes a command load the library and find the log.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> environment() const;
  // Call after forking the command.
  void start_draining();
  // Writers stop from now on. What they have written can still be taken.
  void close();
  // The messages that have come since the last call; they last until the next.
  std::span<const uint64_t> take();
  // Says what the log could not see.
  void warn_of_gaps(Diagnostics& diagnostics) const;

 private:
  void drain();
  void free_abandoned_lanes();

  std::string library_, failure_;
  FileDescriptor file_;
  SharedHeapLog* shared_ = nullptr;
  std::mutex mutex_;
  std::vector<uint64_t> backlog_, taken_;
  bool told_of_end_ = false;
  std::thread thread_;
};

}  // namespace amdmem::record
