#include "recording/target_options.h"

#include <sys/prctl.h>

#include <csignal>

#include "amdmem/base/error.h"
#include "amdmem/base/text.h"

namespace amdmem::cli {
namespace {

std::vector<uint32_t> ids_from(const Text& given) {
  std::vector<uint32_t> ids;
  const auto bad = [&](const std::string& word) {
    return UsageError(fmt::format("--{} needs ids, not '{}'", given.option.name, word),
                      "give numbers, separated by commas; pgrep -d, NAME prints such a list");
  };
  for (const std::string& word : given.list()) {
    const auto id = parse_unsigned(word);
    if (!id || *id == 0 || *id > INT32_MAX) throw bad(word);
    ids.push_back(*id);
  }
  if (ids.empty() && given.given()) throw bad("");
  return ids;
}

}  // namespace

record::Target target_from(const TargetOptions& options, const std::vector<std::string>& command) {
  record::Target target{.command = command,
                        .pids = ids_from(options.pid),
                        .tids = ids_from(options.tid),
                        .cgroups = options.cgroup.list(),
                        .all_cpus = options.all_cpus};
  if (const auto& text = options.cpu) {
    target.cpus = parse_cpu_list(*text).value_or(target.cpus);
    if (target.cpus.empty()) {
      throw UsageError(fmt::format("'{}' is no list of CPUs", *text), "write it like 0-3,8");
    }
  }
  const bool whole_cpus = target.all_cpus || !target.cgroups.empty();
  if (!target.pids.empty() + !target.tids.empty() + whole_cpus > 1) {
    throw UsageError("-p and --tid cannot be combined with each other, -a or -G", "give only one");
  }
  return target;
}

uint64_t nanoseconds_from(const Decimal& time, double unit) {
  constexpr double kCentury = 3e18;
  return static_cast<uint64_t>(std::min(time.value_or(0) * unit, kCentury));
}

int pass_on(const record::Ending& ending) {
  if (ending.signal != 0) {
    ::prctl(PR_SET_DUMPABLE, 0);  // a core file of amdmem's would replace the workload's
    std::signal(ending.signal, SIG_DFL);
    std::raise(ending.signal);
  }
  return ending.status;
}

}  // namespace amdmem::cli
