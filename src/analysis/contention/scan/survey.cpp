#include "analysis/contention/scan/survey.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <bit>
#include <map>

#include "analysis/contention/judge/thresholds.h"
#include "analysis/contention/scan/counters.h"
#include "analysis/contention/scan/watched.h"

namespace amdmem::analysis {
namespace {

// Lines that several threads only read are counted by one touch in so many.
constexpr size_t kReadSharedStep = 16;

struct Signs {
  uint64_t transfers = 0, meetings = 0;
};

class alignas(kWorkerAlignment) Surveyor {
 public:
  Surveyor(const LineScan& scan, const Survey& start)
      : survey(start), scan_(&scan), events_(&scan.session().recording().events()) {}

  [[gnu::flatten]] void add(const perfdata::Sample& sample, symbols::ImageId image,
                            bool is_inside) {
    const CounterSet transfers = is_inside ? transfers_of(sample) : 0;
    scan_->for_each_touch(sample, image, [&](const Touch& touch, const perfdata::Access&) {
      touches_.emplace_back() = touch;
      if (transfers != 0 && touch.sampled) ++signs[touch.line].transfers;
    });
    if (!is_inside) return;
    ++survey.samples;
    survey.lowest_cpu = std::min(survey.lowest_cpu, sample.cpu);
    survey.highest_cpu = std::max(survey.highest_cpu, sample.cpu);
    analysis::add(survey.totals, scan_->counted_source(sample), sample.weight, transfers);
    if (const perfdata::Event& event = (*events_)[sample.event]; event.is_timer_tick()) {
      const perfdata::TickHeader tick = perfdata::tick_header(event, sample);
      const uint64_t ticks = uint64_t{sample.ticks} + tick.skipped_ticks;
      survey.ticks += ticks;
      survey.tick_weights += ticks * sample.ticks;
      survey.store_samples += sample.data_src.is_store() ? sample.ticks : 0;
      survey.hidden_ticks +=
          uint64_t{tick.hidden_ticks} + (sample.addr == 0 && tick.flags != 0 ? sample.ticks : 0);
      survey.unreadable_ticks += tick.hidden_ticks;
      // Most likely its thread's, though they are counted by CPU and process.
      if (ticks > 1) survey.time_samples_by_thread[sample.tid] += ticks - 1;
    }
    note_thread(sample);
    if (survey.picked.empty()) return;
    if (const auto picked = survey.picked.find(sample.ip); picked != survey.picked.end()) {
      picked->second.samples += sample.ticks;
      if ((*events_)[sample.event].role() != perfdata::EventRole::kNearby)
        picked->second.waiting += sample.ticks;
    }
  }

  void end_slice(const perfdata::TimeSlice& slice) {
    drop_private_lines();
    finder_.find(touches_, slice, scan_->window(), nullptr, [&](const Visit& visit) {
      if (visit.rival != nullptr) ++signs[visit.first().line].meetings;
    });
    touches_.clear();
    moments_.fill({});
    samples_by_thread[run_tid_] += std::exchange(run_length_, 0);
  }

  Survey survey;
  absl::flat_hash_map<LineId, Signs> signs;
  absl::flat_hash_map<LineId, uint64_t> shared_reads;
  absl::flat_hash_map<uint32_t, uint64_t> samples_by_thread;

 private:
  // The first sample seen in about a millisecond.
  struct Moment {
    uint64_t number = UINT64_MAX;
    uint32_t tid = 0, cpu = 0;
  };

  void note_thread(const perfdata::Sample& sample) {
    constexpr int kMomentBits = 20;
    if (sample.tid != run_tid_) {
      samples_by_thread[std::exchange(run_tid_, sample.tid)] += std::exchange(run_length_, 0);
    }
    ++run_length_;
    const uint64_t number = sample.time >> kMomentBits;
    Moment& moment = moments_[number % moments_.size()];
    if (moment.number != number) moment = {number, sample.tid, sample.cpu};
    survey.samples_at_once +=
        moment.tid != sample.tid && (moment.cpu != sample.cpu || sample.cpu == perfdata::kNone);
  }

  // Most lines are one thread's, or never written. A table without keys finds most of those
  // before the sort; lines that collide in it are merely kept. Without branches, its misses
  // overlap.
  void drop_private_lines() {
    constexpr uint32_t kSeen = 1U << 31, kSeveralThreads = 1U << 30, kWritten = 1U << 29;
    constexpr uint32_t kTid = kWritten - 1;
    table_.assign(std::bit_ceil(touches_.size() * 2 + 1), 0);
    const size_t mask = table_.size() - 1;
    for (const Touch& touch : touches_) {
      uint32_t& slot = table_[touch.line & mask];
      const uint32_t first = slot | (kSeen | (touch.tid & kTid)) * (slot == 0);
      slot = first | kSeveralThreads * ((first & kTid) != touch.tid) | kWritten * touch.writes;
    }
    for (size_t at = 0; survey.is_ibs && at < touches_.size(); at += kReadSharedStep) {
      const Touch& touch = touches_[at];
      if (touch.width == 0 &&
          (table_[touch.line & mask] & (kSeveralThreads | kWritten)) == kSeveralThreads)
        shared_reads[touch.line] += kReadSharedStep;
    }
    size_t kept = 0;
    for (const Touch& touch : touches_) {
      const bool keep = (~table_[touch.line & mask] & (kSeveralThreads | kWritten)) == 0;
      touches_[kept] = touch;
      kept += keep;
    }
    touches_.resize(kept);
  }

  const LineScan* scan_;
  const std::vector<perfdata::Event>* events_;
  std::vector<Touch> touches_;
  std::vector<uint32_t> table_;
  VisitFinder finder_;
  std::array<Moment, 4096> moments_;
  uint32_t run_tid_ = perfdata::kNone;
  uint64_t run_length_ = 0;
};

std::vector<LineId> strongest(const absl::flat_hash_map<LineId, Signs>& signs) {
  using Entry = std::pair<LineId, Signs>;
  std::vector<Entry> lines(signs.begin(), signs.end());
  const auto rank = [&](size_t first, size_t last, auto strength) {
    if (first >= lines.size()) return;
    std::partial_sort(&lines[first], lines.data() + std::min(last, lines.size()),
                      lines.data() + lines.size(), [&](const Entry& a, const Entry& b) {
                        return std::pair(strength(a.second), a.first) >
                               std::pair(strength(b.second), b.first);
                      });
  };
  rank(0, threshold::kMostCandidates / 2,
       [](const Signs& line) { return std::pair(line.transfers, line.meetings); });
  rank(threshold::kMostCandidates / 2, threshold::kMostCandidates,
       [](const Signs& line) { return line.transfers + line.meetings; });
  lines.resize(std::min(lines.size(), threshold::kMostCandidates));
  std::vector<LineId> ids;
  for (const Entry& line : lines) ids.push_back(line.first);
  return ids;
}

}  // namespace

Survey survey_lines(const LineScan& scan, const Watched& watched) {
  Survey survey{.is_ibs = scan.session().source() == SourceKind::kIbs};
  for (const perfdata::WatchRound& round : watched.log().rounds) {
    if (round.picked_by != 0) ++survey.picked[round.picked_by].rounds;
  }
  std::vector<Surveyor> workers(scan.worker_count(), Surveyor(scan, survey));
  scan.run("Finding shared lines", workers);
  std::map<uint32_t, uint64_t> samples_by_thread;
  std::map<LineId, uint64_t> shared_reads;
  absl::flat_hash_map<LineId, Signs> signs;
  for (const Surveyor& worker : workers) {
    survey.samples += worker.survey.samples;
    survey.lowest_cpu = std::min(survey.lowest_cpu, worker.survey.lowest_cpu);
    survey.highest_cpu = std::max(survey.highest_cpu, worker.survey.highest_cpu);
    survey.ticks += worker.survey.ticks;
    survey.tick_weights += worker.survey.tick_weights;
    survey.store_samples += worker.survey.store_samples;
    survey.hidden_ticks += worker.survey.hidden_ticks;
    survey.unreadable_ticks += worker.survey.unreadable_ticks;
    survey.samples_at_once += worker.survey.samples_at_once;
    survey.totals += worker.survey.totals;
    for (const auto& [ip, picked] : worker.survey.picked) {
      survey.picked[ip].samples += picked.samples;
      survey.picked[ip].waiting += picked.waiting;
    }
    for (const auto& [tid, count] : worker.survey.time_samples_by_thread)
      survey.time_samples_by_thread[tid] += count;
    for (const auto& [tid, count] : worker.samples_by_thread) samples_by_thread[tid] += count;
    for (const auto& [line, count] : worker.shared_reads) shared_reads[line] += count;
    // Without this, copying from one table into a smaller one can be quadratic.
    signs.reserve(signs.size() + worker.signs.size());
    for (const auto& [line, found] : worker.signs) {
      Signs& total = signs[line];
      total.transfers += found.transfers;
      total.meetings += found.meetings;
    }
  }
  for (const auto& [tid, count] : samples_by_thread) {
    survey.busiest_thread_samples = std::max(survey.busiest_thread_samples, count);
    survey.time_samples_by_thread[tid] += count;
  }
  if (survey.ticks == 0) survey.store_samples = survey.totals.stores;
  survey.candidates = strongest(signs);
  absl::flat_hash_set<LineId> chosen(survey.candidates.begin(), survey.candidates.end());
  const auto nominate = [&](LineId line) {
    if (chosen.insert(line).second) survey.candidates.push_back(line);
  };
  for (const auto& [line, count] : shared_reads) {
    if (double(count) >= threshold::kPerfListsShare * double(survey.samples)) nominate(line);
  }
  for (const LineId line : watched.shared_lines()) nominate(line);
  return survey;
}

}  // namespace amdmem::analysis
