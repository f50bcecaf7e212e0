#pragma once

#include <map>

#include "record/kernel/opened_events.h"
#include "record/pipeline.h"

namespace amdmem::record {

// Notices when the memory event gives far fewer samples than the CPU time calls for.
class RateWatch {
 public:
  // `scope_is_watched` is false if its tasks may run on CPUs that are not.
  RateWatch(const Scope& scope, const OpenedEvents& opened, bool scope_is_watched);

  // When sampling does.
  void start();
  void note_samples(uint32_t cpu);
  // Looks for busy CPUs that have gone silent. Cheap enough for every drain.
  void check(uint64_t now, const Counts& counts);

  // Samples a second of CPU time, if that is far below the frequency asked for; else 0.
  [[nodiscard]] uint32_t rate_if_short(const Counts& counts) const;
  // Whether nothing at all came, though there was CPU time enough.
  [[nodiscard]] bool was_silent(const Counts& counts) const;
  [[nodiscard]] std::vector<std::string> warnings(const Counts& counts, uint32_t short_rate) const;

 private:
  struct Reading {
    CpuTime cpu;
    double event_seconds = 0;
    uint64_t new_tasks = 0;
  };
  struct Silence {
    uint64_t next_check = 0, interval = 0;
    std::optional<Reading> before;
  };

  [[nodiscard]] double sampled_seconds(const Reading& before, const Reading& after) const;
  [[nodiscard]] std::string cause_of_short_rate(const Counts& counts) const;

  const Scope& scope_;
  const EventSet& event_;
  double share_delivered_;
  bool scope_is_watched_, watches_whole_cpus_;
  std::optional<CpuTime> at_start_;
  std::map<uint32_t, Silence> silences_;  // by CPU
  std::vector<uint32_t> stalled_cpus_;
};

}  // namespace amdmem::record
