#pragma once

#include <absl/container/flat_hash_map.h>

#include "amdmem/analysis/watch_log.h"
#include "analysis/contention/scan/touches.h"

namespace amdmem::analysis {

struct LineEvidence;

// A recording's watch log, in terms of the scan's lines.
class Watched {
 public:
  Watched(const LineScan& scan, const WatchLog& log);

  [[nodiscard]] const WatchLog& log() const { return log_; }
  // Those on which more than one thread was caught.
  [[nodiscard]] std::vector<LineId> shared_lines() const;
  // The numbers, first and past the last, of the rounds near that time.
  [[nodiscard]] std::pair<uint32_t, uint32_t> rounds_near(uint64_t time) const;
  // For a tick whose address is unknown: one that the instruction was seen to use, or 0. It says
  // whose time the tick is, and is no evidence of an access at that moment.
  [[nodiscard]] uint64_t likely_address(const perfdata::Sample& sample) const;

  // Gives the line its rounds, and a row for each hit. Its sampled rows must be there.
  void add_hits(LineEvidence& line) const;

 private:
  [[nodiscard]] uint64_t exact_address(const perfdata::WatchHit& hit) const;

  const LineScan& scan_;
  const WatchLog& log_;
  absl::flat_hash_map<LineId, std::vector<uint32_t>> rounds_by_line_;
  // By thread and instruction.
  absl::flat_hash_map<std::pair<uint32_t, uint64_t>, std::vector<uint64_t>> addresses_;
};

}  // namespace amdmem::analysis
