#include "amdmem/render/web_page.h"

#include <fmt/format.h>

#include <algorithm>

#include "markup.h"
#include "render/html/page_assets.h"
#include "sections.h"

namespace amdmem::render {
namespace {

std::string origin_line(const WebPage& page) {
  std::string line = "A profile of memory accesses, made by amdmem.";
  for (const analysis::Fact& fact : page.facts) {
    if (fact.name == "cmdline")
      return line + " Recorded with <code>" + html::escaped(fact.value) + "</code>";
  }
  return line;
}

}  // namespace

void write_web_page(const WebPage& page, Output& out) {
  struct Section {
    std::string_view id, heading;
    std::string markup;
    bool is_of_samples = true;
  };
  html::FindingCards cards = html::finding_cards(page);
  std::vector<Section> sections{
      {"overview", "Overview", html::overview_section(page, cards.count), false},
      {"findings", "Findings", std::move(cards.markup), false},
      {"types", "Types", html::types_section(page.types)},
      {"matrix", "Who contends with whom",
       page.findings ? html::matrix_section(*page.findings) : ""},
      {"levels", "Memory levels", html::levels_section(page.levels)},
      {"heat", "Addresses over time", html::heat_section(page.heat_maps)},
      {"lines", "Contended lines",
       page.findings ? html::lines_section(*page.findings, cards.count) : ""},
      {"rows", "Samples", html::rows_section(page)},
      {"recording", "Recording", html::facts_section(page.facts), false},
  };
  if (page.subject == WebPage::Subject::kSamples) {
    const auto rows = std::find_if(sections.begin(), sections.end(),
                                   [](const Section& section) { return section.id == "rows"; });
    std::rotate(sections.begin() + 1, rows, rows + 1);
  }
  std::erase_if(sections, [](const Section& section) { return section.markup.empty(); });

  out.print(
      "<!doctype html>\n<html lang=en><meta charset=utf-8>\n"
      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
      "'unsafe-inline'; script-src '{0}'\">\n"
      "<meta name=viewport content='width=device-width, initial-scale=1'>\n"
      "<title>amdmem: {1}</title>\n<style>{2}</style>\n"
      "<header><h1>amdmem: {1}</h1>{3}<nav>",
      html::kScriptHash, html::escaped(page.title), html::kStyleSheet,
      html::note(origin_line(page)));
  for (const Section& section : sections)
    out.print("<a href=#{}>{}</a> ", section.id, section.heading);
  out.write("</nav></header>\n<main>\n");
  for (const Section& section : sections) {
    out.print("<section id={}><h2>{}</h2>\n{}{}</section>\n", section.id, section.heading,
              section.is_of_samples ? html::filter_reminder(page) : "", section.markup);
  }
  out.print("</main><script>{}</script></html>\n", html::kScript);
}

}  // namespace amdmem::render
