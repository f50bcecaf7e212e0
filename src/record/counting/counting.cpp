#include "amdmem/record/counting.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <numeric>

#include "amdmem/base/text.h"
#include "amdmem/pmu/counters.h"
#include "record/counting/ratios.h"
#include "record/kernel/event_set.h"
#include "record/tasks/signal_watch.h"
#include "record/tasks/workload.h"

namespace amdmem::record {
namespace {

constexpr uint64_t kCheckInterval = 20'000'000;

// One counter, over all runs.
struct Tally {
  pmu::CounterPlan plan;
  std::vector<double> counts;
  double enabled = 0, running = 0;
};

Mean mean_of(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  const double mean =
      values.empty() ? 0 : std::accumulate(values.begin(), values.end(), 0.0) / count;
  if (values.size() < 2 || mean == 0) return {mean};
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, 100 * std::sqrt(squares / (count - 1) / count) / mean};
}

std::optional<EventSet> open_counter(pmu::CounterPlan& plan, const Scope& scope,
                                     const pmu::Capabilities& capabilities) {
  if (!plan.exists) return std::nullopt;
  plan.attr.enable_on_exec = scope.kind == Scope::Kind::kCommand;
  try {
    return EventSet(plan.name, plan.attr, scope, capabilities);
  } catch (const Refusal& refusal) {
    const int code = refusal.code();
    if (code == EACCES && !plan.attr.exclude_hv) {
      plan.attr.exclude_kernel = plan.attr.exclude_hv = 1;
      plan.name += plan.name.ends_with('/') ? "u" : ":u";
      return open_counter(plan, scope, capabilities);
    }
    plan.exists = false;
    if (code == ENOENT || code == EOPNOTSUPP || code == EINVAL || code == ENODEV || code == ENXIO) {
      return std::nullopt;
    }
    throw;
  }
}

void read_counter(const EventSet& set, bool scale, Tally& tally) {
  double count = 0, enabled = 0, running = 0;
  for (const EventSet::OnCpu& on_cpu : set.by_cpu()) {
    for (const FileDescriptor& fd : on_cpu.descriptors) {
      std::array<uint64_t, 3> words{};
      if (::read(fd.get(), words.data(), sizeof words) != sizeof words) continue;
      count += static_cast<double>(words[0]);
      enabled += static_cast<double>(words[1]);
      running += static_cast<double>(words[2]);
    }
  }
  tally.enabled += enabled;
  tally.running += running;
  // A task's counter on one CPU is also "not running" whenever the task is on another.
  const bool is_pinned_to_cpus = set.attr().inherit && set.by_cpu()[0].cpu >= 0;
  if (running > 0)
    tally.counts.push_back(scale && !is_pinned_to_cpus ? count * enabled / running : count);
}

void wait_for_end(const CountOptions& options, const Scope& scope, const Workload* command) {
  const uint64_t end = options.duration_nanoseconds == 0
                           ? UINT64_MAX
                           : monotonic_time() + options.duration_nanoseconds;
  while (!SignalWatch::stop_requested() && !(command != nullptr && command->has_ended()) &&
         !(scope.kind != Scope::Kind::kCommand && scope.has_ended())) {
    const uint64_t now = monotonic_time();
    if (now >= end) return;
    pause_for(std::min(end - now, kCheckInterval));
  }
}

struct Run {
  double seconds = 0;
  Ending ending;
  bool interrupted = false;
};

Run run_once(const CountOptions& options, const pmu::Capabilities& capabilities,
             std::vector<Tally>& tallies) {
  std::optional<SignalWatch> signals;
  std::optional<Workload> command;
  if (!options.target.command.empty()) {
    command.emplace(options.target.command,
                    Workload::Setup{.stdout_to_stderr = options.command_stdout_to_stderr});
  }
  signals.emplace(command ? command->pid() : 0, false);
  const Scope scope = resolve_scope(options.target, command ? command->pid() : 0, capabilities);
  if (scope.kind != Scope::Kind::kCommand) raise_file_limit();
  std::vector<std::optional<EventSet>> sets;
  for (Tally& tally : tallies) sets.push_back(open_counter(tally.plan, scope, capabilities));

  const uint64_t start = monotonic_time();
  for (const auto& set : sets) {
    if (set && !set->attr().enable_on_exec) set->set_enabled(true);
  }
  if (command) command->start();
  wait_for_end(options, scope, command ? &*command : nullptr);
  for (const auto& set : sets) {
    if (set) set->set_enabled(false);
  }
  const double seconds = static_cast<double>(monotonic_time() - start) / 1e9;
  for (size_t at = 0; at < sets.size(); ++at) {
    if (sets[at]) read_counter(*sets[at], options.scale, tallies[at]);
  }
  return {seconds, command ? command->wait() : Ending{}, SignalWatch::stop_requested()};
}

Counter summarise(const Tally& tally, uint64_t runs) {
  using enum Counter::State;
  Counter counter{.name = tally.plan.name,
                  .generic = tally.plan.generic,
                  .only_user = tally.plan.attr.exclude_kernel != 0,
                  .only_kernel = tally.plan.attr.exclude_user != 0,
                  .state = !tally.plan.exists     ? kNotSupported
                           : tally.counts.empty() ? kNotCounted
                                                  : kCounted,
                  .count = mean_of(tally.counts),
                  .running_nanoseconds = tally.running / static_cast<double>(runs)};
  if (counter.is_clock()) counter.count.value /= 1e6;
  if (tally.enabled > 0) counter.running_percent = 100 * tally.running / tally.enabled;
  return counter;
}

std::string subject_of(const Target& target) {
  const auto listed = [](std::vector<uint32_t> ids) {
    std::sort(ids.begin(), ids.end());
    return format_ranges(ids);
  };
  if (target.is_only_command()) return fmt::format("'{}'", join(target.command, " "));
  if (!target.pids.empty()) return fmt::format("process id '{}'", listed(target.pids));
  if (!target.tids.empty()) return fmt::format("thread id '{}'", listed(target.tids));
  if (!target.cgroups.empty()) return fmt::format("cgroup '{}'", join(target.cgroups, ","));
  return target.cpus.empty() ? "'system wide'" : fmt::format("'CPU(s) {}'", listed(target.cpus));
}

// In user mode and in the kernel.
CpuTime time_of_children() {
  rusage usage{};
  ::getrusage(RUSAGE_CHILDREN, &usage);
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  return {seconds(usage.ru_utime), seconds(usage.ru_stime)};
}

}  // namespace

CountResult count(const CountOptions& options, Diagnostics& diagnostics) {
  const pmu::Capabilities capabilities = pmu::read_capabilities();
  std::vector<Tally> tallies;
  for (const pmu::EventSyntax& event : pmu::parse_events(options.events)) {
    tallies.push_back({pmu::plan_counter(event, capabilities.cpu)});
  }
  CountResult result{.subject = subject_of(options.target)};
  const CpuTime before = time_of_children();
  std::vector<double> seconds;
  while (result.runs < options.runs) {
    diagnostics.progress("Running", result.runs++, options.runs);
    const Run run = run_once(options, capabilities, tallies);
    seconds.push_back(run.seconds);
    if (result.ending.status == 0) result.ending = run.ending;
    if (run.interrupted) break;
  }
  diagnostics.progress("Running", options.runs, options.runs);
  result.elapsed_seconds = mean_of(seconds);
  if (options.target.is_only_command()) {
    const CpuTime after = time_of_children();
    result.user_seconds = (after.user - before.user) / static_cast<double>(result.runs);
    result.system_seconds = (after.kernel - before.kernel) / static_cast<double>(result.runs);
  }
  for (const Tally& tally : tallies) result.counters.push_back(summarise(tally, result.runs));
  add_ratios(result);
  return result;
}

}  // namespace amdmem::record
