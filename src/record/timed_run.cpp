#include "amdmem/record/timed_run.h"

#include <sched.h>
#include <sys/resource.h>

#include "record/capture.h"
#include "record/tasks/workload.h"

namespace amdmem::record {
namespace {

using End = TimedRun::End;

constexpr uint64_t kShortestPoll = 1'000'000, kLongestPoll = 50'000'000;

double cpu_seconds_of_children() {
  rusage usage{};
  ::getrusage(RUSAGE_CHILDREN, &usage);
  return double(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         double(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

std::vector<uint32_t> family_of(uint32_t pid) {
  std::vector<uint32_t> pids = descendants_of({pid});
  pids.push_back(pid);
  return pids;
}

// Keeps a command on one CPU, from when it first runs on two. A command that was pinned from the
// start would count one CPU and start fewer threads, or pin them elsewhere itself.
class Pinning {
 public:
  explicit Pinning(uint32_t command) : command_(command) {
    CPU_ZERO(&cpu_);
    CPU_SET(std::max(::sched_getcpu(), 0), &cpu_);
  }

  void apply() {
    std::vector<uint32_t> tids;
    for (const uint32_t pid : family_of(command_)) {
      const std::vector<uint32_t> own = threads_of(pid);
      tids.insert(tids.end(), own.begin(), own.end());
    }
    has_begun_ = has_begun_ || std::count_if(tids.begin(), tids.end(), wants_a_cpu) > 1;
    if (!has_begun_) return;
    for (const uint32_t tid : tids)
      ::sched_setaffinity(static_cast<pid_t>(tid), sizeof cpu_, &cpu_);
  }

 private:
  uint32_t command_;
  cpu_set_t cpu_;
  bool has_begun_ = false;
};

void kill_family(pid_t command) {
  for (const uint32_t pid : family_of(command)) ::kill(static_cast<pid_t>(pid), SIGKILL);
  ::kill(-command, SIGKILL);
}

End follow_to_end(const TimedRunOptions& options, const Workload& command, Capture& capture,
                  uint64_t start) {
  Pinning pinning(command.pid());
  for (uint64_t elapsed = 0; !command.has_ended(); elapsed = monotonic_time() - start) {
    if (SignalWatch::stop_requested()) return End::kInterrupted;
    if (options.limit_seconds && double(elapsed) > *options.limit_seconds * 1e9)
      return End::kOutOfTime;
    if (options.on_one_cpu) pinning.apply();
    capture.run_round();
    // So the pinning is late by a fiftieth of the run at most.
    if (!command.has_ended()) pause_for(std::clamp(elapsed / 50, kShortestPoll, kLongestPoll));
  }
  return SignalWatch::stop_requested() ? End::kInterrupted : End::kSucceeded;
}

}  // namespace

TimedRun run_timed(const TimedRunOptions& options) {
  if (proc_is_foreign()) {
    throw Error(std::string(kForeignProc) + ", so the command's threads cannot be found",
                kForeignProcRemedy);
  }
  const pmu::Capabilities capabilities = pmu::read_capabilities();
  const RecordOptions recording{.target = {.command = options.command},
                                .request = {.only_ticks = true},
                                .output = {.path = options.path, .caches_binaries = false},
                                .confirms = false};
  Diagnostics silent;
  const double cpu_before = cpu_seconds_of_children();
  Workload command(options.command, {.is_aside = true, .input_offset = options.input_offset});
  const SignalWatch signals(0, false);
  Capture capture(recording, resolve_scope(recording.target, command.pid(), capabilities),
                  capabilities, nullptr, silent);
  capture.prepare();
  const uint64_t start = monotonic_time();
  TimedRun run;
  try {
    command.start();
    capture.begin();
    run.end = follow_to_end(options, command, capture, start);
  } catch (const std::exception&) {
    kill_family(command.pid());
    throw;
  }
  run.wall_seconds = double(monotonic_time() - start) / 1e9;
  if (run.end != End::kSucceeded) kill_family(command.pid());
  capture.finish();
  if (command.wait().status != 0 && run.end == End::kSucceeded) run.end = End::kFailed;
  run.cpu_seconds = cpu_seconds_of_children() - cpu_before;
  return run;
}

}  // namespace amdmem::record
