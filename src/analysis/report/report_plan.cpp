#include "analysis/report/report_plan.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "amdmem/base/text.h"

namespace amdmem::analysis {
namespace {

using ColumnKind = ReportColumn::Kind;
using perfdata::Sample;

template <uint16_t Mode>
uint64_t weight_in_mode(const KeyedSample& keyed, uint64_t weight) {
  return keyed.sample().cpumode() == Mode ? weight : 0;
}
template <auto Field>
uint64_t latency(const KeyedSample& keyed, uint64_t /*weight*/) {
  return keyed.sample().*Field;
}
uint64_t has_latency(const KeyedSample& keyed, uint64_t /*weight*/) {
  return keyed.event().has_latency() ? 1 : 0;
}

struct Measure {
  std::string_view name, header;
  ColumnKind kind;
  RowSum sum = kFirstExtraSum;
  Amount amount = nullptr;  // for an extra sum
};

constexpr Measure kMeasures[] = {
    {"overhead", "Overhead", ColumnKind::kShareOfEvent, kWeightSum},
    {"sample", "Samples", ColumnKind::kCount, kSampleSum},
    {"period", "Period", ColumnKind::kCount, kWeightSum},
    {"overhead_sys", "sys", ColumnKind::kShareOfEvent, kFirstExtraSum,
     weight_in_mode<PERF_RECORD_MISC_KERNEL>},
    {"overhead_us", "usr", ColumnKind::kShareOfEvent, kFirstExtraSum,
     weight_in_mode<PERF_RECORD_MISC_USER>},
    {"weight1", "Weight1", ColumnKind::kMean, kFirstExtraSum, latency<&Sample::weight>},
    {"weight2", "Weight2", ColumnKind::kMean, kFirstExtraSum,
     latency<&Sample::instruction_latency>},
    {"weight3", "Weight3", ColumnKind::kMean, kFirstExtraSum, latency<&Sample::retire_latency>},
};

// A key's whole name wins over a measure's prefix: "weight" is a key.
const Measure* find_measure(const std::string& typed) {
  const std::string wanted = absl::AsciiStrToLower(typed);
  const SortKey* key = find_sort_key(typed);
  const Measure* found = nullptr;
  for (const Measure& measure : kMeasures) {
    if (measure.name == wanted || std::string(measure.name) + "s" == wanted) return &measure;
    if (found == nullptr && key == nullptr && measure.name.starts_with(wanted)) found = &measure;
  }
  return found;
}

const SortKey& key_named(const std::string& typed, ReportMode mode) {
  const SortKey* key = find_sort_key(typed);
  if (key == nullptr) {
    throw UsageError(fmt::format("unknown sort key or field '{}'", typed),
                     fmt::format("the keys are {}; --fields also takes {}",
                                 join(sort_key_names(), ", "), join(measure_names(), ", ")));
  }
  if (key->needs_branches && mode != ReportMode::kBranch) {
    throw UsageError(fmt::format("the sort key '{}' describes a branch", typed),
                     "add -b, for a recording made with -b or -j");
  }
  return *key;
}

void add_column(const std::string& typed, ReportMode mode, ReportPlan& plan) {
  const Measure* measure = find_measure(typed);
  const SortKey* key = measure == nullptr ? &key_named(typed, mode) : nullptr;
  const std::string header(key != nullptr ? key->header : measure->header);
  if (std::any_of(plan.columns.begin(), plan.columns.end(),
                  [&](const ReportColumn& column) { return column.header == header; })) {
    return;
  }
  if (key != nullptr) {
    plan.columns.push_back({typed, header, ColumnKind::kKey, plan.keys.size()});
    plan.keys.push_back(key);
  } else if (measure->amount == nullptr) {
    plan.columns.push_back({typed, header, measure->kind, measure->sum});
  } else {
    plan.columns.push_back({typed, header, measure->kind, kFirstExtraSum + plan.extra_sums.size()});
    plan.extra_sums.push_back(measure->amount);
    if (measure->kind == ColumnKind::kMean) plan.extra_sums.push_back(has_latency);
  }
}

// Earlier keys get higher bits where they fit, so that rows of equal weight read in key order.
class BitAllocator {
 public:
  BitSlot take(uint32_t bits) {
    if (bits == 0) return {};
    auto word = std::find_if(free_.begin(), free_.end(), [&](uint32_t n) { return n >= bits; });
    if (word == free_.end()) word = free_.insert(word, 64);
    *word -= bits;
    return {static_cast<uint32_t>(word - free_.begin()), *word, UINT64_MAX >> (64 - bits)};
  }
  [[nodiscard]] size_t words() const { return free_.size(); }

 private:
  std::vector<uint32_t> free_{64};
};

bool has_wide_weights(const Sessions& sessions) {
  return std::any_of(sessions.begin(), sessions.end(), [](const auto& session) {
    const auto& events = session->recording().events();
    return std::any_of(events.begin(), events.end(), [](const perfdata::Event& event) {
      return event.has_latency() && event.has(PERF_SAMPLE_WEIGHT);
    });
  });
}

// As in perf, "--sort time,overhead,..." ranks each time slice by itself.
bool ranks_by_time(const std::vector<std::string>& sort) {
  return sort.size() > 1 && sort[0] == "time" && sort[1] == "overhead";
}

RowLayout lay_out(const ReportPlan& plan, const ReportQuery& query, bool wide_weights,
                  size_t event_count) {
  BitAllocator bits;
  RowLayout layout{.event = bits.take(std::bit_width(std::max<size_t>(event_count, 1) - 1))};
  for (const SortKey* key : plan.keys) {
    const bool narrow = key->name.ends_with("weight") && !wide_weights;
    layout.keys.push_back({bits.take(key->label_bits), bits.take(narrow ? 32 : key->number_bits)});
    if (key->name == "time" && ranks_by_time(query.sort))
      layout.leading = layout.keys.back().number;
  }
  layout.key_words = bits.words();
  layout.row_words = layout.key_words + kFirstExtraSum + plan.extra_sums.size();
  return layout;
}

}  // namespace

std::vector<std::string> measure_names() {
  std::vector<std::string> names;
  for (const Measure& measure : kMeasures) names.emplace_back(measure.name);
  return names;
}

ReportPlan plan_report(const ReportQuery& query, const Sessions& sessions, size_t event_count) {
  ReportPlan plan;
  for (const std::string& field : query.fields) add_column(field, query.mode, plan);
  for (const std::string& key : query.sort) add_column(key, query.mode, plan);
  for (const Zoom& zoom : query.zooms) plan.zoom_keys.push_back(&key_named(zoom.key, query.mode));
  plan.layout = lay_out(plan, query, has_wide_weights(sessions), event_count);
  return plan;
}

}  // namespace amdmem::analysis
