#include "record/kernel/event_set.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <set>

#include "amdmem/perfdata/format.h"

namespace amdmem::record {
namespace {

// Each pass finds the threads that were born, to threads not yet open, during the one before.
constexpr int kMaxAttachPasses = 8;

int open_event(perf_event_attr attr, int target, int cpu, unsigned long flags) {
  return static_cast<int>(
      ::syscall(SYS_perf_event_open, &attr, target, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC));
}

}  // namespace

uint64_t raise_file_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return ::setrlimit(RLIMIT_NOFILE, &raised) == 0 ? limit.rlim_max : limit.rlim_cur;
}

bool is_among_last_descriptors(const FileDescriptor& file) {
  constexpr uint64_t kKeptFree = 8;
  static const uint64_t kLimit = raise_file_limit();
  // The kernel gives out the lowest that is free.
  return static_cast<uint64_t>(file.get()) + kKeptFree >= kLimit;
}

EventSet::EventSet(const std::string& name, const perf_event_attr& attr, const Scope& scope,
                   const pmu::Capabilities& capabilities)
    : attr_(attr) {
  attr_.inherit = scope.kind == Scope::Kind::kCommand || scope.kind == Scope::Kind::kProcesses;
  if (attr.sample_period == 0 && scope.is_per_task() && scope.cpus == capabilities.online_cpus) {
    by_cpu_.push_back({-1});
  } else {
    for (const uint32_t cpu : scope.cpus) by_cpu_.push_back({static_cast<int>(cpu)});
  }
  int code = open_scope(scope);
  std::erase_if(by_cpu_, [](const OnCpu& one) { return one.descriptors.empty(); });
  if (code == 0 && by_cpu_.empty()) code = scope.has_ended() ? ESRCH : ENODEV;
  if (code != 0) throw explain_refusal(code, name, attr_, scope, capabilities);
}

int EventSet::open_on_each_cpu(int target, unsigned long flags) {
  for (OnCpu& one : by_cpu_) {
    int fd = open_event(attr_, target, one.cpu, flags);
    // Linux before 6.0 cannot count lost samples for us.
    if (fd < 0 && errno == EINVAL && (attr_.read_format & perfdata::kFormatLost) != 0) {
      attr_.read_format &= ~perfdata::kFormatLost;
      fd = open_event(attr_, target, one.cpu, flags);
    }
    if (fd >= 0) {
      one.descriptors.emplace_back(fd);
    } else if (errno != ESRCH && errno != ENODEV) {  // a thread ended, or a CPU went offline
      return errno;
    }
  }
  return 0;
}

int EventSet::open_threads(const Scope& scope) {
  std::set<uint32_t> opened;
  // A counter cannot tell a second count from the first, so it makes do with one pass.
  const int passes = attr_.sample_period == 0 ? 1 : kMaxAttachPasses;
  for (int pass = 0; pass < passes; ++pass) {
    const size_t before = opened.size();
    for (const uint32_t tid : scope.threads()) {
      if (!opened.insert(tid).second) continue;
      if (const int code = open_on_each_cpu(static_cast<int>(tid), 0)) return code;
    }
    if (opened.size() == before) break;
    may_sample_twice_ = pass > 0;
  }
  return 0;
}

int EventSet::open_scope(const Scope& scope) {
  if (scope.is_per_task()) return open_threads(scope);
  if (scope.kind == Scope::Kind::kEverything) return open_on_each_cpu(-1, 0);
  for (const std::string& path : scope.cgroups) {
    const FileDescriptor directory(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!directory) return errno;
    if (const int code = open_on_each_cpu(directory.get(), PERF_FLAG_PID_CGROUP)) return code;
  }
  return 0;
}

EventSet::Totals EventSet::totals(const OnCpu& on_cpu) const {
  const bool has_running = (attr_.read_format & PERF_FORMAT_TOTAL_TIME_RUNNING) != 0;
  Totals totals;
  for (const FileDescriptor& fd : on_cpu.descriptors) {
    std::array<uint64_t, 3> values{};
    if (::read(fd.get(), values.data(), sizeof values) < 0) continue;
    totals.running += has_running ? values[1] : 0;
    totals.lost += values[has_running ? 2 : 1];
  }
  return totals;
}

void EventSet::set_enabled(bool enabled) const {
  for (const OnCpu& one : by_cpu_) {
    for (const FileDescriptor& fd : one.descriptors) {
      ::ioctl(fd.get(), enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    }
  }
}

}  // namespace amdmem::record
