#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "amdmem/analysis/source_excerpt.h"
#include "amdmem/base/text.h"
#include "amdmem/render/sharing.h"
#include "markup.h"
#include "sections.h"

namespace amdmem::render::html {
namespace {

using analysis::AccessCounts;
using analysis::CacheLine;
using analysis::CodeSite;
using analysis::Finding;
using analysis::LineOffset;
using analysis::NamedInstruction;
using analysis::SharingReport;

const std::vector<SortableTable::Column> kCountColumns{
    {"Loads", true}, {"Stores", true}, {"HITMs", true}, {"Cycles", true}};

SortableTable table_with_counts(std::vector<SortableTable::Column> columns) {
  columns.insert(columns.end(), kCountColumns.begin(), kCountColumns.end());
  return SortableTable(std::move(columns));
}

std::vector<std::string> with_counts(std::vector<std::string> cells, const AccessCounts& counts,
                                     const SharingReport& sharing) {
  cells.insert(cells.end(),
               {grouped(counts.loads), grouped(counts.stores),
                sharing.sees_hitm ? grouped(counts.hitm()) : "N/A",
                counts.timed_loads == 0 ? "N/A" : grouped(counts.latency / counts.timed_loads)});
  return cells;
}

std::string function_of(const NamedInstruction& code) {
  if (!code.function.empty()) return code.function;
  return code.symbol.empty() ? fmt::format("{:#x}", code.ip) : code.symbol;
}

std::string code_table(const CacheLine& line, const SharingReport& sharing) {
  constexpr size_t kSitesPerOffset = 3, kMaxRows = 16;
  SortableTable table =
      table_with_counts({{"Byte", true}, {"Field"}, {"Function"}, {"Source"}, {"Threads", true}});
  size_t rows = 0, total = 0;
  for (const LineOffset& offset : line.offsets) {
    total += offset.code.size();
    for (size_t i = 0; i < std::min(offset.code.size(), kSitesPerOffset) && rows++ < kMaxRows;
         ++i) {
      const CodeSite& site = offset.code[i];
      table.add_row(
          with_counts({std::to_string(offset.offset), offset.label, function_of(*site.instruction),
                       site.instruction->source.brief(), grouped(site.tids.size())},
                      site.counts, sharing));
    }
  }
  return table.markup(total);
}

std::string excerpt(const NamedInstruction& code) {
  std::string lines;
  for (const auto& [number, text] : analysis::source_excerpt(code.source, 1)) {
    const std::string shown = fmt::format(
        "{:5}  {}", number, escaped(absl::StrReplaceAll(text, {{"\t", "    "}, {"\r", ""}})));
    lines += number == code.source.line ? "<mark>" + shown + "</mark>\n" : shown + "\n";
  }
  if (lines.empty()) return "";
  return fmt::format(
      "<figure><figcaption>{} in <code>{}</code></figcaption><pre>{}</pre></figure>\n",
      escaped(code.source.brief()), escaped(function_of(code), 60), lines);
}

// The busiest line of code for each contended offset.
std::string excerpts(const CacheLine& line) {
  constexpr size_t kMaxExcerpts = 4;
  std::set<std::string> shown;
  std::string figures;
  for (const LineOffset& offset : line.offsets) {
    if (!offset.contended || offset.code.empty() || shown.size() == kMaxExcerpts) continue;
    const NamedInstruction& busiest = *offset.code[0].instruction;
    if (shown.insert(busiest.source.brief()).second) figures += excerpt(busiest);
  }
  return "<div class=sources>" + figures + "</div>\n";
}

std::string line_caption(const CacheLine& line) {
  return fmt::format("Line <code>{:#x}</code> of process {}, in {}", line.address, line.pid,
                     escaped(region_text(line.region)));
}

std::string finding_card(const Finding& finding, size_t number, const SharingReport& sharing) {
  constexpr size_t kLinesDrawn = 3, kFindingsOpen = 5;
  std::string card = fmt::format(
      "<article class=finding><h3>{}. <span class='verdict {}'>{}</span> {}</h3>\n"
      "<p>{}</p>\n<p><b>Cost.</b> {}</p>\n<p class=advice><b>What to do.</b> {}</p>\n",
      number, verdict_name(finding.verdict), verdict_title(finding.verdict),
      escaped(place_text(sharing, finding)), prose(summary_text(*finding.advice)),
      cost_text(finding), prose(advice_text(*finding.advice)));
  for (size_t i = 0; i < std::min(finding.lines.size(), kLinesDrawn); ++i) {
    const CacheLine& line = sharing.lines[finding.lines[i]];
    card += fmt::format("<details{}><summary>{}</summary>\n{}{}{}</details>\n",
                        i == 0 && number <= kFindingsOpen ? " open" : "", line_caption(line),
                        line_picture(line, sharing.line_size), i == 0 ? excerpts(line) : "",
                        code_table(line, sharing));
  }
  if (finding.lines.size() > kLinesDrawn) {
    card += fmt::format("<p class=note>And {} with the same cause.</p>\n",
                        counted(finding.lines.size() - kLinesDrawn, "more line"));
  }
  return card + "</article>\n";
}

}  // namespace

std::string findings_section(const SharingReport& sharing) {
  constexpr size_t kLargestSection = 1'000'000, kMaxFindings = 25;
  std::string markup = sharing.findings.empty()
                           ? "<p class=clean>No cache line is contended in this recording.</p>\n"
                           : "<p class=note>In each picture, W on a solid cell is a byte that the "
                             "thread writes, and "
                             "r on a pale one is a byte that it only reads.</p>\n";
  size_t shown = 0;
  for (; shown < std::min(sharing.findings.size(), kMaxFindings) && markup.size() < kLargestSection;
       ++shown) {
    markup += finding_card(sharing.findings[shown], shown + 1, sharing);
  }
  if (shown < sharing.findings.size()) {
    markup += fmt::format("<p class=note>amdmem c2c lists {}.</p>\n",
                          counted(sharing.findings.size() - shown, "more finding"));
  }
  for (const analysis::Note& note : sharing.notes)
    markup += "<p class=note>" + prose(note_text(note)) + "</p>\n";
  return markup;
}

std::string lines_section(const SharingReport& sharing) {
  if (sharing.lines.empty()) return "";
  SortableTable table = table_with_counts(
      {{"Cost", true}, {"Line"}, {"Process", true}, {"Verdict"}, {"Object"}, {"Allocated at"}});
  for (const CacheLine& line : sharing.lines) {
    if (!table.add_row(with_counts(
            {fmt::format("{:.2f}%", line.cost_percent), fmt::format("{:#x}", line.address),
             std::to_string(line.pid), std::string(verdict_title(line.verdict)),
             line.object.empty() ? line.type : line.object, line.allocated_at},
            line.counts, sharing))) {
      break;
    }
  }
  return table.markup(sharing.lines.size());
}

}  // namespace amdmem::render::html
