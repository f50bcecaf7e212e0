#pragma once

#include "amdmem/base/diagnostics.h"
#include "amdmem/pmu/capabilities.h"
#include "amdmem/record/target.h"
#include "record/tasks/procfs.h"

namespace amdmem::record {

// A target, checked against the machine.
struct Scope {
  enum class Kind { kCommand, kProcesses, kThreads, kCgroups, kEverything };

  Kind kind = Kind::kEverything;
  std::vector<uint32_t> ids;         // of the command, the processes or the threads
  std::vector<std::string> cgroups;  // directories
  std::vector<uint32_t> cpus;

  [[nodiscard]] bool is_per_task() const {
    return kind != Kind::kCgroups && kind != Kind::kEverything;
  }
  // The same CPUs, whatever runs on them.
  [[nodiscard]] Scope widened() const { return {.cpus = cpus}; }
  // Those that exist now; threads() is for per-task scopes.
  [[nodiscard]] std::vector<uint32_t> processes() const;
  [[nodiscard]] std::vector<uint32_t> threads() const;
  // Whether all the tasks that were named are gone.
  [[nodiscard]] bool has_ended() const;
  // A process that was named, and whose mappings this user may not read.
  [[nodiscard]] std::optional<uint32_t> hidden_process() const;
  // Never more than the truth; zero where it is not known.
  [[nodiscard]] CpuTime cpu_time() const;
};

// Throws Error for a task, CPU or cgroup that does not exist.
Scope resolve_scope(const Target& target, uint32_t command_pid,
                    const pmu::Capabilities& capabilities);

// Takes in the processes that those of a -p scope have already started.
void add_descendants(Scope& scope, Diagnostics& diagnostics);

}  // namespace amdmem::record
