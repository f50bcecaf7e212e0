#pragma once

#include <absl/container/flat_hash_map.h>

#include "analysis/contention/scan/counters.h"
#include "analysis/contention/scan/evidence.h"

namespace amdmem::analysis {

// When and where a line was first touched. The earliest wins, whichever worker saw it.
struct FirstTouch {
  uint64_t time = UINT64_MAX;
  uint32_t pid = perfdata::kNone;
  uint64_t address = 0, physical_address = 0;

  auto operator<=>(const FirstTouch&) const = default;
};

// One worker's rows. A large machine's do not fit the CPU's caches, so touches are counted a batch
// at a time, and their misses overlap.
class RowTally {
 public:
  RowTally(const LineScan& scan, const Topology& topology, size_t line_count)
      : lines(line_count),
        first_touches(line_count),
        scan_(&scan),
        topology_(&topology),
        row_of_key_(line_count) {}

  // `line` is a candidate's number. The touches of a slice have rising `detail`.
  void add(uint32_t line, const perfdata::Sample& sample, symbols::ImageId image,
           const Touch& touch, const perfdata::Access& access, const symbols::HeapBlock* block,
           CounterSet transfers);
  // Counts what is still waiting; row_of() then knows every touch so far.
  void flush();
  AccessRow& row_of(uint32_t line, const Touch& touch) {
    return lines[line].rows[row_of_detail_[touch.detail]];
  }

  std::vector<LineEvidence> lines;
  std::vector<FirstTouch> first_touches;

 private:
  struct Waiting {
    uint64_t key;
    Touch touch;
    perfdata::Access access;
    BlockKey block;
    perfdata::DataSource source;
    uint64_t weight, physical_address;
    uint32_t line, pid;
    symbols::ImageId image;
    CounterSet transfers;
    uint16_t cpumode;
  };

  void find_row(const Waiting& waiting);
  void count(const Waiting& waiting);
  void note_first(const Waiting& waiting, AccessRow& row);

  const LineScan* scan_;
  const Topology* topology_;
  // By line. Like a LineId, a key is a 64-bit hash that stands for the whole.
  std::vector<absl::flat_hash_map<uint64_t, uint32_t>> row_of_key_;
  std::vector<uint32_t> row_of_detail_;
  std::array<Waiting, 32> waiting_{};
  size_t waiting_count_ = 0;
};

}  // namespace amdmem::analysis
