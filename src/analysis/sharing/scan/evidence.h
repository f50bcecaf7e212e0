#pragma once

#include <compare>

#include "amdmem/symbols/heap_index.h"
#include "analysis/sharing/scan/topology.h"
#include "analysis/sharing/scan/touches.h"

namespace amdmem::analysis {

// A heap block, apart from its lifetime, so that a loop which reallocates one makes no new rows.
struct BlockKey {
  uint64_t start = 0, size = 0;  // both 0: no block
  uint32_t stack = 0;

  auto operator<=>(const BlockKey&) const = default;
  explicit operator bool() const { return start != 0; }
};

// One thread's accesses to some bytes of a line, from one instruction.
struct AccessRow {
  uint8_t offset = 0, width = 0;
  bool writes = false;
  uint32_t tid = 0;
  uint16_t latest_cpu = kUnknownCpu;
  uint8_t bytes_before = 0;  // of an access that starts in an earlier line
  symbols::Place code;
  BlockKey block;
  AccessCounts counts;
  uint64_t meetings = 0, turns = 0, stays = 0;  // see Visit
  uint64_t first_time = UINT64_MAX, last_time = 0;

  [[nodiscard]] uint64_t transfers() const { return counts.hitm() + counts.peer_hits; }
};

// A sample that meets rivals on several lines shares out its cost, in these fractions.
inline constexpr uint64_t kSharesPerSample = 840;

// All that the recording says about one candidate line.
struct LineEvidence {
  LineId id = 0;
  symbols::Place place;  // as the first process to touch it saw it
  uint32_t pid = 0;
  uint64_t physical_address = 0;
  std::vector<AccessRow> rows;  // by offset
  AccessCounts counts;
  uint64_t meetings = 0, same_byte_meetings = 0, returns = 0;
  // Of the samples that met a rival or found the line in another cache.
  uint64_t contended_shares = 0, contended_latency = 0;
  std::array<uint64_t, 4> travels{};  // meetings, by Travel
  std::vector<uint32_t> cpus, memory_nodes;
};

inline std::vector<LineId> ids_of(const std::vector<const LineEvidence*>& lines) {
  std::vector<LineId> ids;
  for (const LineEvidence* line : lines) ids.push_back(line->id);
  return ids;
}

// The second pass. The result is in the order of `candidates`.
std::vector<LineEvidence> gather_evidence(const LineScan& scan, const Topology& topology,
                                          const std::vector<LineId>& candidates);

// Finds a line among a few. Ids are hashes already, and the table is sparse so that a miss is
// quick.
class LineSet {
 public:
  explicit LineSet(const std::vector<LineId>& lines);

  // The line's position in the constructor's list, or kNone.
  [[nodiscard]] uint32_t find(LineId line) const {
    for (size_t slot = line & mask_;; slot = (slot + 1) & mask_) {
      const uint32_t index = slots_[slot];
      if (index == perfdata::kNone || lines_[index] == line) return index;
    }
  }

 private:
  std::vector<LineId> lines_;
  std::vector<uint32_t> slots_;
  size_t mask_;
};

// Keeps `ids` sorted and without repeats.
inline void insert_id(std::vector<uint32_t>& ids, uint32_t id) {
  const auto at = std::lower_bound(ids.begin(), ids.end(), id);
  if (id != perfdata::kNone && (at == ids.end() || *at != id)) ids.insert(at, id);
}

}  // namespace amdmem::analysis
