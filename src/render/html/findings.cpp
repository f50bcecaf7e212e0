#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "amdmem/analysis/fix.h"
#include "amdmem/base/text.h"
#include "amdmem/render/patch_text.h"
#include "amdmem/render/sharing.h"
#include "markup.h"
#include "sections.h"

namespace amdmem::render::html {
namespace {

using analysis::CacheLine;
using analysis::Finding;
using analysis::LineOffset;

std::string_view verdict_meaning(analysis::Verdict verdict) {
  constexpr std::string_view kMeanings[] = {
      "Threads contend for a cache line, but the samples do not say on which bytes.",
      "Threads use different bytes that happen to lie in one cache line.",
      "Threads use the same bytes, so moving data apart would not help.",
      "Threads share some bytes of a cache line, and use others that only happen to lie in it."};
  return kMeanings[static_cast<size_t>(verdict)];
}

std::string excerpt(const symbols::SourceLine& source, const std::string& function,
                    const analysis::Excerpts& excerpts) {
  const auto found = excerpts.find({source.file, source.line});
  if (found == excerpts.end() || found->second.empty()) return "";
  std::string lines;
  for (const auto& [number, text] : found->second) {
    const std::string shown = fmt::format(
        "{:5}  {}", number, escaped(absl::StrReplaceAll(text, {{"\t", "    "}, {"\r", ""}})));
    lines += number == source.line ? "<mark>" + shown + "</mark>\n" : shown + "\n";
  }
  return fmt::format(
      "<figure><figcaption>{} in <code>{}</code></figcaption><pre>{}</pre></figure>\n",
      escaped(source.brief()), escaped(function, 60), lines);
}

// The busiest line of code for each contended offset, and who calls it.
std::string code_views(const CacheLine& line, const analysis::Excerpts& excerpts) {
  constexpr size_t kMaxViews = 4;
  std::set<std::string> shown;
  std::string figures, trees;
  size_t tree_count = 0;
  for (const LineOffset& offset : line.offsets) {
    if (!offset.contended || offset.code.empty()) continue;
    const analysis::NamedInstruction& busiest = *offset.code[0].instruction;
    if (shown.size() < kMaxViews && shown.insert(busiest.source.brief()).second)
      figures += excerpt(busiest.source, function_of(busiest), excerpts);
    if (tree_count++ < kMaxViews)
      trees += callers("Calls that reach " + offset.label, offset.callers, 0);
  }
  return "<div class=sources>" + figures + "</div>\n" + trees;
}

std::string patch_entry(const Finding& finding, size_t number) {
  if (finding.contention() == nullptr)
    return "<dt>Patch<dd>None: other code may rely on this layout or order.";
  const analysis::Advice& advice = *finding.contention()->advice;
  constexpr size_t kMaxLines = 200;
  const std::vector<std::string> lines = patch_lines(advice);
  if (lines.empty()) return "<dt>Patch<dd>None: " + prose(refusal_text(advice.patch.refusal)) + ".";
  std::string markup;
  for (size_t i = 0; i < std::min(lines.size(), kMaxLines); ++i) {
    const std::string& line = lines[i];
    const bool names_file = line.starts_with("+++ ") || line.starts_with("--- ");
    const std::string_view tag = names_file              ? "b"
                                 : line.starts_with('+') ? "ins"
                                 : line.starts_with('-') ? "del"
                                                         : "";
    markup +=
        tag.empty() ? escaped(line) + "\n" : fmt::format("<{0}>{1}</{0}>\n", tag, escaped(line));
  }
  if (lines.size() > kMaxLines) markup += counted(lines.size() - kMaxLines, "more line");
  // What is shown has lost its tabs and carriage returns, so the link carries the bytes.
  return fmt::format(
      "<dt>Patch<dd><pre>{}</pre><p class=controls><a class=patch download=finding-{}.diff "
      "href='data:text/x-diff;base64,{}'>Download</a></p>{}",
      markup, number, absl::Base64Escape(patch_text(advice)),
      note("A proposal, for <code>git apply</code> or <code>patch -p1</code>."));
}

std::string statement(const AdviceCard& card) {
  return fmt::format(
      "<dl><dt>Problem<dd>{}\n<dt>Cost<dd>{}\n<dt>Fix<dd>{}\n<dt>Code<dd><code>{}</code>\n"
      "<dt>Evidence<dd>{}\n",
      prose(card.summary), prose(card.cost), prose(card.advice), escaped(card.code),
      prose(card.evidence));
}

std::string line_details(const analysis::Contention& contention, bool is_open,
                         const WebPage& page) {
  constexpr size_t kLinesDrawn = 3;
  const analysis::FindingReport& sharing = *page.findings;
  std::string markup;
  for (size_t i = 0; i < std::min(contention.lines.size(), kLinesDrawn); ++i) {
    const CacheLine& line = sharing.lines[contention.lines[i]];
    markup += fmt::format(
        "<details{}><summary>Cache line <code>{:#x}</code> of process {}, in "
        "{}</summary>\n{}{}{}</details>\n",
        i == 0 && is_open ? " open" : "", line.address, line.pid, escaped(region_text(line.region)),
        line_picture(line, sharing.line_size), i == 0 ? code_views(line, page.excerpts) : "",
        code_table(line, sharing));
  }
  if (contention.lines.size() > kLinesDrawn)
    markup += note(fmt::format("And <a href=#lines>{}</a> with the same cause.",
                               counted(contention.lines.size() - kLinesDrawn, "more line")));
  return markup;
}

}  // namespace

FindingCards finding_cards(const WebPage& page) {
  // Past the first size a card has only its words, and past the second there are no more.
  constexpr size_t kRoomForDetails = 1'500'000, kRoom = 1'800'000, kFindingsOpen = 3;
  FindingCards cards;
  if (!page.findings) return cards;
  for (const Finding& finding : page.findings->findings) {
    if (cards.markup.size() > kRoom) break;
    const size_t number = ++cards.count;
    const AdviceCard card = advice_card(*page.findings, finding);
    const analysis::Contention* contention = finding.contention();
    const std::string words =
        (contention != nullptr ? note(verdict_meaning(contention->verdict)) : "") + statement(card);
    const std::string details =
        cards.markup.size() >= kRoomForDetails ? note(
                                                     "The page has no room for this finding's "
                                                     "details; <code>--stdio</code> shows them.")
        : contention != nullptr
            ? line_details(*contention, number <= kFindingsOpen, page)
            : loop_picture(*page.findings, finding) +
                  excerpt(finding.code.source, join_as_prose(finding.code.functions, 1),
                          page.excerpts);
    cards.markup += fmt::format(
        "<article class='finding {1}' id=finding-{0}><header><h3><a href=#finding-{0} title='Link "
        "to "
        "this finding'>{0}.</a> {2}</h3><a "
        "class=back href=#ranking>Back</a></header>\n{3}{4}</dl>{5}{6}{7}</article>\n",
        number, finding.kind(), escaped(card.title), words, patch_entry(finding, number),
        glossary_for(words), filter_reminder(page), details);
  }
  return cards;
}

}  // namespace amdmem::render::html
