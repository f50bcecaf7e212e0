#pragma once

#include <algorithm>
#include <compare>
#include <map>

#include "amdmem/perfdata/watch_log.h"
#include "amdmem/symbols/heap_index.h"
#include "analysis/contention/scan/topology.h"
#include "analysis/contention/scan/touches.h"

namespace amdmem::analysis {

// A heap block, apart from its lifetime, so that a loop which reallocates one makes no new rows.
struct BlockKey {
  uint64_t start = 0, size = 0;  // both 0: no block
  uint32_t stack = 0;

  auto operator<=>(const BlockKey&) const = default;
  explicit operator bool() const { return start != 0; }
};

// A sample that touches several lines shares itself out, in these fractions.
inline constexpr uint64_t kSharesPerSample = 840;

// Samples that touched a line. Each counts as its Sample::ticks, here and in SamplePairs.
struct VisitTime {
  uint64_t count = 0;
  uint64_t waiting = 0;        // those taken at the access itself
  uint64_t locked = 0;         // those of them at a locked instruction
  uint64_t nearby_shares = 0;  // the timer's others, which only landed near it

  VisitTime& operator+=(const VisitTime& other) {
    count += other.count;
    waiting += other.waiting;
    locked += other.locked;
    nearby_shares += other.nearby_shares;
    return *this;
  }
};

struct LineUser {
  uint32_t tid = 0;
  VisitTime all, writing;  // a HITM counts as writing, since it follows a write
};

// One thread's accesses to some bytes of a line, from one instruction.
struct AccessRow {
  uint8_t offset = 0, width = 0;
  bool writes = false;
  uint32_t tid = 0, pid = 0;
  uint16_t latest_cpu = kUnknownCpu;
  uint8_t bytes_before = 0;  // of an access that starts in an earlier line
  symbols::Place code;
  BlockKey block;
  AccessCounts counts;
  uint64_t meetings = 0;                            // see Visit
  VisitTime visits, writing_visits;                 // that begin with it
  uint64_t first_time = UINT64_MAX, last_time = 0;  // of its samples
  uint64_t hits = 0;                                // of watchpoints, which are in no other count

  [[nodiscard]] uint64_t transfers() const { return counts.hitm() + counts.peer_hits; }
};

// The part of a watchpoint's hit that lies in one line.
struct LineHit {
  uint32_t delay = 0;  // nanoseconds into its round
  uint32_t tid = 0;
  uint16_t cpu = 0;
  uint8_t offset = 0, width = 0;
  bool writes = false, is_locked = false;
};

// See perfdata::WatchRound.
struct LineRound {
  uint32_t number = 0;  // among all the recording's rounds
  uint64_t picked_by = 0;
  uint8_t words = 0;
  bool saw_everything = false;  // every thread was watched, and no write can have passed for a read
  bool was_starved = false;
  uint64_t trap_time = 0;
  std::vector<LineHit> hits;
};

// Consecutive samples of a line that are close in time.
struct SamplePairs {
  uint64_t count = 0;
  uint64_t changes = 0;  // those by two threads on two CPUs, where one writes

  SamplePairs& operator+=(const SamplePairs& other) {
    count += other.count;
    changes += other.changes;
    return *this;
  }
};

// All that the recording says about one candidate line.
struct LineEvidence {
  LineId id = 0;
  symbols::Place place;  // as the first process to touch it saw it
  uint32_t pid = perfdata::kNone;
  uint64_t physical_address = 0;
  std::vector<AccessRow> rows;  // by offset
  std::vector<LineUser> users;  // by thread
  AccessCounts counts;
  uint64_t meetings = 0, same_byte_meetings = 0;
  uint64_t visits_taken = 0, returns = 0;  // the second counts as VisitTime does
  // Of the samples that met a rival or found the line in another cache.
  uint64_t contended_samples = 0, contended_latency = 0, contended_timed_loads = 0;
  uint64_t transfer_latency = 0;
  uint64_t sampled_shares = 0;  // of every sample that touched it
  SamplePairs within_window, within_horizon;
  // It shows no store, though other lines do, and its loads are by code that is not at hand.
  bool may_hide_updates = false;
  std::array<uint64_t, 4> travels{};  // meetings, by Travel
  Travel travel = Travel::kUnknown;   // the furthest that it often goes
  std::vector<uint32_t> cpus, memory_nodes;
  std::vector<LineRound> rounds;
  std::vector<uint32_t> rounds_near_meetings;  // their numbers, whichever line they watched

  [[nodiscard]] uint64_t transfers() const { return counts.hitm() + counts.peer_hits; }
  [[nodiscard]] bool is_written() const {
    return std::any_of(rows.begin(), rows.end(), [](const AccessRow& row) { return row.writes; });
  }
  [[nodiscard]] const LineUser* user(uint32_t tid) const;  // null if it has no sample here
  LineUser& add_user(uint32_t tid);
  void place_at(const Session& session, uint32_t process, uint64_t time, uint64_t address) {
    pid = process;
    place = session.spaces().data_place(session.spaces().image_of(pid, time), time, address);
  }
};
using EvidenceList = std::vector<const LineEvidence*>;

// The candidates, by number, that a timer tick landed on or near: nearest first, then kNone.
using TickLines = std::array<uint32_t, 4>;

struct Evidence {
  std::vector<LineEvidence> lines;  // in the candidates' order
  std::map<TickLines, uint64_t> ticks;
};

inline std::vector<LineId> ids_of(const EvidenceList& lines) {
  std::vector<LineId> ids;
  for (const LineEvidence* line : lines) ids.push_back(line->id);
  return ids;
}

class Watched;
struct Survey;

// The second pass.
Evidence gather_evidence(const LineScan& scan, const Topology& topology, const Watched& watched,
                         const Survey& survey);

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
