#include "amdmem/render/report_diff.h"

#include "amdmem/base/text.h"
#include "amdmem/render/table.h"
#include "render/sharing/run_times.h"

namespace amdmem::render {

using analysis::ReportDiff;
using MaybeShare = std::optional<ReportDiff::Share>;

void print_report_diff(const ReportDiff& diff, const Style& style, Output& out) {
  print_run_times(diff.before, diff.after, out);
  std::vector<Table::Column> columns;
  for (const char* header : {"Baseline", "Delta", "Samples before", "after"})
    columns.push_back({header, Align::kRight});
  for (const analysis::ReportColumn& key : diff.keys) columns.push_back({key.header});
  const auto samples = [](const MaybeShare& share) {
    return std::to_string(share ? share->samples : 0);
  };
  for (const ReportDiff::Event& event : diff.events) {
    out.print("\nEvent '{}'\n", printable(event.name));
    Table table(columns);
    for (const ReportDiff::Entry& entry : event.entries) {
      std::vector<Table::Cell> cells{
          entry.before ? fmt::format("{:.2f}%", entry.before->percent) : "",
          fmt::format("{:+.2f}%", entry.delta()), samples(entry.before), samples(entry.after)};
      cells.insert(cells.end(), entry.keys.begin(), entry.keys.end());
      table.add_row(std::move(cells));
    }
    table.print(out, style);
  }
}

void print_report_diff_json(const ReportDiff& diff, Output& out) {
  const auto share_json = [](const MaybeShare& share) {
    return share ? Json{{"overhead", share->percent}, {"samples", share->samples}} : Json();
  };
  Json events = Json::array();
  for (const ReportDiff::Event& event : diff.events) {
    Json rows = Json::array();
    for (const ReportDiff::Entry& entry : event.entries) {
      Json keys = Json::object();
      for (size_t key = 0; key < diff.keys.size(); ++key)
        keys[diff.keys[key].name] = entry.keys[key];
      rows.push_back({{"keys", std::move(keys)},
                      {"before", share_json(entry.before)},
                      {"after", share_json(entry.after)},
                      {"delta", entry.delta()}});
    }
    events.push_back({{"name", event.name}, {"rows", std::move(rows)}});
  }
  print_json({{"schema", 1},
              {"before", run_times_json(diff.before)},
              {"after", run_times_json(diff.after)},
              {"events", std::move(events)}},
             out);
}

}  // namespace amdmem::render
