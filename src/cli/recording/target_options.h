#pragma once

#include "amdmem/cli/command.h"
#include "amdmem/record/target.h"

// What record and stat have in common.
namespace amdmem::cli {

struct TargetOptions {
  Arguments* owner;
  char tid_letter = 0;

  Text pid{owner,
           {"pid", 'p', "PIDS", "attach to these processes, with their threads and new children",
            Completion::kPid}};
  Text tid{owner, {"tid", tid_letter, "TIDS", "attach to these threads alone", Completion::kPid}};
  Flag all_cpus{owner, {"all-cpus", 'a', "", "watch everything, on all CPUs"}};
  Text cpu{
      owner,
      {"cpu", 'C', "LIST", "watch everything on these CPUs, such as 0-3,8; or limit -p to them"}};
  Text cgroup{owner, {"cgroup", 'G', "NAMES", "watch these cgroups, and those within them"}};
};

record::Target target_from(const TargetOptions& options, const std::vector<std::string>& command);

// 0 if the option was not given. `unit` is in nanoseconds.
uint64_t nanoseconds_from(const Decimal& time, double unit);

// Ends as the workload ended: returns its status, or dies of its signal.
int pass_on(const record::Ending& ending);

}  // namespace amdmem::cli
