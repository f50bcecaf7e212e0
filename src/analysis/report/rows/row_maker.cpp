#include "analysis/report/rows/row_maker.h"

#include <fmt/format.h>

namespace amdmem::analysis {

uint32_t LabelIds::id_of(Label label) {
  const std::scoped_lock lock(mutex_);
  const uint32_t id =
      ids_.try_emplace({std::move(label.text), label.style, std::move(label.identity)}, ids_.size())
          .first->second;
  if (id >> key_.label_bits != 0) {
    throw Error(fmt::format("the sort key {} has more than {} values", key_.name, id),
                "sort by another key, or narrow the report with --time or --pid");
  }
  return id;
}

Ranking::SortedLabels LabelIds::sorted() const {
  std::vector<const decltype(ids_)::value_type*> entries;
  for (const auto& entry : ids_) entries.push_back(&entry);
  std::sort(entries.begin(), entries.end(),
            [](const auto* a, const auto* b) { return a->first < b->first; });
  Ranking::SortedLabels sorted{.index_of_id = std::vector<uint32_t>(entries.size())};
  for (const auto* entry : entries) {
    const auto& [text, style, identity] = entry->first;
    sorted.index_of_id[entry->second] = sorted.labels.size();
    sorted.labels.push_back({text, style, identity});
  }
  return sorted;
}

uint32_t LabelCache::look_up(uint64_t first, uint64_t second, KeyedSample& keyed) {
  constexpr size_t kMaxTokens = 400'000;
  const std::pair token(first, second);
  if (const auto known = known_.find(token); known != known_.end()) return known->second;
  if (known_.size() == kMaxTokens) known_.clear();
  return known_[token] = ids_->id_of(key_->label(keyed));
}

RowMaker::RowMaker(const KeySource& source, const ReportPlan& plan,
                   const std::vector<std::unique_ptr<LabelIds>>& labels,
                   const std::vector<uint32_t>& report_events, size_t event_count)
    : query_(source.query),
      plan_(plan),
      report_events_(report_events),
      reader_(source.session.recording()),
      keyed_(source),
      row_(plan.layout.row_words),
      totals_(event_count) {
  for (const SortKey* key : plan.keys) caches_.emplace_back(*key, *labels[caches_.size()]);
  for (size_t i = 0; i < plan.zoom_keys.size(); ++i) {
    LabelIds& ids = *labels[caches_.size()];
    zoom_labels_.push_back(ids.id_of(query_.zooms[i].label));
    caches_.emplace_back(*plan.zoom_keys[i], ids);
  }
}

bool RowMaker::is_resolved() {
  return keyed_.names.symbol_at(keyed_.code().place) &&
         (query_.mode != ReportMode::kBranch || keyed_.names.symbol_at(keyed_.from().place));
}

bool RowMaker::is_zoomed_in() {
  for (size_t i = 0; i < zoom_labels_.size(); ++i) {
    const LabelCache::Cell cell = caches_[plan_.keys.size() + i].cell_of(keyed_);
    if (cell.label != zoom_labels_[i] || cell.number != query_.zooms[i].number) return false;
  }
  return true;
}

bool RowMaker::make_row(uint64_t weight, bool selected) {
  if (query_.hide_unresolved && !is_resolved()) return false;
  selected = selected && is_zoomed_in();
  const uint32_t event = report_events_[keyed_.sample().event];
  if (selected || !query_.relative_percent) totals_[event].weight += weight;
  if (!selected) return false;
  ++totals_[event].samples;

  const RowLayout& layout = plan_.layout;
  uint64_t* const row = row_.data();
  layout.event.set(row, event);
  for (size_t key = 0; key < layout.keys.size(); ++key) {
    const LabelCache::Cell cell = caches_[key].cell_of(keyed_);
    layout.keys[key].label.set(row, cell.label);
    layout.keys[key].number.set(row, cell.number);
  }
  uint64_t* sums = row + layout.key_words;
  sums[kWeightSum] = weight;
  sums[kSampleSum] = 1;
  sums += kFirstExtraSum;
  for (const Amount amount : plan_.extra_sums) *sums++ = amount(keyed_, weight);
  return true;
}

}  // namespace amdmem::analysis
