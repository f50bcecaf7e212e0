#include "record/pacing/pacer.h"

#include <fmt/format.h>

#include <utility>

#include "record/pacing/tick_cost.h"
#include "record/tasks/signal_watch.h"

namespace amdmem::record {
namespace {

// Enough ticks for two threads' samples to alternate on a line, and to be worth two wake-ups.
constexpr uint64_t kShortestWindow = 6'000'000;
// Switching the timer visits every thread. Windows grow until it adds only this to their cost.
constexpr double kSwitchingShare = 0.15;
// Fewer windows would misjudge a run's phases, so long ones have to wait for a long run.
constexpr uint64_t kLeastWindows = 16;
constexpr uint64_t kMostLateness = 100'000'000;
// A workload is busy while it has a tenth of one CPU's ticks. Its time in the kernel has none, and
// costs as much.
constexpr uint64_t kBusyDivisor = 10;

}  // namespace

Pacer::Pacer(const EventSet& timer)
    : timer_(timer),
      cost_(double(measure_tick_cost(timer.attr())) / double(period())),
      schedule_(cost_ * (1 + kSwitchingShare)) {}

void Pacer::note_progress(uint64_t ticks, size_t tasks) {
  const uint64_t now = monotonic_time(), elapsed = now - std::exchange(noted_at_, now);
  if (ticks_ > 0) busy_ += std::min(elapsed, (ticks - ticks_) * period() * kBusyDivisor);
  ticks_ = ticks;
  tasks_ = std::max<size_t>(tasks, 1);
  if (next_flip_) return;
  covered_until_ = now;
  plan();
}

// Decides on the next window, while the timer is on.
void Pacer::plan() {
  // Two switches, whose time is both amdmem's and that of the CPUs which it interrupts.
  const double switching = 4 * switch_time_ * double(tasks_);
  window_ = std::max(uint64_t(switching / kSwitchingShare / cost_), kShortestWindow);
  stride_ = std::clamp<uint64_t>(busy_ / kLeastWindows / window_, 1, schedule_.stride_after(busy_));
  if (stride_ == 1) {
    if (std::exchange(next_flip_, std::nullopt)) stretches_.push_back({weighed_until_, 1});
    return;
  }
  switch_timer(false);
  if (first_pause_ == 0) first_pause_ = busy_;
  // Anywhere in the time that it will stand for, so that it keeps step with no rhythm of the
  // workload's.
  next_flip_ =
      covered_until_ + std::uniform_int_distribution<uint64_t>(0, (stride_ - 1) * window_)(chance_);
}

void Pacer::switch_timer(bool on) {
  const uint64_t start = own_cpu_time();
  timer_.set_enabled(is_on_ = on);
  const double each = double(own_cpu_time() - start) / double(tasks_ * timer_.by_cpu().size());
  switch_time_ += (each - switch_time_) / 4;
}

void Pacer::flip() {
  if (is_on_) {
    catch_up();
    return plan();
  }
  weighed_until_ = monotonic_time();
  const uint64_t late = weighed_until_ - std::min(*next_flip_, weighed_until_);
  // After Ctrl-Z, say, nothing tells whether the workload ran meanwhile.
  lateness_ = std::min(late, kMostLateness);
  covered_until_ += late - lateness_;
  time_missed_ += late - lateness_;
  next_flip_ = weighed_until_ + window_;
  switch_timer(true);
}

// A window that came late stands for that time too, and its overrun only for itself.
void Pacer::catch_up() {
  if (!is_on_ || !next_flip_) return;
  const uint64_t now = monotonic_time(), start = std::exchange(weighed_until_, now);
  const uint64_t length = std::max<uint64_t>(now - start, 1);
  const uint64_t planned = std::clamp(*next_flip_, start, now) - start;
  // A sliver of a window must not get all of that. What is left makes the next one late.
  const uint64_t late = length >= kShortestWindow ? std::exchange(lateness_, 0) : 0;
  const uint64_t due = length + (stride_ - 1) * planned + late;
  const auto ticks = static_cast<uint32_t>((due + length / 2) / length);
  stretches_.push_back({start, ticks});
  covered_until_ += ticks * length;
  time_on_ += length;
  time_covered_ += ticks * length;
}

uint32_t Pacer::ticks_at(uint64_t time) const {
  const auto next = std::partition_point(stretches_.begin(), stretches_.end(),
                                         [&](const Stretch& one) { return one.start <= time; });
  return next == stretches_.begin() ? 1 : std::prev(next)->ticks;
}

void Pacer::forget_before(uint64_t time) {
  while (stretches_.size() > 1 && stretches_[1].start <= time) stretches_.pop_front();
}

std::string Pacer::warning() const {
  if (time_missed_ < kMostLateness) return "";
  return fmt::format(
      "amdmem was kept from running for {:.1f} s while the timer was paused, so whatever ran then "
      "is missing; with -F, the timer does not pause",
      double(time_missed_) / 1e9);
}

std::string Pacer::summary() const {
  const std::string cost = fmt::format("the timer costs {:.0f}% here", 100 * cost_);
  if (time_covered_ > 0) {
    return fmt::format("{}, so after {:.1f} s it ran {:.0f}% of the time", cost,
                       double(first_pause_) / 1e9, 100 * double(time_on_) / double(time_covered_));
  }
  const bool wanted_a_pause =
      !has_paused() && double(busy_) >= Schedule::kLongRun && schedule_.stride_after(busy_) > 1;
  return wanted_a_pause ? cost + ", and had too many threads to pause; a lower -F costs less" : "";
}

}  // namespace amdmem::record
