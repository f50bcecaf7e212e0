#include "analysis/sharing/judge/verdict.h"

#include <map>

namespace amdmem::analysis {
namespace {

constexpr uint64_t kEnoughMeetings = 16;
// The lesser kind of sharing makes a line "mixed" from this share.
constexpr double kMixedShare = 0.1;
// A thread that spends less of its writes on some bytes only initialised them.
constexpr double kWriterShare = 0.02;

struct Thread {
  double writes = 0;
  double writes_here = 0, accesses_here = 0;  // of the bytes in question
};

// A thread that misses on some bytes blames the other threads' writes. The writer that also writes
// those bytes would have caused the miss anyway, so a lock and the data under it are truly shared.
SharingSplit blame_for(const std::vector<Thread>& threads) {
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
  for (const Thread& thread : threads) {
    split.truly += thread.accesses_here * (by_writers - (writes_these(thread) ? thread.writes : 0));
    split.falsely +=
        thread.accesses_here * (by_others - (writes_these(thread) ? 0 : thread.writes));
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

std::vector<bool> find_contended(const LineEvidence& line,
                                 const std::vector<std::vector<const AccessRow*>>& groups) {
  constexpr uint64_t kLeastFraction = 30;
  std::vector<bool> contended(groups.size());
  // Stores can be far fewer than loads, so each kind is measured against its own.
  for (const bool writes : {false, true}) {
    std::vector<uint64_t> weights;
    uint64_t heaviest = 1;
    for (const auto& rows : groups) {
      uint64_t& weight = weights.emplace_back();
      for (const AccessRow* row : rows)
        weight += row->writes == writes ? involvement(line, *row) : 0;
      heaviest = std::max(heaviest, weight);
    }
    for (size_t index = 0; index < groups.size(); ++index) {
      if (weights[index] * kLeastFraction >= heaviest) contended[index] = true;
    }
  }
  return contended;
}

bool stands_alone(const LineEvidence& line) {
  return line.meetings >= kEnoughMeetings || line.counts.hitm() + line.counts.peer_hits >= 2;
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
    for (Thread& thread : threads) thread = {thread.writes};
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
  split.meetings = line.meetings;
  split.same_byte_meetings = line.same_byte_meetings;
  return split;
}

SharingSplit& SharingSplit::operator+=(const SharingSplit& other) {
  falsely += other.falsely;
  truly += other.truly;
  meetings += other.meetings;
  same_byte_meetings += other.same_byte_meetings;
  return *this;
}

Verdict SharingSplit::verdict() const {
  // Slots that change hands, as in a thread pool, have many writers but never two at once.
  constexpr uint64_t kMeetingsToRuleOut = 100;
  if (meetings >= kMeetingsToRuleOut && same_byte_meetings * kMeetingsToRuleOut < meetings) {
    return Verdict::kFalseSharing;
  }
  const double total = falsely + truly;
  if (total <= 0) return Verdict::kUnknown;
  if (truly < kMixedShare * total) return Verdict::kFalseSharing;
  return falsely < kMixedShare * total ? Verdict::kTrueSharing : Verdict::kMixed;
}

}  // namespace amdmem::analysis
