#include <fmt/format.h>

#include <algorithm>

#include "amdmem/base/text.h"
#include "amdmem/render/account.h"
#include "amdmem/render/patch_text.h"
#include "amdmem/render/sharing.h"
#include "markup.h"
#include "sections.h"

namespace amdmem::render::html {
namespace {

using analysis::Finding;
using analysis::FindingReport;

std::string filter_markup(const WebPage& page) {
  return "<code>" + escaped(join(page.filters, " "), 1000) + "</code>";
}

std::string findings_headline(const WebPage& page) {
  if (!page.findings)
    return "<b>Contention was not looked for:</b> that needs samples of memory accesses in every "
           "recording.";
  const FindingReport& sharing = *page.findings;
  const std::string scope =
      fmt::format("{} sample{}{}", grouped(sharing.samples), sharing.samples == 1 ? "" : "s",
                  page.filters.empty() ? "" : " left by the filter " + filter_markup(page));
  if (sharing.findings.empty()) {
    return !sharing.can_clear() ? fmt::format("<b>No verdict</b> from {}. {}", scope,
                                              prose(note_text(*sharing.undecided)))
                                : fmt::format("<b>{}</b> in {}.",
                                              page.subject == WebPage::Subject::kAdvice
                                                  ? "Nothing worth changing was found"
                                                  : "No contention was found",
                                              scope);
  }
  return fmt::format("<b>{}</b> in {}. The worst: <a href=#finding-1>{}</a>.",
                     counted(sharing.findings.size(), "finding"), scope,
                     escaped(advice_card(sharing, sharing.findings.front()).title));
}

std::string layout_headline(const std::vector<LayoutTable>& types) {
  if (types.empty())
    return "<b>No sample touched a struct of the program's own.</b> Build with <code>-g</code>, "
           "and "
           "record with <code>--heap</code>.";
  const auto best = std::find_if(types.begin(), types.end(), [](const LayoutTable& type) {
    return !type.better_order.empty();
  });
  if (best == types.end()) {
    return fmt::format(
        "<b>No better order of members was found</b> for the {} that samples touched. "
        "<code>amdmem advise</code> says whether to split or pad one.",
        counted(types.size(), "type"));
  }
  return fmt::format("<b>Reorder <a href=#type-{}>{}</a>.</b> {}", best - types.begin() + 1,
                     escaped(best->title), prose(best->better_order));
}

std::string samples_headline(const analysis::Report& report) {
  uint64_t samples = 0;
  for (const analysis::EventReport& event : report.events) samples += event.samples;
  std::vector<std::string> keys;
  for (const analysis::ReportColumn& column : report.columns) {
    if (column.kind == analysis::ReportColumn::Kind::kKey) keys.push_back(column.header);
  }
  return fmt::format("<b>{} samples</b>, by {}, are in the table below.", grouped(samples),
                     escaped(join_as_prose(keys, 3)));
}

// The answer to the command's own question.
std::string opening(const WebPage& page, size_t cards) {
  const auto lead = [](const std::string& markup) { return "<p class=lead>" + markup + "</p>\n"; };
  switch (page.subject) {
    case WebPage::Subject::kLayout:
      return lead(layout_headline(page.types));
    case WebPage::Subject::kSamples:
      return lead(samples_headline(page.report) + " " + findings_headline(page));
    case WebPage::Subject::kAdvice:
      return lead(prose(account_table(*page.findings).summary)) +
             account_picture(*page.findings, cards) + lead(findings_headline(page));
    case WebPage::Subject::kContention:
      break;
  }
  return lead(findings_headline(page));
}

std::string caveat_box(std::string_view title, const std::vector<std::string>& items) {
  if (items.empty()) return "";
  const std::string list = "<li>" + join(items, "\n<li>");
  return fmt::format("<aside class=caveats><h3>{}</h3><ul>{}</ul>{}</aside>\n", title, list,
                     glossary_for(list));
}

std::vector<std::string> qualifications(const WebPage& page) {
  constexpr size_t kMaxWarnings = 30;
  std::vector<std::string> items;
  if (!page.filters.empty())
    items.push_back("<b>Filtered.</b> The whole page leaves out every sample that does not pass " +
                    filter_markup(page) + ". Contention with what was left out cannot show.");
  if (page.report.lost > 0)
    items.push_back(
        fmt::format("<b>Lost.</b> The recording dropped {} of its samples, so counts are too low.",
                    grouped(page.report.lost)));
  for (size_t i = 0; i < std::min(page.warnings.size(), kMaxWarnings); ++i)
    items.push_back("<b>Warning.</b> " + prose(page.warnings[i]));
  if (page.warnings.size() > kMaxWarnings)
    items.push_back("And " + counted(page.warnings.size() - kMaxWarnings, "more warning") + ".");
  if (!page.findings) return items;
  for (const analysis::Note& each : page.findings->notes) {
    if (!page.findings->findings.empty() || each != page.findings->undecided)
      items.push_back(prose(note_text(each)));
  }
  return items;
}

std::vector<std::string> blind_spots(const WebPage& page) {
  std::vector<std::string> items{
      "Code that did not run while it was recorded, and contention that takes more threads, CPUs "
      "or load than this run had.",
      "Sharing too rare to be sampled: only a small part of all accesses is."};
  if (page.report.source == analysis::SourceKind::kSoftware)
    items.emplace_back(
        "Accesses made by the kernel, and those whose address the software source cannot work "
        "out.");
  return items;
}

std::string ranking(const FindingReport& sharing, size_t cards) {
  DataTable table({{"No.", true, "#finding-"},
                   {"Finding"},
                   {"Saving", true},
                   {"Saving is"},
                   {"Share", true},
                   {"Patch"},
                   {"Functions"}});
  for (size_t i = 0; i < cards; ++i) {
    const Finding& finding = sharing.findings[i];
    const analysis::Contention* contention = finding.contention();
    table.add_row({std::to_string(i + 1), advice_card(sharing, finding).title,
                   range_text(finding.saving()),
                   finding.measured   ? "measured"
                   : finding.estimate ? "estimated"
                                      : "unknown",
                   fmt::format("{:.2f}%", finding.share.percent),
                   contention == nullptr || patch_lines(*contention->advice).empty() ? "" : "yes",
                   join_as_prose(finding.code.functions, 2)});
  }
  return "<div id=ranking>" + table.markup(sharing.findings.size()) + "</div>";
}

}  // namespace

std::string filter_reminder(const WebPage& page) {
  return page.filters.empty() ? "" : note("Filtered by " + filter_markup(page) + ".");
}

std::string overview_section(const WebPage& page, size_t cards) {
  std::string markup = opening(page, cards);
  if (page.findings &&
      (page.subject == WebPage::Subject::kContention || !page.findings->lines.empty())) {
    markup +=
        note(fmt::format("CPUs pass memory to each other in <dfn>cache lines</dfn> of {} bytes. A "
                         "line is <dfn>contended</dfn> when one thread keeps writing it while "
                         "another uses it, so that they wait for each other.",
                         page.findings->line_size));
  }
  markup += caveat_box("What qualifies this result", qualifications(page));
  if (!page.findings) return markup;
  return markup + (page.findings->findings.empty()
                       ? caveat_box("What this recording could have missed", blind_spots(page))
                       : ranking(*page.findings, cards));
}

}  // namespace amdmem::render::html
