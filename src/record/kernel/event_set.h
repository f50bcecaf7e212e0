#pragma once

#include "amdmem/base/file.h"
#include "record/kernel/refusal.h"

namespace amdmem::record {

// Raises the limit on open files as far as it goes, and returns it.
uint64_t raise_file_limit();
// Whoever can do without such a descriptor closes it, so that the recorder can still read /proc.
bool is_among_last_descriptors(const FileDescriptor& file);

// One event, opened for every task and CPU of a scope.
class EventSet {
 public:
  // A sampling event is opened per CPU, since a ring belongs to one; a counter of tasks need not
  // be. Throws Refusal.
  EventSet(const std::string& name, const perf_event_attr& attr, const Scope& scope,
           const pmu::Capabilities& capabilities);

  void set_enabled(bool enabled) const;

  struct OnCpu {
    int cpu;  // -1: any
    std::vector<FileDescriptor> descriptors;
  };
  [[nodiscard]] const std::vector<OnCpu>& by_cpu() const { return by_cpu_; }
  // Of a sampling event and its heirs on one CPU. What the kernel does not count is 0.
  struct Totals {
    uint64_t running = 0, lost = 0;  // nanoseconds, and samples
  };
  [[nodiscard]] Totals totals(const OnCpu& on_cpu) const;
  [[nodiscard]] const perf_event_attr& attr() const { return attr_; }
  // A thread born during the attach may have both inherited the event and been given its own.
  [[nodiscard]] bool may_sample_twice() const { return may_sample_twice_; }

 private:
  // These return an errno, or 0.
  int open_on_each_cpu(int target, unsigned long flags);
  int open_threads(const Scope& scope);
  int open_scope(const Scope& scope);

  perf_event_attr attr_;
  std::vector<OnCpu> by_cpu_;
  bool may_sample_twice_ = false;
};

}  // namespace amdmem::record
