#include "analysis/sharing/scan/survey.h"

#include <absl/container/flat_hash_map.h>

#include <bit>

#include "analysis/sharing/scan/counters.h"

namespace amdmem::analysis {
namespace {

// Memory for detail follows this, not the recording. Every line with 0.1% of the HITMs fits in
// the half that goes by HITMs.
constexpr size_t kMaxCandidates = 4096;

struct Signs {
  uint64_t transfers = 0, meetings = 0;
};

class Surveyor {
 public:
  explicit Surveyor(const LineScan& scan)
      : scan_(&scan), events_(&scan.session().recording().events()) {}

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
    analysis::add(survey.totals, sample.data_src, sample.weight, transfers);
    if (const perfdata::Event& event = (*events_)[sample.event]; event.is_timer_tick()) {
      const perfdata::TickHeader tick = perfdata::tick_header(event, sample);
      survey.ticks += 1 + uint64_t{tick.skipped_ticks};
      survey.hidden_ticks += tick.hidden_ticks;
    }
  }

  void end_slice(const perfdata::TimeSlice& slice) {
    drop_private_lines();
    finder_.find(touches_, slice, scan_->window(), nullptr, [&](const Visit& visit) {
      if (visit.rival != nullptr) ++signs[visit.first().line].meetings;
    });
    touches_.clear();
  }

  Survey survey;
  absl::flat_hash_map<LineId, Signs> signs;

 private:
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
  rank(0, kMaxCandidates / 2,
       [](const Signs& line) { return std::pair(line.transfers, line.meetings); });
  rank(kMaxCandidates / 2, kMaxCandidates,
       [](const Signs& line) { return line.transfers + line.meetings; });
  lines.resize(std::min(lines.size(), kMaxCandidates));
  std::vector<LineId> ids;
  for (const Entry& line : lines) ids.push_back(line.first);
  return ids;
}

}  // namespace

Survey survey_lines(const LineScan& scan) {
  std::vector<Surveyor> workers(scan.worker_count(), Surveyor(scan));
  scan.run("Finding shared lines", workers);
  Survey survey;
  absl::flat_hash_map<LineId, Signs> signs;
  for (const Surveyor& worker : workers) {
    survey.samples += worker.survey.samples;
    survey.lowest_cpu = std::min(survey.lowest_cpu, worker.survey.lowest_cpu);
    survey.highest_cpu = std::max(survey.highest_cpu, worker.survey.highest_cpu);
    survey.ticks += worker.survey.ticks;
    survey.hidden_ticks += worker.survey.hidden_ticks;
    survey.totals += worker.survey.totals;
    // Without this, copying from one table into a smaller one can be quadratic.
    signs.reserve(signs.size() + worker.signs.size());
    for (const auto& [line, found] : worker.signs) {
      Signs& total = signs[line];
      total.transfers += found.transfers;
      total.meetings += found.meetings;
    }
  }
  survey.candidates = strongest(signs);
  return survey;
}

}  // namespace amdmem::analysis
