#include "record/capture.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <tuple>

#include "amdmem/base/text.h"
#include "record/output/machine_features.h"
#include "record/tasks/signal_watch.h"
#include "record/tasks/workload.h"

namespace amdmem::record {
namespace {

using Job = OpenedEvent::Job;
using perfdata::Event;
using perfdata::EventRole;

constexpr uint64_t kDrainsPerRefresh = 20;
constexpr int kMaxFinalDrains = 1000;

uint64_t ring_pages(const RecordOptions& options) {
  // The smaller is what an ordinary user may lock; copied stacks need more.
  uint64_t bytes = options.request.call_graph == pmu::CallGraph::kDwarf ? 4 << 20 : 512 << 10;
  // Breakpoints have rings too. Without an allowance of their own, they get half of that.
  rlimit lockable{};
  ::getrlimit(RLIMIT_MEMLOCK, &lockable);
  if (options.confirms && ::geteuid() != 0 && lockable.rlim_cur < (1 << 20)) bytes = 256 << 10;
  return options.ring_pages != 0 ? options.ring_pages : bytes / ::sysconf(_SC_PAGESIZE);
}

std::vector<const EventSet*> sets_of(const OpenedEvents& opened) {
  std::vector<const EventSet*> sets;
  for (const OpenedEvent& event : opened.events) sets.push_back(&event.set);
  return sets;
}

Event event_like(Event event, std::string name, EventRole role) {
  event.name = std::move(name);
  event.attr.sig_data = perfdata::event_tag(role);
  return event;
}

// Breakpoints see user code only, and need samples of it, and a list of threads, to go by.
bool wants_watcher(const RecordOptions& options, const OpenedEvents& opened) {
  return options.confirms && opened.source && options.request.modes != pmu::Modes::kKernel &&
         !proc_is_foreign();
}

// Runs that only time a command name nothing.
bool wants_jit_log(const RecordOptions& options, const OpenedEvents& opened) {
  return opened.source && options.request.modes != pmu::Modes::kKernel &&
         !options.request.only_ticks;
}

std::vector<Event> stored_events(const OpenedEvents& opened, bool with_heap_log,
                                 bool with_watch_log, bool with_jit_log) {
  std::vector<Event> events;
  for (const OpenedEvent& event : opened.events) {
    if (event.job == Job::kTracker) continue;
    events.push_back({.attr = event.plan.stored, .name = event.plan.name});
    events.back().attr.inherit = event.set.attr().inherit;
    if (events.back().role() == EventRole::kSoftware) {
      events.push_back(event_like(events.back(), "cpu-clock-nearby:u", EventRole::kNearby));
    }
  }
  Event log{.attr = pmu::plan_tracker({})};
  log.attr.sample_type |= PERF_SAMPLE_RAW;
  if (with_heap_log) events.push_back(event_like(log, "heap-log", EventRole::kHeapLog));
  if (with_watch_log) events.push_back(event_like(log, "watch-log", EventRole::kWatchLog));
  if (with_jit_log) events.push_back(event_like(log, "jit-log", EventRole::kJitLog));
  pmu::request_side_band(events[0].attr);
  for (size_t at = 0; at < events.size(); ++at) {
    events[at].ids = {at + 1};
    if (events.size() > 1) events[at].attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
  }
  return events;
}

perfdata::Features features_for(const RecordOptions& options,
                                const pmu::Capabilities& capabilities) {
  perfdata::Features features = read_machine_features(capabilities);
  features.version = options.version;
  if (!options.names_the_host) features.hostname.clear();
  features.command_line = options.command_line;
  return features;
}

}  // namespace

Capture::Capture(const RecordOptions& options, Scope scope, const pmu::Capabilities& capabilities,
                 HeapLog* heap, Diagnostics& diagnostics)
    : options_(options),
      scope_(std::move(scope)),
      kernel_addresses_remedy_(kernel_addresses_remedy(capabilities)),
      heap_(heap),
      diagnostics_(diagnostics),
      opened_(open_events(options, scope_, capabilities, diagnostics)),
      rings_(sets_of(opened_), ring_pages(options), diagnostics, options.ring_pages == 0,
             opened_.events[0].plan.may_pause),
      output_(options.output,
              stored_events(opened_, heap != nullptr, wants_watcher(options, opened_),
                            wants_jit_log(options, opened_)),
              features_for(options, capabilities),
              ring_pages(options) * ::sysconf(_SC_PAGESIZE) * scope_.cpus.size()),
      code_(processes_, diagnostics),
#if AMDMEM_HAS_X86
      watcher_(wants_watcher(options, opened_)
                   ? make_watcher(scope_, processes_, code_,
                                  [this](const auto& entry) { write_watch_log(entry); })
                   : nullptr),
#endif
      jit_(wants_jit_log(options, opened_)
               ? std::make_unique<JitLogger>(
                     processes_,
                     [this](uint32_t pid, const auto& entry) { write_jit_log(pid, entry); })
               : nullptr),
      pacer_(opened_.events[0].plan.may_pause ? std::make_unique<Pacer>(opened_.events[0].set)
                                              : nullptr),
      pipeline_(pipeline_inputs(), pipeline_options(), processes_, code_, output_, diagnostics),
      rate_(scope_, opened_, !scope_.is_per_task() || scope_.cpus == capabilities.online_cpus) {
}

std::vector<Pipeline::Input> Capture::pipeline_inputs() const {
  const auto& stored = output_.events();
  const auto companion = std::find_if(stored.begin(), stored.end(), [](const Event& event) {
    return event.role() == EventRole::kCompanion;
  });
  std::vector<Pipeline::Input> inputs;
  for (const RingSet::Member& member : rings_.members()) {
    const OpenedEvent& event = opened_.events[member.event];
    // Two IBS events take turns at the one counter, so they never sample twice.
    const bool has_ids = (event.set.attr().sample_type & PERF_SAMPLE_ID) != 0;
    inputs.push_back({.attr = event.set.attr(),
                      .cpu = static_cast<uint32_t>(member.on_cpu->cpu),
                      .event = static_cast<uint32_t>(
                          event.job == Job::kBranches ? companion - stored.begin() : 0),
                      .source = event.job == Job::kMemory ? opened_.source.get() : nullptr,
                      .may_sample_twice = has_ids && event.set.may_sample_twice()});
  }
  return inputs;
}

Pipeline::Options Capture::pipeline_options() {
  return {.tasks = opened_.picks_tasks ? std::optional(TaskFilter(scope_)) : std::nullopt,
          .command_pid = scope_.kind == Scope::Kind::kCommand ? scope_.ids[0] : 0,
          .looks_up_strangers = scope_.kind != Scope::Kind::kCommand,
          .follows_tasks = follows_tasks(),
          .heap = heap_ != nullptr ? &heap_filter_ : nullptr,
          .suspects = watcher_ ? &watcher_->suspects : nullptr,
          .traps = watcher_ ? &watcher_->traps : nullptr,
          .busy_threads = watcher_ ? &watcher_->busy_threads : nullptr,
          .pacer = pacer_.get(),
          .jit = jit_.get()};
}

void Capture::describe_kernel_image() {
  std::vector<perfdata::SideBand> mappings = describe_kernel();
  if (mappings.empty()) {
    diagnostics_.warn(
        "kernel addresses are hidden, so kernel samples will have no names; to show them: " +
        kernel_addresses_remedy_);
  }
  pipeline_.describe(std::move(mappings));
  const std::string id =
      symbols::build_id_in_notes(bytes_of(read_file("/sys/kernel/notes").value_or("")));
  if (!id.empty()) output_.add_build_id({PERF_RECORD_MISC_KERNEL, -1, id, "[kernel.kallsyms]"});
}

void Capture::prepare() {
  start_time_ = monotonic_time();
  if (proc_is_foreign()) {
    diagnostics_.warn(fmt::format("{}, so watchpoints are off and some names may be missing; {}",
                                  kForeignProc, kForeignProcRemedy));
  }
  if (scope_.kind == Scope::Kind::kCommand) {
    const std::string name(base_name(options_.target.command[0]).substr(0, 15));
    pipeline_.describe({{0, perfdata::CommRecord{scope_.ids[0], scope_.ids[0], false, name}}});
  }
  if (heap_ != nullptr) heap_->start_draining();
  if (options_.delay_nanoseconds == 0) start_sampling();
  for (const OpenedEvent& event : opened_.events) {
    const bool waits = event.set.attr().enable_on_exec ||
                       (event.job != Job::kTracker && options_.delay_nanoseconds != 0);
    if (!waits) event.set.set_enabled(true);
  }
}

// The events are already on, so nothing can fall between this description and their records.
void Capture::begin() {
  output_.commit();
  const auto& events = output_.events();
  const auto sees_kernel = [](const Event& event) { return !event.attr.exclude_kernel; };
  if (std::any_of(events.begin(), events.end(), sees_kernel)) describe_kernel_image();
  if (options_.request.cgroups) pipeline_.describe(describe_cgroups());
  if (scope_.kind == Scope::Kind::kCommand) return;
  for (const uint32_t pid : scope_.processes()) pipeline_.describe(describe_process(pid));
}

void Capture::start_sampling() {
  rate_.start();
  sampling_start_ = {monotonic_time(), scope_.cpu_time()};
}

void Capture::end_delay() {
  start_sampling();
  for (const OpenedEvent& event : opened_.events) event.set.set_enabled(true);
}

// False if the rings were empty.
bool Capture::collect() {
  if (pacer_) pacer_->catch_up();
  bool found = false;
  for (size_t at = 0; at < rings_.members().size(); ++at) {
    const RingSet::Member& member = rings_.members()[at];
    member.ring->take(records_);
    found = found || !records_.empty();
    if (pipeline_.take(at, records_) && member.event == 0) rate_.note_samples(member.on_cpu->cpu);
  }
  if (heap_ != nullptr) heap_filter_.add(heap_->take());
  return found;
}

void Capture::write_log(EventRole role, uint32_t pid, Bytes payload) {
  const auto& events = output_.events();
  const auto log = std::find_if(events.begin(), events.end(),
                                [&](const Event& event) { return event.role() == role; });
  pipeline_.add_sample(log - events.begin(), {.misc = PERF_RECORD_MISC_USER,
                                              .pid = pid,
                                              .tid = pid,
                                              .cpu = scope_.cpus[0],
                                              .time = start_time_,
                                              .period = 1,
                                              .raw = payload});
}

void Capture::write_heap_log(uint64_t until) {
  heap_filter_.release(
      until, [&](uint32_t pid, Bytes payload) { write_log(EventRole::kHeapLog, pid, payload); });
}

void Capture::write_watch_log(const perfdata::WatchEntry& entry) {
  ByteBuffer raw;
  write_watch_entry(entry, raw);
  write_log(EventRole::kWatchLog, scope_.ids.empty() ? 0 : scope_.ids[0], raw.bytes());
  if (const auto* round = std::get_if<perfdata::WatchRound>(&entry); round != nullptr && jit_)
    jit_->note(*round);
}

void Capture::write_jit_log(uint32_t pid, const perfdata::JitEntry& entry) {
  ByteBuffer raw;
  write_jit_entry(entry, raw);
  write_log(EventRole::kJitLog, pid, raw.bytes());
}

bool Capture::pause_until(uint64_t time) const {
  // The command may have ended while amdmem slept elsewhere, and its signal is spent.
  if (SignalWatch::stop_requested() ||
      (scope_.kind == Scope::Kind::kCommand && child_has_ended(static_cast<pid_t>(scope_.ids[0]))))
    return false;
  if (const uint64_t now = monotonic_time(); now < time) pause_for(time - now);
  return monotonic_time() >= time;
}

void Capture::idle_until(uint64_t time) {
  // Watchpoints speak only for the samples close to them, and would disturb a short window. So they
  // come inside a long one, or just after a short one.
  constexpr uint64_t kRoomToWatch = 20'000'000, kWatchingAfterWindow = 4'000'000;
  const auto next_flip = [&] {
    return pacer_ ? pacer_->next_flip().value_or(UINT64_MAX) : UINT64_MAX;
  };
  bool wants_to_watch = watcher_ != nullptr;
  const auto watch_until = [&](uint64_t end) {
    if (std::exchange(wants_to_watch, false)) watcher_->watch_until(end);
  };
  if ((!pacer_ || pacer_->is_on()) && next_flip() > monotonic_time() + kRoomToWatch)
    watch_until(time);
  // A drain would take a CPU from the workload in the midst of a short window.
  const auto is_due = [&] {
    return next_flip() < time + (pacer_ && pacer_->is_on() ? kRoomToWatch : 0);
  };
  while (is_due()) {
    if (!pause_until(next_flip())) return;
    pacer_->flip();
    if (!pacer_->is_on()) watch_until(monotonic_time() + kWatchingAfterWindow);
    if (!pacer_->is_on() && monotonic_time() >= time) return;
  }
  if (wants_to_watch && pacer_ && !pacer_->is_on()) watcher_->follow_once();
  std::ignore = pause_until(time);
}

void Capture::drain() {
  if (++drains_ % kDrainsPerRefresh == 0) {
    pipeline_.refresh_tasks();
    if (jit_ && options_.output.overwrite) jit_->forget_written();
  }
  if (jit_) jit_->start_batch();
  const uint64_t previous_drain = std::exchange(drain_time_, monotonic_time());
  collect();
  // Between windows, a busy CPU is rightly silent.
  if (!pacer_ || !pacer_->has_paused()) rate_.check(drain_time_, pipeline_.counts());
  pipeline_.end_drain();
  if (pacer_)
    pacer_->note_progress(pipeline_.counts().own_ticks,
                          follows_tasks() ? processes_.thread_count() : 1);
  // By now, all that happened before the previous drain has come through.
  write_heap_log(previous_drain);
}

void Capture::switch_file() {
  // The second drain releases what the first collects.
  drain();
  drain();
  if (options_.output.caches_binaries) pipeline_.cache_jit_maps();
  diagnostics_.note("wrote " + output_.switch_file());
  if (jit_) jit_->forget_written();
  if (options_.output.caches_binaries) pipeline_.cache_binaries();
}

bool Capture::target_has_ended() {
  const auto has_survivors = [&] {
    const std::vector<uint32_t> pids = processes_.pids();
    return std::any_of(pids.begin(), pids.end(),
                       [](uint32_t pid) { return is_running(pid, true); });
  };
  if (!scope_.has_ended()) return false;
  if (scope_.kind != Scope::Kind::kProcesses) return true;
  if (has_survivors()) return false;
  // The last forks may still be in the rings.
  drain();
  drain();
  return !has_survivors();
}

void Capture::finish() {
  for (const OpenedEvent& event : opened_.events) event.set.set_enabled(false);
  const auto [start, cpu_at_start] = sampling_start_;
  const CpuTime cpu = scope_.cpu_time();
  const auto nanoseconds = [](double seconds) { return uint64_t(std::max(seconds, 0.0) * 1e9); };
  const perfdata::RunTimes times{monotonic_time() - start,
                                 nanoseconds(cpu.busy() - cpu_at_start.busy()),
                                 nanoseconds(cpu.kernel - cpu_at_start.kernel)};
  rings_.stop_draining();
  if (heap_ != nullptr) heap_->close();
  for (int done = 0; collect() && done < kMaxFinalDrains; ++done) pipeline_.end_drain();
  for (size_t at = 0; at < rings_.members().size(); ++at) {
    pipeline_.settle_lost(at, rings_.lost_in(rings_.members()[at]));
  }
  pipeline_.end_drain(true);
  write_heap_log(UINT64_MAX);
  // The times are of the whole run, so they are not of a file that holds a part of it.
  if (watcher_ && start != 0 && !options_.output.switching.wanted() && !options_.output.overwrite)
    write_watch_log(times);
  pipeline_.end_drain(true);
  const perfdata::SourceDefect defect =
      opened_.source && !is_full() ? opened_.source->defect(rate_.was_silent(pipeline_.counts()))
                                   : perfdata::SourceDefect::kNone;
  const uint32_t short_rate = is_full() || defect == perfdata::SourceDefect::kNoSamples
                                  ? 0
                                  : rate_.rate_if_short(pipeline_.counts());
  if (options_.output.caches_binaries) pipeline_.cache_jit_maps();
  output_.finish(short_rate, defect);
  if (options_.output.caches_binaries) pipeline_.cache_binaries();
  report(short_rate, defect);
}

void Capture::report(uint32_t short_rate, perfdata::SourceDefect defect) const {
  const Counts& counts = pipeline_.counts();
  if (counts.lost != 0) {
    diagnostics_.warn(fmt::format("{} lost; a larger buffer (-m) or a lower rate avoids that",
                                  counted(counts.lost, "sample")));
  }
  if (counts.throttles != 0) {
    diagnostics_.warn(
        fmt::format("the kernel throttled sampling {}; lower the rate, or raise "
                    "kernel.perf_event_max_sample_rate",
                    counted(counts.throttles, "time")));
  }
  if (defect != perfdata::SourceDefect::kNone) {
    diagnostics_.warn(defect_text(defect));
  } else {
    for (const std::string& warning : rate_.warnings(counts, short_rate))
      diagnostics_.warn(warning);
  }
  if (pacer_ && !pacer_->warning().empty()) diagnostics_.warn(pacer_->warning());
  std::vector<uint32_t> late_cpus = pmu::read_online_cpus();
  std::erase_if(late_cpus, [&](uint32_t cpu) {
    return std::binary_search(scope_.cpus.begin(), scope_.cpus.end(), cpu);
  });
  if (options_.target.cpus.empty() && !late_cpus.empty()) {
    diagnostics_.warn(fmt::format(
        "CPU {} came online during the recording, so what ran there is missing; record again",
        format_ranges(late_cpus)));
  }
  if (counts.guests != 0) {
    diagnostics_.note(fmt::format("left out {} of virtual machines, whose addresses are their own",
                                  counted(counts.guests, "sample")));
  }
  if (heap_ != nullptr) heap_->warn_of_gaps(diagnostics_);
  std::string details = opened_.source ? opened_.source->filtering() : "no memory source";
  if (options_.request.branch_filter != 0)
    details += "; " + counted(counts.branches, "branch stack");
  if (const std::string pacing = pacer_ ? pacer_->summary() : ""; !pacing.empty())
    details += "; " + pacing;
  if (options_.output.overwrite) details += "; only the latest are in the file";
  diagnostics_.note(fmt::format("wrote {} ({:.2f} MB): {} kept, {} filtered, {} lost ({})",
                                output_.name(), static_cast<double>(output_.size()) / 1e6,
                                counted(counts.kept + counts.nearby, "sample"), counts.filtered,
                                counts.lost, details));
}

}  // namespace amdmem::record
