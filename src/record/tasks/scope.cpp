#include "record/tasks/scope.h"

#include <fmt/format.h>

#include "amdmem/base/text.h"

namespace amdmem::record {
namespace {

using Kind = Scope::Kind;

std::vector<uint32_t> without_repeats(std::vector<uint32_t> ids) {
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

void append(std::vector<uint32_t>& to, const std::vector<uint32_t>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

std::vector<uint32_t> chosen_cpus(const Target& target, const std::vector<uint32_t>& online) {
  if (target.cpus.empty()) return online;
  std::vector<uint32_t> usable;
  std::set_intersection(target.cpus.begin(), target.cpus.end(), online.begin(), online.end(),
                        std::back_inserter(usable));
  if (usable.empty()) {
    throw Error(fmt::format("CPU {} is not online", format_ranges(target.cpus)),
                "choose among CPUs " + format_ranges(online));
  }
  return usable;
}

}  // namespace

std::vector<uint32_t> Scope::processes() const {
  if (kind == Kind::kEverything) return all_processes();
  std::vector<uint32_t> pids;
  for (const std::string& directory : cgroups) append(pids, cgroup_processes(directory));
  for (const uint32_t id : ids) pids.push_back(process_of(id).value_or(id));
  return without_repeats(std::move(pids));
}

std::vector<uint32_t> Scope::threads() const {
  if (kind != Kind::kProcesses) return ids;
  std::vector<uint32_t> tids;
  for (const uint32_t pid : ids) append(tids, threads_of(pid));
  return tids;
}

bool Scope::has_ended() const {
  return is_per_task() && std::none_of(ids.begin(), ids.end(), [&](uint32_t id) {
           return is_running(id, kind != Kind::kThreads);
         });
}

std::optional<uint32_t> Scope::hidden_process() const {
  if (kind != Kind::kProcesses && kind != Kind::kThreads) return std::nullopt;
  const auto hidden = std::find_if(ids.begin(), ids.end(), hides_its_mappings);
  return hidden != ids.end() ? std::optional(*hidden) : std::nullopt;
}

CpuTime Scope::cpu_time() const {
  CpuTime total;
  if (kind == Kind::kEverything) {
    auto times = cpu_times();
    for (const uint32_t cpu : cpus) {
      total.user += times[cpu].user;
      total.kernel += times[cpu].kernel;
    }
  }
  for (const uint32_t id : ids) {
    const CpuTime time = cpu_time_of_task(id, kind != Kind::kThreads, kind == Kind::kCommand);
    total.user += time.user;
    total.kernel += time.kernel;
  }
  return total;
}

Scope resolve_scope(const Target& target, uint32_t command_pid,
                    const pmu::Capabilities& capabilities) {
  Scope scope{.cpus = chosen_cpus(target, capabilities.online_cpus)};
  if (target.is_only_command()) {
    scope.kind = Kind::kCommand;
    scope.ids = {command_pid};
  } else if (proc_is_foreign()) {
    throw Error(fmt::format("{}, so tasks that already run cannot be looked up", kForeignProc),
                kForeignProcRemedy);
  } else if (!target.pids.empty() || !target.tids.empty()) {
    const bool processes = !target.pids.empty();
    scope.kind = processes ? Kind::kProcesses : Kind::kThreads;
    for (const uint32_t id : processes ? target.pids : target.tids) {
      const auto pid = process_of(id);
      if (!pid) {
        throw Error(fmt::format("there is no {} {}", processes ? "process" : "thread", id),
                    "check the id with ps -eL; inside a container, ids are the container's own");
      }
      scope.ids.push_back(processes ? *pid : id);
    }
    scope.ids = without_repeats(std::move(scope.ids));
  } else if (!target.cgroups.empty()) {
    scope.kind = Kind::kCgroups;
    for (const std::string& name : target.cgroups) scope.cgroups.push_back(cgroup_directory(name));
  }
  return scope;
}

void add_descendants(Scope& scope, Diagnostics& diagnostics) {
  if (scope.kind != Kind::kProcesses) return;
  const size_t named = scope.ids.size();
  std::vector<uint32_t> hidden;
  for (const uint32_t pid : descendants_of(scope.ids)) {
    (hides_its_mappings(pid) ? hidden : scope.ids).push_back(pid);
  }
  if (scope.ids.size() > named) {
    diagnostics.note(fmt::format("also recording {} that already ran; -t names threads alone",
                                 counted(scope.ids.size() - named, "descendant")));
  }
  if (!hidden.empty()) {
    diagnostics.warn(
        fmt::format("leaving out child process {}, which this user may not trace; run as root",
                    format_ranges(without_repeats(hidden))));
  }
  scope.ids = without_repeats(std::move(scope.ids));
}

}  // namespace amdmem::record
