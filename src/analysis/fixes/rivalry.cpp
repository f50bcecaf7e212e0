#include "analysis/fixes/rivalry.h"

#include <algorithm>
#include <set>

#include "analysis/contention/judge/thresholds.h"
#include "analysis/contention/naming/labels.h"

namespace amdmem::analysis {
namespace {

struct OffsetUse {
  const LineOffset* offset = nullptr;
  bool is_lock = false;
  std::set<uint32_t> writers, users;
};

OffsetUse use_of(const LineOffset& offset) {
  OffsetUse use{&offset, is_lock_word(offset), {offset.writers.begin(), offset.writers.end()}};
  use.users = use.writers;
  for (const CodeSite& site : offset.code) {
    if (site.counts.accesses() * threshold::kRareSite >= offset.counts.accesses())
      use.users.insert(site.tids.begin(), site.tids.end());
  }
  return use;
}

// Whether a write to one takes the line from a thread that wants only the other, or that would
// have kept the other since the writer leaves it alone.
bool takes_line_from(const OffsetUse& written, const OffsetUse& wanted) {
  for (const uint32_t writer : written.writers) {
    for (const uint32_t user : wanted.users) {
      if (user != writer && (!written.users.contains(user) || !wanted.writers.contains(writer)))
        return true;
    }
  }
  return false;
}

bool covers_byte(const LineOffset& offset, uint32_t byte) {
  return byte - offset.offset < std::max(offset.size, 1U);
}

bool have_clashed(const CacheLine& line, const LineOffset& a, const LineOffset& b) {
  return std::any_of(line.clashes.begin(), line.clashes.end(), [&](const auto& clash) {
    return (covers_byte(a, clash.first) && covers_byte(b, clash.second)) ||
           (covers_byte(a, clash.second) && covers_byte(b, clash.first));
  });
}

// Watchpoints cover only part of a line at a time.
bool was_watched(const CacheLine& line, const LineOffset& offset) {
  return std::any_of(line.clashes.begin(), line.clashes.end(), [&](const auto& clash) {
    return covers_byte(offset, clash.first) || covers_byte(offset, clash.second);
  });
}

bool are_rivals(const CacheLine& line, Verdict verdict, const OffsetUse& first,
                const OffsetUse& second) {
  const LineOffset &a = *first.offset, &b = *second.offset;
  if (a.offset + std::max(a.size, 1U) > b.offset) return false;
  const bool same_users = first.users == second.users;
  if (first.is_lock && second.is_lock) {
    if (a.field == b.field && a.object == b.object && (same_users || !a.field.empty()))
      return false;
  } else if ((first.is_lock || second.is_lock) && same_users && line.clashes.empty()) {
    return false;  // a lock and its data
  }
  const bool take_turns = first.writers.size() > 1 && second.writers.size() > 1 &&
                          std::any_of(first.writers.begin(), first.writers.end(),
                                      [&](uint32_t tid) { return second.writers.contains(tid); });
  // Several writers of bytes that are not truly shared are one task on several threads, so thread
  // ids tell nothing, and only what happens within a moment does.
  if (take_turns)
    return verdict == Verdict::kFalseSharing &&
           (have_clashed(line, a, b) || !was_watched(line, a) || !was_watched(line, b));
  if (first.is_lock != second.is_lock && same_users)
    return verdict == Verdict::kFalseSharing && have_clashed(line, a, b);
  return takes_line_from(first, second) || takes_line_from(second, first);
}

}  // namespace

std::vector<std::pair<const LineOffset*, const LineOffset*>> find_rivals(const CacheLine& line,
                                                                         Verdict verdict) {
  std::vector<OffsetUse> uses;
  for (const LineOffset& offset : line.offsets)
    if (offset.contended) uses.push_back(use_of(offset));
  std::vector<std::pair<const LineOffset*, const LineOffset*>> rivals;
  for (size_t second = 1; second < uses.size(); ++second) {
    for (size_t first = 0; first < second; ++first)
      if (are_rivals(line, verdict, uses[first], uses[second]))
        rivals.emplace_back(uses[first].offset, uses[second].offset);
  }
  return rivals;
}

}  // namespace amdmem::analysis
