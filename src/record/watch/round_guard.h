#pragma once

#include <sys/types.h>

#include "amdmem/base/file.h"

namespace amdmem::record {

// An ordinary user's watchpoint does not count the traps that the kernel's accesses take, so they
// never disable it. This process does, when a round runs over because amdmem has been stopped. It
// sleeps otherwise. If it cannot be started, the calls do nothing.
class RoundGuard {
 public:
  RoundGuard();
  RoundGuard(const RoundGuard&) = delete;
  RoundGuard& operator=(const RoundGuard&) = delete;
  ~RoundGuard();

  // Call before the event is enabled.
  void add(int event);
  // Call before the events are closed.
  void clear();

 private:
  struct Events;

  [[noreturn]] void keep_watch(pid_t parent) const;

  FileDescriptor timer_;
  Events* events_ = nullptr;  // shared with the process
  pid_t pid_ = -1;
};

}  // namespace amdmem::record
