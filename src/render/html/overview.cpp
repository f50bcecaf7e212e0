#include <fmt/format.h>

#include <algorithm>

#include "amdmem/base/text.h"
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

std::string headline(const WebPage& page) {
  if (!page.findings)
    return "<b>Contention was not looked for:</b> that needs samples of memory accesses in every "
           "recording.";
  const FindingReport& sharing = *page.findings;
  const std::string scope =
      fmt::format("{} sample{}{}", grouped(sharing.samples), sharing.samples == 1 ? "" : "s",
                  page.filters.empty() ? "" : " left by the filter " + filter_markup(page));
  if (sharing.findings.empty()) {
    return sharing.undecided ? fmt::format("<b>No verdict</b> from {}. {}", scope,
                                           prose(note_text(*sharing.undecided)))
                             : fmt::format("<b>{}</b> in {}.",
                                           page.has_loops ? "Nothing worth changing was found"
                                                          : "No contention was found",
                                           scope);
  }
  return fmt::format("<b>{}</b> in {}. The worst: <a href=#finding-1>{}</a>.",
                     counted(sharing.findings.size(), "finding"), scope,
                     escaped(advice_card(sharing, sharing.findings.front()).title));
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
  return table.markup(sharing.findings.size());
}

}  // namespace

std::string filter_reminder(const WebPage& page) {
  return page.filters.empty() ? "" : note("Filtered by " + filter_markup(page) + ".");
}

std::string overview_section(const WebPage& page, size_t cards) {
  std::string markup = "<p class=lead>" + headline(page);
  markup += "</p>\n";
  if (page.findings) {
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
