#include "analysis/contention/scan/evidence.h"

#include <bit>
#include <tuple>

#include "analysis/contention/judge/thresholds.h"
#include "analysis/contention/scan/row_tally.h"
#include "analysis/contention/scan/survey.h"
#include "analysis/contention/scan/updates.h"
#include "analysis/contention/scan/watched.h"

namespace amdmem::analysis {
namespace {

using perfdata::kNone;
using symbols::HeapBlock;

class alignas(kWorkerAlignment) Gatherer {
 public:
  Gatherer(const LineScan& scan, const Topology& topology, const Watched& watched,
           const Updates& updates, const LineSet& candidates, size_t count)
      : tally(scan, topology, count),
        scan_(&scan),
        topology_(&topology),
        watched_(&watched),
        updates_(&updates),
        candidates_(&candidates),
        heap_(&scan.session().heap()),
        has_heap_log_(heap_->has_log()) {}

  [[gnu::flatten]] void add(const perfdata::Sample& sample, symbols::ImageId image,
                            bool is_inside) {
    const size_t details_before = details_.size();
    scan_->for_each_touch(sample, image, [&](Touch touch, const perfdata::Access& access) {
      const uint32_t line = candidates_->find(touch.line);
      if (line != kNone) keep(sample, image, is_inside, touch, access, line);
    });
    const bool may_be_on_a_line = details_.size() > details_before || sample.addr == 0;
    if (may_be_on_a_line && event_of(sample).is_timer_tick())
      count_tick(sample, image, is_inside, details_before);
  }

  void end_slice(const perfdata::TimeSlice& slice) {
    tally.flush();
    // Memory that was freed and handed out again is another object.
    const VisitFinder::Veto reused = [&](const Touch& a, const Touch& b) {
      const HeapBlock* first = details_[a.detail].block;
      const HeapBlock* second = details_[b.detail].block;
      return first != nullptr && second != nullptr && first != second &&
             (first->freed <= second->allocated || second->freed <= first->allocated);
    };
    finder_.find(touches_, slice, scan_->window(), has_heap_log_ ? reused : nullptr,
                 [&](const Visit& visit) { judge(visit); });
    touches_.clear();
    details_.clear();
  }

  RowTally tally;
  absl::flat_hash_map<TickLines, uint64_t> ticks;

 private:
  struct Detail {
    const HeapBlock* block;
    uint32_t line;
    uint32_t ticks;
    uint32_t latency = 0;
    uint16_t nearby_shares = 0;  // if the sample did not wait for this access
    bool transferred = false, is_locked = false;
  };

  [[nodiscard]] const perfdata::Event& event_of(const perfdata::Sample& sample) const {
    return scan_->session().recording().events()[sample.event];
  }

  [[gnu::noinline]] void count_tick(const perfdata::Sample& sample, symbols::ImageId image,
                                    bool is_inside, size_t first_detail) {
    TickLines lines;
    lines.fill(kNone);
    const auto add = [&](uint32_t line) {
      const auto at = std::find_if(lines.begin(), lines.end(),
                                   [&](uint32_t known) { return known == line || known == kNone; });
      if (at != lines.end()) *at = line;
    };
    const perfdata::Event& event = event_of(sample);
    const bool is_at_access = event.role() != perfdata::EventRole::kNearby;
    if (const uint64_t likely = sample.addr == 0 ? watched_->likely_address(sample) : 0) {
      add(candidates_->find(scan_->line_of(sample, image, likely)));
      if (lines[0] != kNone && is_inside)
        tally.lines[lines[0]].add_user(sample.tid).all.waiting += is_at_access ? sample.ticks : 0;
    }
    for (size_t at = first_detail; at < details_.size(); ++at) add(details_[at].line);
    if (lines[0] == kNone) return;
    if (is_inside) ticks[lines] += sample.ticks;
    const size_t touched = std::find(lines.begin(), lines.end(), kNone) - lines.begin();
    // A locked instruction, such as a fence, also waits for the stores before it.
    const bool drains = (perfdata::own_access(event, sample).flags & perfdata::kAccessLocked) != 0;
    for (size_t at = first_detail; at < details_.size(); ++at) {
      const Touch& touch = touches_[at];
      if (!is_at_access || !(touch.sampled || (drains && touch.writes && touched == 1)))
        details_[at].nearby_shares = kSharesPerSample / touched;
    }
  }

  [[nodiscard]] bool is_update(const perfdata::Sample& sample, symbols::ImageId image) const {
    return updates_->contains({scan_->session().code_place(sample, image).mapping, sample.ip});
  }

  [[gnu::noinline]] void keep(const perfdata::Sample& sample, symbols::ImageId image,
                              bool is_inside, Touch touch, const perfdata::Access& access,
                              uint32_t line) {
    Detail detail{has_heap_log_ ? heap_->find(image, sample.time, access.address) : nullptr, line,
                  sample.ticks};
    const CounterSet transfers = touch.sampled ? transfers_of(sample) : 0;
    detail.transferred = transfers != 0;
    detail.is_locked = (access.flags & perfdata::kAccessLocked) != 0;
    if (touch.sampled && sample.data_src.is_load())
      detail.latency = std::min<uint64_t>(sample.weight, UINT32_MAX);
    touch.detail = details_.size();
    if (!updates_->empty() && is_update(sample, image)) touch.writes = true;
    if (is_inside) tally.add(line, sample, image, touch, access, detail.block, transfers);
    details_.push_back(detail);
    touches_.push_back(touch);
  }

  [[nodiscard]] bool moves_line(const Visit& visit) const {
    return visit.writes || details_[visit.first().detail].transferred;
  }

  void judge(const Visit& visit) {
    const Detail& first = details_[visit.first().detail];
    LineEvidence& line = tally.lines[first.line];
    AccessRow& row = tally.row_of(first.line, visit.first());
    // A sample's own access is its first touch.
    const uint64_t count = first.ticks, waiting = first.nearby_shares == 0 ? count : 0;
    const VisitTime time{count, waiting, first.is_locked ? waiting : 0,
                         count * first.nearby_shares};
    ++line.visits_taken;
    row.visits += time;
    if (moves_line(visit)) row.writing_visits += time;
    line.returns += visit.returns ? count : 0;
    if (const Visit* previous = visit.previous) {
      const Touch &own = visit.first(), &earlier = previous->first();
      const bool changes = earlier.tid != own.tid &&
                           (earlier.cpu != own.cpu || own.cpu == kUnknownCpu) &&
                           (moves_line(visit) || moves_line(*previous));
      const SamplePairs pair{count, changes ? count : 0};
      line.within_horizon += pair;
      if (own.time - earlier.time <= scan_->window()) line.within_window += pair;
    }
    if (first.transferred) line.transfer_latency += first.latency;
    if (visit.rival != nullptr || first.transferred) {
      ++line.contended_samples;
      line.contended_latency += first.latency;
      line.contended_timed_loads += first.latency != 0;
    }
    if (visit.rival == nullptr) return;
    bool same_bytes = visit.has_rival_for_bytes;
    for (const Touch& own : visit.touches) {
      ++tally.row_of(first.line, own).meetings;
      // A real visit has a basic block's few touches; a crafted one must not be quadratic.
      for (const Touch& theirs :
           visit.rival->touches.first(std::min<size_t>(visit.rival->touches.size(), 32))) {
        same_bytes = same_bytes || ((own.writes || theirs.writes) && own.overlaps(theirs));
      }
    }
    ++line.meetings;
    if (!watched_->log().rounds.empty()) {
      for (auto [round, end] = watched_->rounds_near(visit.first().time); round < end; ++round)
        insert_id(line.rounds_near_meetings, round);
    }
    line.same_byte_meetings += same_bytes;
    ++line.travels[static_cast<size_t>(
        topology_->between(visit.first().cpu, visit.rival->first().cpu))];
  }

  const LineScan* scan_;
  const Topology* topology_;
  const Watched* watched_;
  const Updates* updates_;
  const LineSet* candidates_;
  const symbols::HeapIndex* heap_;
  bool has_heap_log_;

  std::vector<Touch> touches_;
  std::vector<Detail> details_;
  VisitFinder finder_;
};

void absorb(LineEvidence& total, LineEvidence& part) {
  total.rows.insert(total.rows.end(), part.rows.begin(), part.rows.end());
  part.rows = std::vector<AccessRow>();
  total.meetings += part.meetings;
  total.same_byte_meetings += part.same_byte_meetings;
  total.visits_taken += part.visits_taken;
  total.returns += part.returns;
  total.contended_samples += part.contended_samples;
  total.transfer_latency += part.transfer_latency;
  for (const LineUser& user : part.users) total.add_user(user.tid).all += user.all;
  total.contended_latency += part.contended_latency;
  total.contended_timed_loads += part.contended_timed_loads;
  total.within_window += part.within_window;
  total.within_horizon += part.within_horizon;
  for (const uint32_t round : part.rounds_near_meetings)
    insert_id(total.rounds_near_meetings, round);
  for (size_t travel = 0; travel < total.travels.size(); ++travel) {
    total.travels[travel] += part.travels[travel];
  }
  for (const uint32_t cpu : part.cpus) insert_id(total.cpus, cpu);
  for (const uint32_t node : part.memory_nodes) insert_id(total.memory_nodes, node);
}

// Several workers may have a row each for one key.
void join_rows(LineEvidence& line) {
  const auto key = [](const AccessRow& row) {
    return std::tie(row.offset, row.width, row.code.address, row.tid, row.writes, row.block);
  };
  std::sort(line.rows.begin(), line.rows.end(), [&](const AccessRow& a, const AccessRow& b) {
    return key(a) != key(b) ? key(a) < key(b) : a.first_time < b.first_time;
  });
  size_t joined = 0;
  for (const AccessRow& row : line.rows) {
    line.counts += row.counts;
    if (row.visits.count > 0) {
      LineUser& user = line.add_user(row.tid);
      user.all += row.visits;
      user.writing += row.writing_visits;
    }
    if (joined == 0 || key(line.rows[joined - 1]) != key(row)) {
      line.rows[joined++] = row;
      continue;
    }
    AccessRow& same = line.rows[joined - 1];
    same.counts += row.counts;
    same.meetings += row.meetings;
    same.visits += row.visits;
    same.writing_visits += row.writing_visits;
    same.hits += row.hits;
    same.last_time = std::max(same.last_time, row.last_time);
  }
  line.rows.resize(joined);
  line.rows.shrink_to_fit();
}

// The furthest distance that a good part of the meetings cover: it sets the price.
Travel travel_of(const LineEvidence& line, const Topology& topology) {
  for (const Travel travel : {Travel::kBetweenSockets, Travel::kBetweenL3s, Travel::kWithinL3}) {
    const uint64_t count = line.travels[static_cast<size_t>(travel)];
    if (count > 0 && double(count) >= threshold::kMinorShare * double(line.meetings)) return travel;
  }
  Travel furthest = Travel::kUnknown;
  for (const uint32_t cpu : line.cpus) {
    if (cpu != line.cpus.front())
      furthest = std::max(furthest, topology.between(line.cpus.front(), cpu));
  }
  return furthest;
}

bool is_before(const LineUser& user, uint32_t tid) { return user.tid < tid; }

Evidence gather_pass(const LineScan& scan, const Topology& topology, const Watched& watched,
                     const Updates& updates, const std::vector<LineId>& candidates) {
  if (candidates.empty()) return {};
  const LineSet set(candidates);
  std::vector<Gatherer> workers(scan.worker_count(),
                                Gatherer(scan, topology, watched, updates, set, candidates.size()));
  scan.run("Examining shared lines", workers);

  Evidence evidence{std::vector<LineEvidence>(candidates.size())};
  for (const Gatherer& worker : workers) {
    for (const auto& [lines, count] : worker.ticks) evidence.ticks[lines] += count;
  }
  parallel_for(candidates.size(), workers.size(), [&](size_t index, unsigned) {
    LineEvidence& line = evidence.lines[index];
    FirstTouch first;
    for (Gatherer& worker : workers) {
      absorb(line, worker.tally.lines[index]);
      first = std::min(first, worker.tally.first_touches[index]);
    }
    line.id = candidates[index];
    line.physical_address = first.physical_address;
    line.place_at(scan.session(), first.pid, first.time, first.address);
    watched.add_hits(line);
    join_rows(line);
    line.travel = travel_of(line, topology);
    if (evidence.ticks.empty()) line.sampled_shares = line.counts.accesses() * kSharesPerSample;
  });
  for (const auto& [lines, count] : evidence.ticks) {
    const size_t touched = std::find(lines.begin(), lines.end(), kNone) - lines.begin();
    for (const uint32_t line : std::span(lines).first(touched))
      evidence.lines[line].sampled_shares += count * kSharesPerSample / touched;
  }
  return evidence;
}

}  // namespace

const LineUser* LineEvidence::user(uint32_t tid) const {
  const auto at = std::lower_bound(users.begin(), users.end(), tid, is_before);
  return at != users.end() && at->tid == tid ? &*at : nullptr;
}

LineUser& LineEvidence::add_user(uint32_t tid) {
  const auto at = std::lower_bound(users.begin(), users.end(), tid, is_before);
  return at != users.end() && at->tid == tid ? *at : *users.insert(at, {tid});
}

LineSet::LineSet(const std::vector<LineId>& lines)
    : lines_(lines), slots_(std::bit_ceil(lines.size() * 8 + 1), kNone), mask_(slots_.size() - 1) {
  for (uint32_t index = 0; index < lines.size(); ++index) {
    size_t slot = lines[index] & mask_;
    while (slots_[slot] != kNone) slot = (slot + 1) & mask_;
    slots_[slot] = index;
  }
}

Evidence gather_evidence(const LineScan& scan, const Topology& topology, const Watched& watched,
                         const Survey& survey) {
  Evidence evidence = gather_pass(scan, topology, watched, {}, survey.candidates);
  if (!survey.is_ibs && scan.session().source() != SourceKind::kSpe) return evidence;
  // Who met whom depends on who writes, so lines with updates are gathered again.
  Updates updates;
  std::vector<LineEvidence*> updated;
  for (LineEvidence& line : evidence.lines) {
    if (find_updates(line, scan.session().symbolizer(), updates)) updated.push_back(&line);
    line.may_hide_updates = line.may_hide_updates && survey.totals.stores > 0;
  }
  Evidence again =
      gather_pass(scan, topology, watched, updates, ids_of({updated.begin(), updated.end()}));
  for (size_t index = 0; index < updated.size(); ++index)
    *updated[index] = std::move(again.lines[index]);
  return evidence;
}

}  // namespace amdmem::analysis
