#pragma once

#include <deque>
#include <optional>
#include <random>
#include <string>

#include "record/kernel/event_set.h"
#include "record/pacing/schedule.h"

namespace amdmem::record {

// Keeps the timer to its budget by running it only in short windows. A lower rate would not reach
// the events that threads have inherited, and would leave rivals' samples too far apart to meet.
class Pacer {
 public:
  // Measures what a tick costs.
  explicit Pacer(const EventSet& timer);

  // Call before samples are taken from the rings, so that ticks_at() knows their time.
  void catch_up();
  // Call after that, with the ticks that all samples so far stand for, and the number of tasks
  // that have the event.
  void note_progress(uint64_t ticks, size_t tasks);

  // When flip() is due. Nothing while the timer is left on.
  [[nodiscard]] std::optional<uint64_t> next_flip() const { return next_flip_; }
  // Begins or ends a window.
  void flip();
  [[nodiscard]] bool is_on() const { return is_on_; }
  [[nodiscard]] bool has_paused() const { return first_pause_ != 0; }

  // How many ticks a sample of that time stands for.
  [[nodiscard]] uint32_t ticks_at(uint64_t time) const;
  // No earlier sample will be asked about.
  void forget_before(uint64_t time);

  // For the line that ends a recording; empty if the timer kept to its budget without a pause.
  [[nodiscard]] std::string summary() const;
  // Empty unless a pause lasted far longer than planned.
  [[nodiscard]] std::string warning() const;

 private:
  struct Stretch {
    uint64_t start;
    uint32_t ticks;
  };

  [[nodiscard]] uint64_t period() const { return 1'000'000'000 / timer_.attr().sample_freq; }
  void switch_timer(bool on);
  void plan();

  const EventSet& timer_;
  double cost_;  // see Schedule
  Schedule schedule_;
  uint64_t ticks_ = 0, noted_at_ = 0, busy_ = 0;
  size_t tasks_ = 1;
  double switch_time_ = 500;  // nanoseconds for each task and CPU; a guess until it is measured

  bool is_on_ = true;
  std::optional<uint64_t> next_flip_;
  uint64_t window_ = 0, stride_ = 1;  // of the latest plan
  uint64_t lateness_ = 0, weighed_until_ = 0;
  uint64_t covered_until_ = 0;  // the stretches so far stand for the time up to this
  std::deque<Stretch> stretches_;
  std::minstd_rand chance_;

  uint64_t first_pause_ = 0, time_on_ = 0, time_covered_ = 0, time_missed_ = 0;
};

}  // namespace amdmem::record
