#include "analysis/contention/judge/verdict.h"

#include <map>

#include "analysis/contention/judge/thresholds.h"

namespace amdmem::analysis {
namespace {

using threshold::kEnoughMeetings;
using threshold::kMeetingsToRuleOut;
using threshold::kMixedShare;
using threshold::kWriterShare;

struct Thread {
  double writes = 0;
  double truly = 0, falsely_on_unwritten = 0;  // its blame so far
  double writes_here = 0, accesses_here = 0;   // of the bytes in question
};

// A thread that misses on some bytes blames the other threads' writes. The writer that also writes
// those bytes would have caused the miss anyway, so a lock and the data under it are truly shared.
SharingSplit blame_for(std::vector<Thread>& threads) {
  double by_writers = 0, by_others = 0, writes_here = 0, seen_once = 0, writers = 0;
  const auto writes_these = [](const Thread& thread) {
    return thread.writes_here > 0 && thread.writes_here >= kWriterShare * thread.writes;
  };
  for (const Thread& thread : threads) {
    (writes_these(thread) ? by_writers : by_others) += thread.writes;
    writes_here += thread.writes_here;
    writers += writes_these(thread);
    seen_once += thread.writes_here == 1;
  }
  SharingSplit split;
  for (Thread& thread : threads) {
    const double own = thread.writes;
    const double truly = thread.accesses_here * (by_writers - (writes_these(thread) ? own : 0));
    const double falsely = thread.accesses_here * (by_others - (writes_these(thread) ? 0 : own));
    split.truly += truly;
    split.falsely += falsely;
    thread.truly += truly;
    if (writers == 0) thread.falsely_on_unwritten += falsely;
  }
  // Where many threads write and few are sampled, the writers seen just once tell how many were
  // missed (Good and Turing's estimate).
  if (writers >= 2) {
    const double missed =
        std::min(split.falsely, (split.falsely + split.truly) * seen_once / writes_here);
    split.falsely -= missed;
    split.truly += missed;
  }
  return split;
}

}  // namespace

uint64_t involvement(const LineEvidence& line, const AccessRow& row) {
  // Rare stores can miss every meeting on a line that HITMs prove to be contended.
  const bool meetings_tell =
      line.meetings >= kEnoughMeetings && line.meetings >= line.counts.hitm();
  return meetings_tell ? std::max(row.meetings, row.transfers()) : row.counts.accesses();
}

std::vector<bool> find_contended(const std::vector<std::vector<const AccessRow*>>& groups,
                                 const RowWeight& weight_of) {
  std::vector<bool> contended(groups.size());
  // Stores can be far fewer than loads, so each kind is measured against its own.
  for (const bool writes : {false, true}) {
    std::vector<uint64_t> weights;
    uint64_t heaviest = 1;
    for (const auto& rows : groups) {
      uint64_t& weight = weights.emplace_back();
      for (const AccessRow* row : rows) weight += row->writes == writes ? weight_of(*row) : 0;
      heaviest = std::max(heaviest, weight);
    }
    for (size_t index = 0; index < groups.size(); ++index) {
      if (double(weights[index]) / double(heaviest) >= threshold::kContendedShare)
        contended[index] = true;
    }
  }
  return contended;
}

bool stands_alone(const LineEvidence& line) {
  return line.meetings >= kEnoughMeetings || line.transfers() >= 2;
}

SharingSplit split_sharing(const LineEvidence& line, const std::vector<ByteUse>& uses) {
  std::map<uint32_t, uint32_t> index_of_tid;
  std::map<std::pair<uint32_t, uint32_t>, std::vector<std::pair<uint32_t, const ByteUse*>>>
      by_range;
  std::vector<Thread> threads;
  for (const ByteUse& use : uses) {
    const uint32_t index = index_of_tid.try_emplace(use.tid, threads.size()).first->second;
    threads.resize(index_of_tid.size());
    if (use.writes) threads[index].writes += double(use.weight);
    by_range[{use.start, use.end}].emplace_back(index, &use);
  }
  SharingSplit split;
  for (const auto& [range, own_uses] : by_range) {
    for (Thread& thread : threads) thread.writes_here = thread.accesses_here = 0;
    for (const auto& [index, use] : own_uses) threads[index].accesses_here += double(use->weight);
    for (const auto& [other, other_uses] : by_range) {
      if (other.first >= range.second) break;
      if (other.second <= range.first) continue;
      for (const auto& [index, use] : other_uses) {
        if (use->writes) threads[index].writes_here += double(use->weight);
      }
    }
    split += blame_for(threads);
  }
  for (const Thread& thread : threads) {
    split.fetched_anyway +=
        std::min(thread.falsely_on_unwritten, thread.truly / threshold::kMovesAnywayRatio);
  }
  split.meetings = line.meetings;
  split.same_byte_meetings = line.same_byte_meetings;
  return split;
}

SharingSplit& SharingSplit::operator+=(const SharingSplit& other) {
  falsely += other.falsely;
  truly += other.truly;
  fetched_anyway += other.fetched_anyway;
  same_byte_hits += other.same_byte_hits;
  other_byte_hits += other.other_byte_hits;
  meetings += other.meetings;
  same_byte_meetings += other.same_byte_meetings;
  return *this;
}

Verdict SharingSplit::verdict() const {
  const double total = falsely + truly;
  if (const auto hits = double(same_byte_hits + other_byte_hits); hits > 0) {
    if (double(same_byte_hits) < kMixedShare * hits) return Verdict::kFalseSharing;
    return falsely <= kMixedShare * total ? Verdict::kTrueSharing : Verdict::kMixed;
  }
  // Slots that change hands, as in a thread pool, have many writers but never two at once.
  if (meetings >= kMeetingsToRuleOut && same_byte_meetings * kMeetingsToRuleOut < meetings) {
    return Verdict::kFalseSharing;
  }
  if (total <= 0) return Verdict::kUnknown;
  if (truly < kMixedShare * total) return Verdict::kFalseSharing;
  return falsely < kMixedShare * total ? Verdict::kTrueSharing : Verdict::kMixed;
}

bool SharingSplit::moves_anyway() const {
  return verdict() == Verdict::kMixed && falsely - fetched_anyway < kMixedShare * falsely;
}

}  // namespace amdmem::analysis
