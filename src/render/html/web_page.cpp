#include "amdmem/render/web_page.h"

#include <fmt/core.h>

#include "amdmem/base/text.h"
#include "markup.h"
#include "page_assets.h"
#include "sections.h"

namespace amdmem::render {
namespace {

using html::escaped;
using html::grouped;
using html::SortableTable;

std::string rows_section(const analysis::Report& report) {
  constexpr size_t kMaxRows = 1000, kMaxEvents = 6;
  std::vector<SortableTable::Column> columns;
  for (const analysis::ReportColumn& column : report.columns) {
    columns.push_back({column.header, column.kind != analysis::ReportColumn::Kind::kKey});
  }
  std::string markup;
  size_t events = 0;
  for (const analysis::EventReport& event : report.events) {
    if (event.row_count == 0 || ++events > kMaxEvents) continue;
    SortableTable table(columns);
    for (const analysis::ReportRow& row : top_rows(report, event, kMaxRows))
      table.add_row(row.cells);
    markup += fmt::format("<h3><code>{}</code>, {} samples</h3>\n{}", escaped(event.name),
                          grouped(event.samples), table.markup(event.row_count));
  }
  if (events > kMaxEvents) {
    markup += fmt::format("<p class=note>amdmem report lists {}.</p>\n",
                          counted(events - kMaxEvents, "more event"));
  }
  return markup;
}

std::string facts_section(const std::vector<analysis::Fact>& facts) {
  SortableTable table({{"Item"}, {"Value"}});
  for (const analysis::Fact& fact : facts) table.add_row({fact.name, fact.value});
  return table.markup(facts.size());
}

std::string totals_line(const WebPage& page) {
  uint64_t samples = 0;
  for (const analysis::EventReport& event : page.report.events) samples += event.samples;
  return fmt::format("{}{} samples, {} lost; source: {}",
                     page.sharing ? counted(page.sharing->findings.size(), "finding") + " in " : "",
                     grouped(samples), grouped(page.report.lost), source_name(page.report.source));
}

}  // namespace

void write_web_page(const WebPage& page, Output& out) {
  struct Section {
    std::string_view id, heading;
    std::string markup;
  };
  const auto of_sharing = [&](auto section) { return page.sharing ? section(*page.sharing) : ""; };
  std::vector<Section> sections{
      {"findings", "Findings", of_sharing(html::findings_section)},
      {"matrix", "Who contends with whom", of_sharing(html::matrix_section)},
      {"levels", "Memory levels", html::levels_section(page.levels)},
      {"heat", "Addresses over time", html::heat_section(page.heat_maps)},
      {"lines", "Contended lines", of_sharing(html::lines_section)},
      {"rows", "Samples", rows_section(page.report)},
      {"recording", "Recording", facts_section(page.facts)},
  };
  std::erase_if(sections, [](const Section& section) { return section.markup.empty(); });

  out.print(
      "<!doctype html>\n<html lang=en><meta charset=utf-8>\n"
      "<meta http-equiv=Content-Security-Policy content=\"{0}\">\n"
      "<meta name=viewport content='width=device-width, initial-scale=1'>\n"
      "<title>amdmem: {1}</title>\n<style>{2}</style>\n<script>{3}</script>\n"
      "<header><h1>amdmem: {1}</h1><p class=note>{4}</p><nav>",
      html::kContentPolicy, escaped(page.title), html::kStyleSheet, html::kScript,
      totals_line(page));
  for (const Section& section : sections) {
    out.print("<a href=#{}>{}</a> ", section.id, section.heading);
  }
  out.write("</nav></header>\n<main>\n");
  for (const Section& section : sections) {
    out.print("<section id={}><h2>{}</h2>\n{}</section>\n", section.id, section.heading,
              section.markup);
  }
  out.write("</main></html>\n");
}

}  // namespace amdmem::render
