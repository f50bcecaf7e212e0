#include "record/capture.h"

#include <fmt/core.h>
#include <unistd.h>

#include "amdmem/base/text.h"
#include "amdmem/perfdata/short_rate.h"
#include "record/output/machine_features.h"
#include "record/tasks/signal_watch.h"

namespace amdmem::record {
namespace {

using Job = OpenedEvent::Job;
using perfdata::Event;
using perfdata::EventRole;

constexpr uint64_t kRoundsPerRefresh = 20;
constexpr int kMaxFinalRounds = 1000;

uint64_t ring_pages(const RecordOptions& options) {
  // The smaller is what an ordinary user may lock; copied stacks need more.
  const uint64_t bytes = options.request.call_graph == pmu::CallGraph::kDwarf ? 4 << 20 : 512 << 10;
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

std::vector<Event> stored_events(const OpenedEvents& opened, bool with_heap_log) {
  std::vector<Event> events;
  for (const OpenedEvent& event : opened.events) {
    if (event.job == Job::kTracker) continue;
    events.push_back({.attr = event.plan.stored, .name = event.plan.name});
    events.back().attr.inherit = event.set.attr().inherit;
    if (events.back().role() == EventRole::kSoftware) {
      events.push_back(event_like(events.back(), "cpu-clock-nearby:u", EventRole::kNearby));
    }
  }
  if (with_heap_log) {
    Event log{.attr = pmu::plan_tracker({})};
    log.attr.sample_type |= PERF_SAMPLE_RAW;
    events.push_back(event_like(log, "heap-log", EventRole::kHeapLog));
  }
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
  features.command_line = options.command_line;
  return features;
}

std::unique_ptr<Source> make_source(const OpenedEvents& opened, const pmu::CpuModel& cpu,
                                    [[maybe_unused]] const ProcessTable& processes) {
#if AMDMEM_HAS_X86
  if (opened.source == SourceKind::kSoftware)
    return make_software_source(opened.request, processes);
#endif
  return opened.source == SourceKind::kIbs ? make_ibs_source(opened.request, cpu) : nullptr;
}

}  // namespace

Capture::Capture(const RecordOptions& options, Scope scope, const pmu::Capabilities& capabilities,
                 HeapLog* heap, Diagnostics& diagnostics)
    : options_(options),
      scope_(std::move(scope)),
      watches_all_cpus_(scope_.cpus == capabilities.online_cpus),
      heap_(heap),
      diagnostics_(diagnostics),
      opened_(open_events(options, scope_, capabilities, diagnostics)),
      rings_(sets_of(opened_), ring_pages(options), diagnostics),
      output_(options.output, stored_events(opened_, heap != nullptr),
              features_for(options, capabilities),
              ring_pages(options) * ::sysconf(_SC_PAGESIZE) * scope_.cpus.size()),
      source_(make_source(opened_, capabilities.cpu, processes_)),
      pipeline_(pipeline_inputs(), pipeline_options(), processes_, output_, diagnostics) {
  if (opened_.source == SourceKind::kIbs && !capabilities.cpu.reports_hitm()) {
    diagnostics.note("Zen 3 never reports HITMs, so c2c will go by addresses and times");
  }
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
                      .source = event.job == Job::kMemory ? source_.get() : nullptr,
                      .may_sample_twice = has_ids && event.set.may_sample_twice()});
  }
  return inputs;
}

Pipeline::Options Capture::pipeline_options() {
  return {.tasks = opened_.picks_tasks ? std::optional(TaskFilter(scope_)) : std::nullopt,
          .command_pid = scope_.kind == Scope::Kind::kCommand ? scope_.ids[0] : 0,
          .looks_up_strangers = scope_.kind != Scope::Kind::kCommand,
          .keeps_code = opened_.source == SourceKind::kSoftware,
          .heap = heap_ != nullptr ? &heap_filter_ : nullptr};
}

void Capture::describe_kernel_image() {
  std::vector<perfdata::SideBand> mappings = describe_kernel();
  if (mappings.empty()) {
    diagnostics_.warn(
        "kernel addresses are hidden, so kernel samples will have no names; run as root, or: "
        "sudo sysctl kernel.kptr_restrict=0");
  }
  pipeline_.describe(std::move(mappings));
  const std::string id =
      symbols::build_id_in_notes(bytes_of(read_file("/sys/kernel/notes").value_or("")));
  if (!id.empty()) output_.add_build_id({PERF_RECORD_MISC_KERNEL, -1, id, "[kernel.kallsyms]"});
}

void Capture::prepare() {
  start_time_ = monotonic_time();
  if (scope_.kind == Scope::Kind::kCommand) {
    const std::string name(base_name(options_.target.command[0]).substr(0, 15));
    pipeline_.describe({{0, perfdata::CommRecord{scope_.ids[0], scope_.ids[0], false, name}}});
  }
  if (heap_ != nullptr) heap_->start_draining();
  if (options_.delay_nanoseconds == 0) cpu_time_at_start_ = scope_.cpu_time();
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

void Capture::end_delay() {
  cpu_time_at_start_ = scope_.cpu_time();
  for (const OpenedEvent& event : opened_.events) event.set.set_enabled(true);
}

// False if the rings were empty.
bool Capture::collect() {
  bool found = false;
  for (size_t at = 0; at < rings_.members().size(); ++at) {
    rings_.members()[at].ring->take(records_);
    found = found || !records_.empty();
    pipeline_.take(at, records_);
  }
  if (heap_ != nullptr) heap_filter_.add(heap_->take());
  return found;
}

void Capture::write_heap_log(uint64_t until) {
  heap_filter_.release(until, [&](uint32_t pid, Bytes payload) {
    pipeline_.add_sample(output_.events().size() - 1, {.misc = PERF_RECORD_MISC_USER,
                                                       .pid = pid,
                                                       .tid = pid,
                                                       .cpu = scope_.cpus[0],
                                                       .time = start_time_,
                                                       .period = 1,
                                                       .raw = payload});
  });
}

void Capture::run_round() {
  if (++rounds_ % kRoundsPerRefresh == 0) pipeline_.refresh_tasks();
  const uint64_t previous_round = std::exchange(round_time_, monotonic_time());
  collect();
  pipeline_.end_round();
  // By now, all that happened before the previous round has come through.
  write_heap_log(previous_round);
}

void Capture::switch_file() {
  // The second round releases what the first collects.
  run_round();
  run_round();
  diagnostics_.note("wrote " + output_.switch_file());
}

// Samples a second of CPU time, if that is far below the frequency asked for; else 0.
uint32_t Capture::rate_if_short() const {
  constexpr double kLeastSeconds = 0.5, kLeastExpected = 100;
  const perf_event_attr& attr = opened_.events[0].set.attr();
  const bool drops_at_will = opened_.hardware_latency_filter || opened_.request.l3_miss_only;
  if (!attr.freq || !cpu_time_at_start_ || !source_ || drops_at_will || is_full() ||
      (scope_.is_per_task() && !watches_all_cpus_)) {
    return 0;
  }
  const CpuTime now = scope_.cpu_time();
  const double seconds = (attr.exclude_user ? 0 : now.user - cpu_time_at_start_->user) +
                         (attr.exclude_kernel ? 0 : now.kernel - cpu_time_at_start_->kernel);
  const Counts& counts = pipeline_.counts();
  const auto taken =
      static_cast<double>(counts.kept + counts.nearby + counts.filtered + counts.lost);
  const double expected = seconds * static_cast<double>(attr.sample_freq);
  // What the kernel filters out is never seen, and most ops are neither loads nor stores.
  const bool unseen =
      opened_.source == SourceKind::kIbs && opened_.rung == pmu::Rung::kKernelFilters;
  if (seconds < kLeastSeconds || expected < kLeastExpected ||
      taken >= expected / (unseen ? 20 : 2)) {
    return 0;
  }
  return std::max(static_cast<uint32_t>(taken / seconds), 1U);
}

void Capture::finish() {
  for (const OpenedEvent& event : opened_.events) event.set.set_enabled(false);
  rings_.stop_draining();
  if (heap_ != nullptr) heap_->close();
  for (int round = 0; collect() && round < kMaxFinalRounds; ++round) pipeline_.end_round();
  for (size_t at = 0; at < rings_.members().size(); ++at) {
    pipeline_.settle_lost(at, rings_.lost_in(rings_.members()[at]));
  }
  pipeline_.end_round(true);
  write_heap_log(UINT64_MAX);
  pipeline_.end_round(true);
  const uint32_t short_rate = rate_if_short();
  output_.finish(short_rate);
  report(short_rate);
}

void Capture::report(uint32_t short_rate) const {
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
  if (short_rate != 0) {
    diagnostics_.warn(
        perfdata::short_rate_warning(short_rate, output_.events()[0].attr.sample_freq));
  }
  if (heap_ != nullptr && !heap_->was_used()) {
    diagnostics_.warn("--heap logged nothing: a static or setuid program loads no library");
  }
  std::string details = opened_.filtering();
  if (opened_.source == SourceKind::kSoftware) {
    details += fmt::format("; {} kept only as evidence for c2c, {} had no knowable address",
                           counts.nearby, counts.hidden);
  }
  if (options_.request.branch_filter != 0)
    details += "; " + counted(counts.branches, "branch stack");
  if (options_.output.overwrite) details += "; only the latest are in the file";
  diagnostics_.note(fmt::format("wrote {} ({:.2f} MB): {} kept, {} filtered, {} lost ({})",
                                output_.name(), static_cast<double>(output_.size()) / 1e6,
                                counted(counts.kept + counts.nearby, "sample"), counts.filtered,
                                counts.lost, details));
}

}  // namespace amdmem::record
