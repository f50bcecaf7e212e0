#pragma once

#include "amdmem/perfdata/side_band.h"

// What /proc and the cgroup file system say of tasks that are already running.
namespace amdmem::record {

std::vector<uint32_t> all_processes();
std::vector<uint32_t> threads_of(uint32_t pid);
// Nothing if there is no such task.
std::optional<uint32_t> process_of(uint32_t tid);
// A process runs while any of its threads does.
bool is_running(uint32_t id, bool whole_process);

struct CpuTime {
  double user = 0, kernel = 0;  // seconds
};
CpuTime cpu_time_of_task(uint32_t id, bool whole_process, bool with_children);
CpuTime cpu_time_of_cpus(const std::vector<uint32_t>& cpus);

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
