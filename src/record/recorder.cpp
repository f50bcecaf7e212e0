#include "amdmem/record/recorder.h"

#include <fmt/format.h>
#include <unistd.h>

#include "record/capture.h"
#include "record/tasks/signal_watch.h"
#include "record/tasks/workload.h"

namespace amdmem::record {
namespace {

constexpr uint64_t kFirstDrainNanoseconds = 15'000'000, kDrainNanoseconds = 50'000'000,
                   kNever = UINT64_MAX;

uint64_t after(uint64_t start, uint64_t span) { return span == 0 ? kNever : start + span; }

// Returns why it stopped, or nothing if the target ended.
const char* run_until_stopped(const RecordOptions& options, Capture& capture,
                              const Workload* command, uint64_t start) {
  const Switching& switching = options.output.switching;
  uint64_t delay_end = after(start, options.delay_nanoseconds);
  const uint64_t end = after(start + options.delay_nanoseconds, options.duration_nanoseconds);
  uint64_t next_switch = after(start, switching.nanoseconds);
  const bool attached = capture.scope().kind != Scope::Kind::kCommand;
  while (true) {
    if ((command != nullptr && command->has_ended()) || (attached && capture.target_has_ended())) {
      return nullptr;
    }
    const uint64_t now = monotonic_time();
    if (SignalWatch::stop_requested()) return "a signal";
    if (now >= end) return "--duration";
    if (capture.is_full()) return "--max-size";
    if (now >= delay_end) {
      capture.end_delay();
      delay_end = kNever;
    }
    if (SignalWatch::take_switch_request() || now >= next_switch ||
        (switching.bytes != 0 && capture.new_bytes() >= switching.bytes)) {
      capture.switch_file();
      next_switch = after(now, switching.nanoseconds);
    }
    // Frequent drains at first, so that even a brief run has samples in time to aim breakpoints by.
    const uint64_t pause = std::clamp((now - start) / 8, kFirstDrainNanoseconds, kDrainNanoseconds);
    capture.idle_until(std::min({end, delay_end, next_switch, now + pause}));
    capture.drain();
  }
}

Scope scope_to_record(const Target& target, pid_t command, const pmu::Capabilities& capabilities,
                      Diagnostics& diagnostics) {
  Scope scope = resolve_scope(target, command, capabilities);
  add_descendants(scope, diagnostics);
  return scope;
}

uint64_t interrupts_per_cpu(const perf_event_attr& attr, const pmu::Capabilities& capabilities) {
  if (attr.freq) return attr.sample_freq;
  // An op or a taken branch is reckoned as a cycle.
  const uint64_t units =
      attr.type == PERF_TYPE_SOFTWARE ? 1'000'000'000 : capabilities.cpu.megahertz * 1'000'000ULL;
  return std::min<uint64_t>(units / attr.sample_period, capabilities.max_sample_rate);
}

}  // namespace

Ending record(const RecordOptions& options, Diagnostics& diagnostics) {
  const pmu::Capabilities capabilities = pmu::read_capabilities();
  std::optional<HeapLog> heap;
  Workload::Setup setup{.stdout_to_stderr = options.output.path == "-"};
  if (options.heap) setup.environment = heap.emplace().environment();

  // Declared first, so that signals are still passed on while a failed recording waits.
  std::optional<SignalWatch> signals;
  std::optional<Workload> command;
  if (!options.target.command.empty()) command.emplace(options.target.command, setup);
  const pid_t pid = command ? command->pid() : 0;
  signals.emplace(pid, options.output.switching.on_signal);

  std::optional<Capture> capture;
  capture.emplace(options, scope_to_record(options.target, pid, capabilities, diagnostics),
                  capabilities, heap ? &*heap : nullptr, diagnostics);
  capture->prepare();
  const uint64_t start = monotonic_time();
  if (command) command->start();
  const auto command_runs = [&] { return command && !command->has_ended(); };
  try {
    capture->begin();
    const char* cause = run_until_stopped(options, *capture, command ? &*command : nullptr, start);
    capture->finish();
    if (cause != nullptr && (command_runs() || capture->is_full())) {
      diagnostics.note(fmt::format("{} stopped the recording{}", cause,
                                   command_runs() ? "; waiting for the command to end" : ""));
    }
  } catch (const std::exception& error) {
    if (heap) heap->close();
    // A reader that has seen enough, such as head, just ends the recording.
    if (options.output.path != "-" || !SignalWatch::reader_left()) {
      if (command_runs()) {
        diagnostics.warn(fmt::format("{}; waiting for the command to end", error.what()));
      }
      throw;
    }
  }
  capture.reset();
  return command ? command->wait() : Ending{};
}

DryRun dry_run(const RecordOptions& options, Diagnostics& diagnostics) {
  const pmu::Capabilities capabilities = pmu::read_capabilities();
  // amdmem stands in for the command.
  const Scope scope = scope_to_record(options.target, ::getpid(), capabilities, diagnostics);
  const OpenedEvents opened = open_events(options, scope, capabilities, diagnostics);
  DryRun run{.cpu_count = scope.cpus.size()};
  if (const Source* source = opened.source.get()) {
    run.source = source->traits().kind;
    run.rung = source->rung();
    run.filtering = source->filtering();
    run.blind_spots = source->blind_spots();
  }
  for (const OpenedEvent& event : opened.events) {
    run.events.push_back(event.plan);
    run.events.back().kernel = event.set.attr();
    if (event.job == OpenedEvent::Job::kTracker) continue;
    run.interrupts_per_second += run.cpu_count * interrupts_per_cpu(event.set.attr(), capabilities);
  }
  return run;
}

}  // namespace amdmem::record
