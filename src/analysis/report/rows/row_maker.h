#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <mutex>
#include <tuple>

#include "analysis/report/report_plan.h"
#include "analysis/report/rows/ranking.h"

namespace amdmem::analysis {

// Gives each of a key's labels an id. Safe to call from any thread.
class LabelIds {
 public:
  explicit LabelIds(const SortKey& key) : key_(key) {}

  // Throws Error when the key's bits run out.
  uint32_t id_of(Label label);
  [[nodiscard]] Ranking::SortedLabels sorted() const;

 private:
  const SortKey& key_;
  std::mutex mutex_;
  absl::flat_hash_map<std::tuple<std::string, NumberStyle, std::string>, uint32_t> ids_;
};

// One worker's memory of the label that each token stands for.
class LabelCache {
 public:
  LabelCache(const SortKey& key, LabelIds& ids) : key_(&key), ids_(&ids) {}

  struct Cell {
    uint32_t label;
    uint64_t number;
  };
  Cell cell_of(KeyedSample& keyed) {
    const Probe probe = key_->probe(keyed);
    Entry& entry = recent_[(probe.token + probe.second_token) * 0x9e3779b97f4a7c15 >> kShift];
    if (entry.label == kEmpty || entry.token != probe.token ||
        entry.second_token != probe.second_token) {
      entry = {probe.token, look_up(probe.token, probe.second_token, keyed), probe.second_token};
    }
    return {entry.label, probe.number};
  }

 private:
  static constexpr uint32_t kEmpty = UINT32_MAX, kShift = 64 - 8;
  // With the tokens side by side, the compiler reads a probe's two as one, and waits for the
  // stores.
  struct Entry {
    uint64_t token = 0;
    uint32_t label = kEmpty;
    uint64_t second_token = 0;
  };

  uint32_t look_up(uint64_t first, uint64_t second, KeyedSample& keyed);

  const SortKey* key_;
  LabelIds* ids_;
  std::array<Entry, 256> recent_;
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, uint32_t> known_;
};

// Turns one recording's samples into packed rows. Each worker needs its own.
class RowMaker {
 public:
  struct Totals {
    uint64_t samples = 0, weight = 0;
  };

  // `labels` has the plan's keys, then its zoom keys. `report_events` gives each of the
  // recording's events its place in the report, or kNone.
  RowMaker(const KeySource& source, const ReportPlan& plan,
           const std::vector<std::unique_ptr<LabelIds>>& labels,
           const std::vector<uint32_t>& report_events, size_t event_count);

  // Calls visit(row, sample) for each sample or branch that the query keeps.
  template <class Visit>
  void read(const perfdata::Chunk& chunk, Visit visit) {
    const SampleFilter& filter = keyed_.source.session.filter();
    if (!filter.may_keep(chunk)) return;
    reader_.open(chunk);
    while (const perfdata::Sample* sample = reader_.next()) {
      if (report_events_[sample->event] == perfdata::kNone || !filter.in_scope(*sample)) continue;
      const bool selected = filter.selects(*sample);
      keyed_.set(*sample);
      if (query_.mode != ReportMode::kBranch) {
        if (make_row(weight_of(*sample), selected)) visit(row_.data(), *sample);
        continue;
      }
      for_each_branch(*sample, [&](const Branch& branch) {
        keyed_.set(branch);
        if (make_row(1, selected)) visit(row_.data(), *sample);
      });
    }
  }

  [[nodiscard]] const std::vector<Totals>& totals() const { return totals_; }  // by report event
  NameCache& names() { return keyed_.names; }

 private:
  [[nodiscard]] uint64_t weight_of(const perfdata::Sample& sample) const {
    return query_.mode == ReportMode::kMemory ? std::max<uint64_t>(sample.weight, sample.ticks)
                                              : sample.period;
  }
  bool make_row(uint64_t weight, bool selected);
  bool is_resolved();
  bool is_zoomed_in();

  const ReportQuery& query_;
  const ReportPlan& plan_;
  const std::vector<uint32_t>& report_events_;
  perfdata::SampleReader reader_;
  KeyedSample keyed_;
  std::vector<LabelCache> caches_;
  std::vector<uint32_t> zoom_labels_;
  std::vector<uint64_t> row_;
  std::vector<Totals> totals_;
};

}  // namespace amdmem::analysis
