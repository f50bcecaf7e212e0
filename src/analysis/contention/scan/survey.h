#pragma once

#include <absl/container/flat_hash_map.h>

#include "analysis/contention/scan/touches.h"

namespace amdmem::analysis {

class Watched;

// The first pass: totals, and the few lines that deserve a closer look.
struct Survey {
  // An instruction whose lines were watched at random.
  struct Picked {
    uint64_t rounds = 0, samples = 0;
    uint64_t waiting = 0;  // of the samples, those at the access itself
  };

  bool is_ibs = false;
  uint64_t samples = 0;
  // Of the software source: all, stored or not; those with no address; those in unreadable code.
  uint64_t ticks = 0, hidden_ticks = 0, unreadable_ticks = 0;
  uint64_t store_samples = 0;  // of time_samples()
  uint64_t tick_weights = 0;   // over all ticks, how many the sample of each stood for
  uint64_t busiest_thread_samples = 0;
  uint64_t samples_at_once = 0;  // near another thread's, on another CPU
  uint32_t lowest_cpu = perfdata::kNone, highest_cpu = 0;
  AccessCounts totals;
  absl::flat_hash_map<uint64_t, Picked> picked;  // by address
  absl::flat_hash_map<uint32_t, uint64_t> time_samples_by_thread;
  std::vector<LineId> candidates;

  // What a share of the recording is a share of.
  [[nodiscard]] uint64_t time_samples() const { return ticks > 0 ? ticks : samples; }
  // As many samples, evenly spread, would tell as much.
  [[nodiscard]] uint64_t telling_samples() const {
    return ticks > 0 ? uint64_t(double(ticks) / double(tick_weights) * double(ticks)) : samples;
  }
  [[nodiscard]] double samples_of(uint32_t tid) const {
    const auto known = time_samples_by_thread.find(tid);
    return known != time_samples_by_thread.end() ? double(known->second) : 0;
  }
};

Survey survey_lines(const LineScan& scan, const Watched& watched);

}  // namespace amdmem::analysis
