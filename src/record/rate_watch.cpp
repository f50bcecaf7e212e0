#include "record/rate_watch.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "amdmem/base/text.h"
#include "amdmem/perfdata/short_rate.h"

namespace amdmem::record {
namespace {

// An idle CPU is silent too, so it is looked at less and less often.
constexpr uint64_t kFirstInterval = 250'000'000, kLongestInterval = 4'000'000'000;
// CPU time is accounted in ticks, so less than these seconds proves nothing.
constexpr double kLeastSilence = 0.15, kLeastForARate = 0.5;
constexpr double kLeastExpected = 30;

// A period of cycles or ops is reckoned at a slow 1 GHz.
double samples_per_second(const perf_event_attr& attr) {
  return attr.freq ? static_cast<double>(attr.sample_freq)
                   : 1e9 / static_cast<double>(attr.sample_period);
}

double in_sampled_modes(const perf_event_attr& attr, const CpuTime& from, const CpuTime& to) {
  return (attr.exclude_user ? 0 : to.user - from.user) +
         (attr.exclude_kernel ? 0 : to.kernel - from.kernel);
}

}  // namespace

RateWatch::RateWatch(const Scope& scope, const OpenedEvents& opened, bool scope_is_watched)
    : scope_(scope),
      event_(opened.events[0].set),
      share_delivered_(opened.source ? opened.source->share_delivered() : 0),
      scope_is_watched_(scope_is_watched),
      watches_whole_cpus_(opened.picks_tasks || scope.kind == Scope::Kind::kEverything) {}

void RateWatch::start() { at_start_ = scope_.cpu_time(); }

void RateWatch::note_samples(uint32_t cpu) { silences_.erase(cpu); }

// Never more than the truth: all of the CPU's other busy time may have been the event's.
double RateWatch::sampled_seconds(const Reading& before, const Reading& after) const {
  const double sampled = in_sampled_modes(event_.attr(), before.cpu, after.cpu);
  if (watches_whole_cpus_) return sampled;
  const double other = after.cpu.busy() - before.cpu.busy() - sampled;
  // A task may end just short of a period, and the count of tasks lags.
  const double forfeited = 2 * static_cast<double>(after.new_tasks - before.new_tasks) /
                           samples_per_second(event_.attr());
  return after.event_seconds - before.event_seconds - other - forfeited;
}

void RateWatch::check(uint64_t now, const Counts& counts) {
  if (!at_start_ || share_delivered_ < 1) return;
  std::map<uint32_t, CpuTime> times;
  for (const EventSet::OnCpu& on_cpu : event_.by_cpu()) {
    const auto cpu = static_cast<uint32_t>(on_cpu.cpu);
    Silence& silence = silences_[cpu];
    if (silence.next_check == 0) silence = {now + kFirstInterval / 2, kFirstInterval};
    if (now < silence.next_check) continue;
    if (times.empty()) times = cpu_times();
    const Reading reading{times[cpu], static_cast<double>(event_.totals(on_cpu).running) / 1e9,
                          counts.new_tasks};
    const double seconds = silence.before ? sampled_seconds(*silence.before, reading) : 0;
    const auto place = std::lower_bound(stalled_cpus_.begin(), stalled_cpus_.end(), cpu);
    if (seconds >= kLeastSilence && seconds * samples_per_second(event_.attr()) >= kLeastExpected &&
        (place == stalled_cpus_.end() || *place != cpu)) {
      stalled_cpus_.insert(place, cpu);
    }
    silence = {now + silence.interval, std::min(silence.interval * 2, kLongestInterval), reading};
  }
}

uint32_t RateWatch::rate_if_short(const Counts& counts) const {
  const perf_event_attr& attr = event_.attr();
  if (!attr.freq || !at_start_ || !scope_is_watched_) return 0;
  const double seconds = in_sampled_modes(attr, *at_start_, scope_.cpu_time());
  const auto taken = static_cast<double>(counts.ticks + counts.lost);
  const double expected = seconds * samples_per_second(attr);
  // In a short recording, only next to nothing is surely too little.
  const double least = expected * share_delivered_ / (seconds < kLeastForARate ? 10 : 2);
  if (seconds < kLeastSilence || expected * share_delivered_ < kLeastExpected || taken >= least) {
    return 0;
  }
  return std::max(static_cast<uint32_t>(taken / seconds), 1U);
}

bool RateWatch::was_silent(const Counts& counts) const {
  if (!at_start_ || !scope_is_watched_ || counts.detached != 0) return false;
  const double seconds = in_sampled_modes(event_.attr(), *at_start_, scope_.cpu_time());
  return counts.kept + counts.filtered + counts.lost == 0 && seconds >= kLeastSilence &&
         seconds * samples_per_second(event_.attr()) * share_delivered_ >= kLeastExpected;
}

std::string RateWatch::cause_of_short_rate(const Counts& counts) const {
  if (counts.detached != 0 || counts.throttles != 0 || !stalled_cpus_.empty()) return "";
  // Each new task begins a whole period.
  const double seconds = scope_.cpu_time().busy() - at_start_->busy();
  const double life = seconds / static_cast<double>(counts.new_tasks + 1);
  if (!watches_whole_cpus_ && life > 0 && life * samples_per_second(event_.attr()) < 2) {
    return fmt::format(
        "; threads ran for about {:.0f} microseconds each, and one that ends within a period is "
        "never sampled: raise the rate (-F {:.0f}), or sample whole CPUs (-a)",
        life * 1e6, std::ceil(4 / life / 1000) * 1000);
  }
  return "; look for another profiler, or for a hypervisor that delays interrupts";
}

std::vector<std::string> RateWatch::warnings(const Counts& counts, uint32_t short_rate) const {
  std::vector<std::string> found;
  if (!stalled_cpus_.empty()) {
    found.push_back(
        fmt::format("samples stopped on CPU {} while it was busy, so what ran there is missing; "
                    "record again, and look for another profiler, or in dmesg",
                    format_ranges(stalled_cpus_)));
  }
  if (short_rate != 0) {
    found.push_back(perfdata::short_rate_warning(short_rate, event_.attr().sample_freq) +
                    cause_of_short_rate(counts));
  }
  return found;
}

}  // namespace amdmem::record
