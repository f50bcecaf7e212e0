#include "amdmem/analysis/report_diff.h"

#include <cmath>

#include "amdmem/analysis/watch_log.h"

namespace amdmem::analysis {
namespace {

using EntriesByKeys = std::map<std::vector<std::string>, ReportDiff::Entry>;

void add_side(const Report& report, const EventReport& event,
              std::optional<ReportDiff::Share> ReportDiff::Entry::*side, EntriesByKeys& entries) {
  for (ReportRow& row : top_rows(report, event, event.row_count)) {
    std::vector<std::string> keys;
    for (size_t column = 0; column < report.columns.size(); ++column) {
      if (report.columns[column].kind == ReportColumn::Kind::kKey)
        keys.push_back(std::move(row.cells[column]));
    }
    // Two things that read alike, such as static functions, become one.
    auto& share = entries.try_emplace(keys, ReportDiff::Entry{keys}).first->second.*side;
    if (!share) share = ReportDiff::Share{};
    share->percent += event.percent(row.weight);
    share->samples += row.samples;
  }
}

}  // namespace

ReportDiff compare_reports(const Sessions& before, const Sessions& after,
                           const std::vector<std::string>& sort) {
  const auto seconds = [](const Session& session) {
    return run_seconds(session, read_watch_log(session), 0);
  };
  ReportDiff diff{seconds(*before.front()), seconds(*after.front())};
  std::vector<EntriesByKeys> entries;
  for (const auto& [sessions, side] :
       {std::pair(&before, &ReportDiff::Entry::before), {&after, &ReportDiff::Entry::after}}) {
    const Report report =
        build_report(*sessions, {.mode = default_query(*sessions).mode, .sort = sort});
    diff.keys = report.columns;
    for (const EventReport& event : report.events) {
      const size_t index =
          std::find_if(diff.events.begin(), diff.events.end(),
                       [&](const ReportDiff::Event& known) { return known.name == event.name; }) -
          diff.events.begin();
      if (index == diff.events.size()) diff.events.push_back({event.name});
      entries.resize(diff.events.size());
      add_side(report, event, side, entries[index]);
    }
  }
  std::erase_if(diff.keys,
                [](const ReportColumn& column) { return column.kind != ReportColumn::Kind::kKey; });
  for (size_t index = 0; index < entries.size(); ++index) {
    std::vector<ReportDiff::Entry>& ranked = diff.events[index].entries;
    for (auto& entry : entries[index]) ranked.push_back(std::move(entry.second));
    std::stable_sort(ranked.begin(), ranked.end(), [](const auto& a, const auto& b) {
      return std::abs(a.delta()) > std::abs(b.delta());
    });
  }
  return diff;
}

}  // namespace amdmem::analysis
