#include "analysis/contention/scan/watched.h"

#include <map>

#include "analysis/contention/judge/thresholds.h"
#include "analysis/contention/scan/evidence.h"

namespace amdmem::analysis {
namespace {

using perfdata::kWatchedWordSize;
using perfdata::WatchHit;
using perfdata::WatchRound;

LineId line_at(const LineScan& scan, uint32_t pid, uint64_t time, uint64_t address) {
  return scan.line_of({.pid = pid, .time = time}, scan.session().spaces().image_of(pid, time),
                      address);
}

// For a hit in unreadable code: whether its thread's samples write that word.
bool samples_write(std::span<const AccessRow> rows, const LineHit& hit) {
  return std::any_of(rows.begin(), rows.end(), [&](const AccessRow& row) {
    return row.writes && row.tid == hit.tid &&
           row.offset / kWatchedWordSize == hit.offset / kWatchedWordSize;
  });
}

// The heap index knows only the addresses that were sampled.
BlockKey block_around(std::span<const AccessRow> rows, uint64_t address, uint64_t time) {
  BlockKey found;
  for (const AccessRow& row : rows) {
    if (address - row.block.start >= row.block.size) continue;
    if (!found || (row.first_time <= time && time <= row.last_time)) found = row.block;
  }
  return found;
}

// Threads that came to a fought-over line once and were never sampled on it, as one that reads the
// result at the end does. With so few hits to compare, they would pass for rivals.
std::vector<uint32_t> passers_by(const LineEvidence& line) {
  std::map<uint32_t, uint32_t> visits;  // by thread: unbroken runs of its hits
  for (const LineRound& round : line.rounds) {
    uint32_t latest = perfdata::kNone;
    for (const LineHit& hit : round.hits)
      visits[hit.tid] += std::exchange(latest, hit.tid) != hit.tid;
  }
  std::vector<uint32_t> tids;
  uint32_t most = 0;
  for (const auto& [tid, count] : visits) {
    most = std::max(most, count);
    if (count == 1) tids.push_back(tid);
  }
  for (const AccessRow& row : line.rows) std::erase(tids, row.tid);
  return most >= threshold::kMissesPerRound ? tids : std::vector<uint32_t>();
}

}  // namespace

Watched::Watched(const LineScan& scan, const WatchLog& log) : scan_(scan), log_(log) {
  for (uint32_t number = 0; number < log_.rounds.size(); ++number) {
    const WatchRound& round = log_.rounds[number];
    for (uint32_t part = 0; part < perfdata::kWatchedLineSize; part += scan.line_size())
      rounds_by_line_[line_at(scan, round.pid, round.time, round.address + part)].push_back(number);
  }
  for (const perfdata::Burst& burst : log_.bursts) {
    std::vector<uint64_t>& addresses = addresses_[{burst.tid, burst.ip}];
    addresses.insert(addresses.end(), burst.addresses.begin(), burst.addresses.end());
  }
}

std::vector<LineId> Watched::shared_lines() const {
  std::vector<LineId> lines;
  for (const auto& [line, numbers] : rounds_by_line_) {
    if (std::any_of(numbers.begin(), numbers.end(), [&](uint32_t number) {
          const std::vector<WatchHit>& hits = log_.rounds[number].hits;
          return std::any_of(hits.begin(), hits.end(),
                             [&](const WatchHit& hit) { return hit.tid != hits[0].tid; });
        })) {
      lines.push_back(line);
    }
  }
  std::sort(lines.begin(), lines.end());
  return lines;
}

std::pair<uint32_t, uint32_t> Watched::rounds_near(uint64_t time) const {
  const auto first_from = [&](uint64_t from) {
    return std::partition_point(log_.rounds.begin(), log_.rounds.end(),
                                [&](const WatchRound& round) { return round.time < from; }) -
           log_.rounds.begin();
  };
  return {first_from(time - std::min(time, threshold::kRoundReach)),
          first_from(time + threshold::kRoundReach)};
}

uint64_t Watched::likely_address(const perfdata::Sample& sample) const {
  const auto known = addresses_.find({sample.tid, sample.ip});
  if (known == addresses_.end()) return 0;
  return known->second[mix(sample.time, sample.tid) % known->second.size()];
}

uint64_t Watched::exact_address(const WatchHit& hit) const {
  const auto known = addresses_.find({hit.tid, hit.ip});
  if ((hit.flags & WatchHit::kOnlyWordKnown) == 0 || known == addresses_.end()) return 0;
  const auto in_word = std::find_if(known->second.begin(), known->second.end(), [&](uint64_t one) {
    return one - hit.address < kWatchedWordSize;
  });
  return in_word != known->second.end() ? *in_word : 0;
}

void Watched::add_hits(LineEvidence& line) const {
  const auto numbers = rounds_by_line_.find(line.id);
  if (numbers == rounds_by_line_.end()) return;
  const uint32_t size = scan_.line_size();
  const Session& session = scan_.session();
  std::vector<AccessRow> added;
  for (const uint32_t number : numbers->second) {
    const WatchRound& round = log_.rounds[number];
    // Words are numbered within the watched line, so at another size none is known to be covered.
    LineRound& kept = line.rounds.emplace_back(LineRound{
        number, round.picked_by, size == perfdata::kWatchedLineSize ? round.words : uint8_t{},
        round.on_every_thread, round.was_starved, round.trap_time});
    for (const WatchHit& hit : round.hits) {
      const uint64_t time = round.time + hit.delay, exact = exact_address(hit);
      uint64_t address = exact != 0 ? exact : hit.address;
      uint32_t width = exact == 0 && (hit.flags & WatchHit::kOnlyWordKnown) != 0
                           ? kWatchedWordSize
                           : std::max<uint32_t>(hit.width, 1);
      uint32_t before = 0;
      if (line_at(scan_, hit.pid, time, address) != line.id) {
        before = size - address % size;
        if (before >= width || line_at(scan_, hit.pid, time, address + before) != line.id) continue;
      }
      address += before;
      const auto offset = static_cast<uint8_t>(address % size);
      width = std::min(width - before, size - offset);
      LineHit& own = kept.hits.emplace_back(
          LineHit{hit.delay, hit.tid, hit.cpu, offset, static_cast<uint8_t>(width),
                  (hit.flags & (perfdata::kAccessStore | perfdata::kAccessLocked)) != 0,
                  (hit.flags & perfdata::kAccessLocked) != 0});
      if (line.pid == perfdata::kNone) line.place_at(session, hit.pid, time, address - offset);
      if (hit.flags == 0) {
        own.writes = samples_write(line.rows, own);
        kept.saw_everything = kept.saw_everything && own.writes;
        continue;
      }
      insert_id(line.cpus, hit.cpu);
      added.push_back(
          {.offset = offset,
           .width = own.width,
           .writes = own.writes,
           .tid = hit.tid,
           .pid = hit.pid,
           .bytes_before = static_cast<uint8_t>(before),
           .code = session.code_place(PERF_RECORD_MISC_USER,
                                      session.spaces().image_of(hit.pid, time), time, hit.ip),
           .block = block_around(line.rows, address, time),
           .hits = 1});
    }
  }
  const std::vector<uint32_t> passing = passers_by(line);
  std::erase_if(added, [&](const AccessRow& row) {
    return std::binary_search(passing.begin(), passing.end(), row.tid);
  });
  line.rows.insert(line.rows.end(), added.begin(), added.end());
}

}  // namespace amdmem::analysis
