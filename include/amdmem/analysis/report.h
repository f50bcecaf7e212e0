#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "amdmem/analysis/call_tree.h"
#include "amdmem/analysis/report_rows.h"
#include "amdmem/analysis/session.h"
#include "amdmem/base/percent.h"

// Samples ranked by sort keys. To re-sort or zoom, change the query and call build_report again.
namespace amdmem::analysis {

enum class ReportMode {
  kMemory,  // a sample counts its latency, and at least 1, as in perf mem report
  kPlain,   // a sample counts its period, as in perf report
  kBranch,  // each entry of a branch stack counts 1
};

// Keeps the samples for which a sort key has one value.
struct Zoom {
  std::string key;
  Label label;
  uint64_t number = 0;
};

struct CallGraphQuery {
  double min_percent = 0.5;  // lighter rows get no tree
  bool callers_first = false;
  bool by_source_line = false;
  bool with_inlined = false;
  size_t max_depth = SIZE_MAX;
};

struct ReportQuery {
  ReportMode mode = ReportMode::kMemory;
  std::vector<std::string> sort;    // as typed: any prefix of a key, in either case
  std::vector<std::string> fields;  // measures and keys, which come before the sort keys
  std::vector<Zoom> zooms;
  double percent_limit = 0;
  bool relative_percent = false;  // of the selected samples, rather than of all in scope
  bool hide_unresolved = false;
  bool full_paths = false;
  uint32_t line_size = 64;
  uint64_t time_quantum = 100'000'000;  // nanoseconds
  std::optional<CallGraphQuery> call_graph;
  size_t memory_bytes = size_t{144} << 20;  // of rows held at each of two stages; tunes speed only
};

// The mode, fields and sort keys that suit the recordings, unless `mode` is given.
ReportQuery default_query(const Sessions& sessions, std::optional<ReportMode> mode = std::nullopt);

std::vector<std::string> sort_key_names();
std::vector<std::string> measure_names();

struct ReportColumn {
  enum class Kind {
    kKey,
    kCount,         // a sum as it is
    kShareOfEvent,  // a sum, in percent of the event's weight
    kMean,          // a sum, for each sample
  };

  std::string name;  // as typed
  std::string header;
  Kind kind = Kind::kKey;
  size_t index = 0;  // of the key or of the sum
};

struct EventReport {
  std::string name;
  uint64_t samples = 0;
  uint64_t weight = 0;  // what the percentages are of
  uint64_t row_count = 0;
  std::vector<size_t> pages;                // for RowPage::load, heaviest rows first
  std::map<uint64_t, CallTree> call_trees;  // by row number

  [[nodiscard]] double percent(uint64_t part) const { return percent_of(part, weight); }
};

struct Report {
  ReportMode mode = ReportMode::kMemory;
  SourceKind source = SourceKind::kOther;
  uint64_t lost = 0;
  std::vector<ReportColumn> columns;
  std::vector<EventReport> events;
  std::shared_ptr<const RankedRows> rows;
};

// Throws UsageError for a bad key. The result is the same for any number of jobs.
Report build_report(const Sessions& sessions, const ReportQuery& query);

// A row with its text spelled out, for those who show only the first thousands.
struct ReportRow {
  uint64_t samples = 0, weight = 0;
  std::vector<std::string> cells;  // by column; not yet printable
  std::vector<Zoom> zooms;         // by column; with no key for a measure
};
std::vector<ReportRow> top_rows(const Report& report, const EventReport& event, size_t limit);

// The value of a column that is neither a key nor a count; nothing for a mean of no latencies.
std::optional<double> ratio(const ReportColumn& column, const EventReport& event, Row row);

}  // namespace amdmem::analysis
