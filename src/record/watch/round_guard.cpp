#include "record/watch/round_guard.h"

#include <linux/perf_event.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <new>

namespace amdmem::record {

struct RoundGuard::Events {
  std::atomic<size_t> count;
  std::array<std::atomic<int>, 1000> descriptors;
};

RoundGuard::RoundGuard() : timer_(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)) {
  if (!timer_) return;
  void* shared =
      ::mmap(nullptr, sizeof(Events), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return;
  events_ = new (shared) Events();
  const pid_t parent = ::getpid();
  // It shares amdmem's descriptors. It has no exit signal, so only the destructor can reap it.
  pid_ = static_cast<pid_t>(::syscall(SYS_clone, long{CLONE_FILES}, 0L, 0L, 0L, 0L));
  if (pid_ == 0) keep_watch(parent);
}

// The copy of a process with threads may find any lock held, so this makes only system calls.
void RoundGuard::keep_watch(pid_t parent) const {
  const uint64_t all_signals = UINT64_MAX;
  ::syscall(SYS_rt_sigprocmask, long{SIG_BLOCK}, &all_signals, nullptr, sizeof all_signals);
  ::syscall(SYS_prctl, long{PR_SET_PDEATHSIG}, long{SIGKILL});
  // What stops amdmem, by its process group or by its name, must not stop this.
  ::syscall(SYS_setsid);
  ::syscall(SYS_prctl, long{PR_SET_NAME}, "watch-guard");
  uint64_t expiries = 0;
  while (::syscall(SYS_getppid) == parent &&
         ::syscall(SYS_read, long{timer_.get()}, &expiries, sizeof expiries) > 0) {
    for (size_t at = 0; at < events_->count; ++at)
      ::syscall(SYS_ioctl, long{events_->descriptors[at]}, long{PERF_EVENT_IOC_DISABLE}, 0L);
  }
  while (true) ::syscall(SYS_exit, 0L);
}

RoundGuard::~RoundGuard() {
  if (pid_ > 0) {
    ::kill(pid_, SIGKILL);
    TEMP_FAILURE_RETRY(::waitpid(pid_, nullptr, __WALL));
  }
  if (events_ != nullptr) ::munmap(events_, sizeof(Events));
}

void RoundGuard::add(int event) {
  constexpr timespec kLongestRound{0, 30'000'000};
  if (pid_ <= 0 || events_->count == events_->descriptors.size()) return;
  events_->descriptors[events_->count] = event;
  const itimerspec again_and_again{kLongestRound, kLongestRound};
  if (events_->count++ == 0) ::timerfd_settime(timer_.get(), 0, &again_and_again, nullptr);
}

void RoundGuard::clear() {
  const itimerspec never{};
  if (pid_ > 0 && events_->count.exchange(0) != 0)
    ::timerfd_settime(timer_.get(), 0, &never, nullptr);
}

}  // namespace amdmem::record
