#pragma once

#include <vector>

#include "analysis/report/keys/sort_keys.h"

namespace amdmem::analysis {

// What a sample adds to one of a row's extra sums, given what it adds to the row's weight.
using Amount = uint64_t (*)(const KeyedSample&, uint64_t weight);

// A query's names looked up, and its rows' bits shared out.
struct ReportPlan {
  std::vector<const SortKey*> keys, zoom_keys;
  std::vector<Amount> extra_sums;
  std::vector<ReportColumn> columns;
  RowLayout layout;
};

// Throws UsageError.
ReportPlan plan_report(const ReportQuery& query, const Sessions& sessions, size_t event_count);

}  // namespace amdmem::analysis
