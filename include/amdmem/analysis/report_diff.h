#pragma once

#include "amdmem/analysis/report.h"
#include "amdmem/analysis/run_seconds.h"

// Two recordings' reports, row beside row.
namespace amdmem::analysis {

struct ReportDiff {
  struct Share {
    double percent = 0;
    uint64_t samples = 0;
  };
  struct Entry {
    std::vector<std::string> keys;  // not yet printable
    std::optional<Share> before, after;

    [[nodiscard]] double delta() const {
      return after.value_or(Share{}).percent - before.value_or(Share{}).percent;
    }
  };
  struct Event {
    std::string name;
    std::vector<Entry> entries;  // greatest change first
  };

  RunSeconds before, after;
  std::vector<ReportColumn> keys;
  std::vector<Event> events;
};

// Each side is one recording. Rows are matched by their text. Throws UsageError for a bad key.
ReportDiff compare_reports(const Sessions& before, const Sessions& after,
                           const std::vector<std::string>& sort);

}  // namespace amdmem::analysis
