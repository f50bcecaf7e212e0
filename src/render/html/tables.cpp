#include <fmt/format.h>

#include <algorithm>

#include "amdmem/analysis/type_names.h"
#include "amdmem/base/text.h"
#include "amdmem/render/sharing.h"
#include "markup.h"
#include "sections.h"

namespace amdmem::render::html {
namespace {

using analysis::FindingReport;

// A source that sees no HITMs or latency says so once, in the overview.
std::vector<DataTable::Column> with_count_columns(std::vector<DataTable::Column> columns,
                                                  const FindingReport& sharing) {
  columns.insert(columns.end(), {{"Loads", true}, {"Stores", true}});
  if (sharing.sees_hitm) columns.push_back({"HITMs", true});
  if (sharing.sees_latency) columns.push_back({"Cycles a load", true});
  return columns;
}

std::vector<std::string> with_counts(std::vector<std::string> cells,
                                     const analysis::AccessCounts& counts,
                                     const FindingReport& sharing) {
  cells.insert(cells.end(), {grouped(counts.loads), grouped(counts.stores)});
  if (sharing.sees_hitm) cells.push_back(grouped(counts.hitm()));
  if (sharing.sees_latency)
    cells.push_back(counts.timed_loads == 0 ? "N/A" : grouped(counts.latency / counts.timed_loads));
  return cells;
}

std::string counts_glossary(const FindingReport& sharing) {
  return glossary_for(sharing.sees_hitm ? "HITM" : "");
}

std::string event_table(const analysis::Report& report, const analysis::EventReport& event,
                        size_t room) {
  constexpr size_t kMaxRows = 50'000;
  std::vector<DataTable::Column> columns;
  for (const analysis::ReportColumn& column : report.columns)
    columns.push_back({column.header, column.kind != analysis::ReportColumn::Kind::kKey});
  if (!event.call_trees.empty()) columns.push_back({"Call graph"});
  DataTable table(columns, room);
  size_t number = 0;
  for (analysis::ReportRow& row : top_rows(report, event, kMaxRows)) {
    const auto tree = event.call_trees.find(number++);
    if (!table.add_row(std::move(row.cells), tree == event.call_trees.end()
                                                 ? "too few samples"
                                                 : callers("Show", tree->second, event.weight)))
      break;
  }
  return fmt::format("<h3><code>{}</code>, {} samples</h3>\n{}{}", escaped(event.name),
                     grouped(event.samples),
                     event.call_trees.empty()
                         ? ""
                         : note("Only the busiest rows have a call graph. For more, lower the "
                                "limit, as with <code>amdmem report -g graph,0.01</code>."),
                     table.markup(event.row_count));
}

}  // namespace

std::string function_of(const analysis::NamedInstruction& code) {
  if (!code.function.empty()) return code.function;
  return code.symbol.empty() ? fmt::format("{:#x}", code.ip) : code.symbol;
}

std::string code_table(const analysis::CacheLine& line, const FindingReport& sharing) {
  constexpr size_t kRoom = 4000;
  DataTable table(
      with_count_columns({{"Byte", true}, {"Field"}, {"Function"}, {"Source"}, {"Threads", true}},
                         sharing),
      kRoom);
  // Each offset's busiest instruction comes before any offset's second.
  for (size_t rank = 0, added = 1; added > 0; ++rank) {
    added = 0;
    for (const analysis::LineOffset& offset : line.offsets) {
      if (rank >= offset.code.size()) continue;
      const analysis::CodeSite& site = offset.code[rank];
      table.add_row(with_counts(
          {std::to_string(offset.offset), offset.label,
           analysis::short_name(function_of(*site.instruction), site.instruction->language),
           site.instruction->source.brief(), grouped(site.tids.size())},
          site.counts, sharing));
      ++added;
    }
  }
  return table.markup() + counts_glossary(sharing);
}

std::string lines_section(const FindingReport& sharing, size_t cards) {
  constexpr size_t kRoom = 300'000;
  if (sharing.lines.empty()) return "";
  std::vector<std::string> finding_of_line(sharing.lines.size());
  for (size_t i = 0; i < cards; ++i) {
    const analysis::Contention* contention = sharing.findings[i].contention();
    if (contention == nullptr) continue;
    for (const uint32_t line : contention->lines) finding_of_line[line] = std::to_string(i + 1);
  }
  DataTable table(with_count_columns({{"Finding", true, "#finding-"},
                                      {"Share", true},
                                      {"Line"},
                                      {"Process", true},
                                      {"Kind"},
                                      {"Data"},
                                      {"Allocated at"}},
                                     sharing),
                  kRoom);
  for (size_t i = 0; i < sharing.lines.size(); ++i) {
    const analysis::CacheLine& line = sharing.lines[i];
    if (!table.add_row(
            with_counts({finding_of_line[i], fmt::format("{:.2f}%", line.cost_percent),
                         fmt::format("{:#x}", line.address), std::to_string(line.pid),
                         std::string(verdict_title(line.verdict)),
                         line.object.empty() ? line.type : line.object, line.allocated_at},
                        line.counts, sharing)))
      break;
  }
  return table.markup(sharing.lines.size()) + counts_glossary(sharing);
}

std::string rows_section(const WebPage& page) {
  constexpr size_t kRoom = 2'000'000, kMaxEvents = 6;
  const analysis::Report& report = page.report;
  std::vector<const analysis::EventReport*> events;
  for (const analysis::EventReport& event : report.events)
    if (event.row_count != 0) events.push_back(&event);
  if (events.empty()) return "";
  const size_t shown = std::min(events.size(), kMaxEvents);
  std::string markup, headers;
  if (!page.row_filters.empty())
    markup += note("These tables leave out rows by <code>" + escaped(join(page.row_filters, " ")) +
                   "</code>.");
  for (size_t i = 0; i < shown; ++i)
    markup +=
        event_table(report, *events[i], (kRoom - std::min(markup.size(), kRoom)) / (shown - i));
  if (shown < events.size())
    markup += note("amdmem report lists " + counted(events.size() - shown, "more event") + ".");
  for (const analysis::ReportColumn& column : report.columns) headers += column.header + ",";
  return markup + glossary_for(headers + (markup.find(">N/A<") != std::string::npos ? "N/A" : ""));
}

std::string facts_section(const std::vector<analysis::Fact>& facts) {
  DataTable table({{"Item"}, {"Value"}}, 50'000);
  for (const analysis::Fact& fact : facts) table.add_row({fact.name, fact.value});
  return table.markup();
}

}  // namespace amdmem::render::html
