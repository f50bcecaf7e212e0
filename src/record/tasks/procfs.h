#pragma once

#include <ctime>
#include <map>
#include <string_view>

#include "amdmem/perfdata/side_band.h"

// What /proc and the cgroup file system say of tasks that are already running.
namespace amdmem::record {

// Whether /proc was mounted in another PID namespace, where each id means some other task. Nothing
// is then read of any task.
bool proc_is_foreign();
inline constexpr const char* kForeignProc = "/proc does not belong to this PID namespace";
inline constexpr const char* kForeignProcRemedy = "mount its own, as unshare --mount-proc does";
// A path under /proc/ID, or one that does not exist.
std::string proc_path(uint32_t id, std::string_view rest);

std::vector<uint32_t> all_processes();
std::vector<uint32_t> threads_of(uint32_t pid);
// Nothing if there is no such task.
std::optional<uint32_t> process_of(uint32_t tid);
// A process runs while any of its threads does.
bool is_running(uint32_t id, bool whole_process);
// Whether the thread is on a CPU, or queued for one.
bool wants_a_cpu(uint32_t tid);
// Nanoseconds on a CPU, and in waits for one that are over. Zeros if the kernel does not count
// them.
struct ScheduledTime {
  uint64_t running = 0, queued = 0;
};
ScheduledTime scheduled_time(uint32_t tid);
// The name of a process that runs and has not begun to exit.
std::optional<std::string> name_if_alive(uint32_t pid);
// Children, grandchildren and so on, other than amdmem and what it has started.
std::vector<uint32_t> descendants_of(const std::vector<uint32_t>& pids);
bool hides_its_mappings(uint32_t pid);
uint32_t pid_in_own_namespace(uint32_t pid);
// By the wall clock, and up to three seconds early; 0 if the process is gone.
time_t start_time_of(uint32_t pid);

// Stops short at the first page that is not mapped. If the result is empty, errno says why.
std::string read_memory(uint32_t pid, uint64_t start, uint64_t end);

struct CpuTime {
  double user = 0, kernel = 0;  // seconds
  double interrupted = 0;       // a CPU's, by interrupts and by a hypervisor

  [[nodiscard]] double busy() const { return user + kernel + interrupted; }
};
CpuTime cpu_time_of_task(uint32_t id, bool whole_process, bool with_children);
std::map<uint32_t, CpuTime> cpu_times();  // by CPU

// The records that would have been written had the process been watched from its start.
std::vector<perfdata::SideBand> describe_process(uint32_t pid);
// The kernel's and its modules' mappings; empty if their addresses are hidden.
std::vector<perfdata::SideBand> describe_kernel();
std::vector<perfdata::SideBand> describe_cgroups();

// The directory of a cgroup given by its name or its full path. Throws Error.
std::string cgroup_directory(const std::string& name);
// Those of nested cgroups included.
std::vector<uint32_t> cgroup_processes(const std::string& directory);

}  // namespace amdmem::record
