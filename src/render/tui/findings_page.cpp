#include <fmt/format.h>

#include "amdmem/base/text.h"
#include "amdmem/render/account.h"
#include "amdmem/render/advice.h"
#include "amdmem/render/pages.h"
#include "amdmem/render/patch_text.h"
#include "amdmem/render/trials.h"
#include "code_pages.h"
#include "render/wording/wording.h"

namespace amdmem::render {
namespace {

using analysis::CacheLine;
using analysis::Finding;
using analysis::FindingReport;
using analysis::LineOffset;

// As in perf, "d" shows details too.
PageRow opening(std::string text, Tone tone, const Action& open) {
  return {std::move(text), tone, {{kKeyEnter, open}, {'d', open}}};
}

PageRow prose(std::string text, Tone tone = Tone::kPlain) {
  return {std::move(text), tone, {}, true};
}

std::string count_columns(const FindingReport& report, const analysis::AccessCounts& counts) {
  return fmt::format("{:>8} {:>8} {:>7}", counts.loads, counts.stores,
                     report.sees_hitm ? std::to_string(counts.hitm()) : "N/A");
}

constexpr const char* kCountHeadings = "   Loads   Stores    HITM";

Page offset_page(const Analyses& analyses, const FindingReport& report, const LineOffset& offset) {
  Page page{fmt::format("{} at offset {}, threads {}", offset.label, offset.offset,
                        format_ranges(offset.tids)),
            fmt::format("{}  Code", kCountHeadings)};
  for (const analysis::CodeSite& site : offset.code) {
    const analysis::NamedInstruction& named = *site.instruction;
    PageRow row{fmt::format("{}  {} {}", count_columns(report, site.counts),
                            named.symbol.empty() ? fmt::format("{:#x}", named.ip) : named.symbol,
                            named.source.brief())};
    if (!named.symbol.empty())
      row.actions[kKeyEnter] = row.actions['a'] = open_annotation(analyses, named.symbol, named.ip);
    page.rows.push_back(std::move(row));
  }
  page.rows.push_back({});
  page.rows.push_back(
      {offset.callers.empty() ? "Record with -g to see the callers." : "Callers:", Tone::kDim});
  for (PageRow& row : call_tree_rows(analyses, offset.callers, 0))
    page.rows.push_back(std::move(row));
  page.help = {{"Enter a", "annotate the function"}};
  return page;
}

void add_line(Page& page, const Analyses& analyses, const FindingReport& report,
              const CacheLine& line) {
  page.help = {{"Enter d", "show the offset's code and callers"},
               {"a", "annotate its busiest function"}};
  page.rows.push_back({});
  page.rows.push_back({fmt::format("Line {:#x} of process {}: {}, {:.1f}%", line.address, line.pid,
                                   analysis::verdict_name(line.verdict), line.cost_percent),
                       Tone::kBold});
  Output picture;
  print_line_picture(report, line, picture);
  for (const std::string_view row : split(picture.text(), '\n'))
    page.rows.push_back({std::string(row)});
  page.rows.push_back({fmt::format("Offset {}  Field, and threads", kCountHeadings), Tone::kDim});
  for (const LineOffset& offset : line.offsets) {
    if (page.first_choice == 0) page.first_choice = page.rows.size();
    PageRow row =
        opening(fmt::format("{:>6} {}  {}  {}", offset.offset, count_columns(report, offset.counts),
                            offset.label, format_ranges(offset.tids)),
                offset.contended ? Tone::kPlain : Tone::kDim,
                [&](Browser& browser) { browser.open(offset_page(analyses, report, offset)); });
    if (!offset.code.empty() && !offset.code[0].instruction->symbol.empty())
      row.actions['a'] = open_annotation(analyses, offset.code[0].instruction->symbol,
                                         offset.code[0].instruction->ip);
    page.rows.push_back(std::move(row));
  }
}

Page finding_page(const Analyses& analyses, const FindingReport& report, const Finding& finding) {
  Page page{fmt::format("Finding {} of {}: {}", &finding - report.findings.data() + 1,
                        report.findings.size(), finding.kind())};
  const AdviceCard card = advice_card(report, finding);
  page.rows = {prose(card.summary),
               {},
               prose("Cost: " + card.cost),
               prose("Fix: " + card.advice, Tone::kGreen),
               prose("Code: " + card.code),
               prose("Seen: " + card.evidence),
               prose("Try: " + try_command(report, finding))};
  if (const analysis::Contention* contention = finding.contention()) {
    for (const uint32_t line : contention->lines)
      add_line(page, analyses, report, report.lines[line]);
    page.rows.push_back({});
    for (const std::string& line : patch_lines(*contention->advice)) page.rows.push_back({line});
    return page;
  }
  page.rows.push_back({});
  page.first_choice = page.rows.size();
  for (const std::string& function : finding.code.functions) {
    const Action annotate = open_annotation(analyses, function);
    page.rows.push_back({function, Tone::kPlain, {{kKeyEnter, annotate}, {'a', annotate}}});
  }
  page.help = {{"Enter a", "annotate the function"}};
  return page;
}

Page all_lines_page(const Analyses& analyses, const FindingReport& report) {
  Page page{counted(report.lines.size(), "cache line")};
  for (const CacheLine& line : report.lines) add_line(page, analyses, report, line);
  return page;
}

}  // namespace

Page findings_page(const Analyses& analyses, const FindingReport& report) {
  Page page{findings_heading(report)};
  if (report.account) {
    const AccountTable account = account_table(report);
    page.rows = {prose(account.summary, Tone::kPlain), {}};
    Output text;
    print_account_rows(account, {}, text);
    for (const std::string_view row : split(text.text(), '\n'))
      page.rows.push_back({std::string(row)});
    page.rows.push_back({});
    page.first_choice = page.rows.size();
  }
  for (const Finding& finding : report.findings) {
    const Action open = [&](Browser& browser) {
      browser.open(finding_page(analyses, report, finding));
    };
    const AdviceCard card = advice_card(report, finding);
    const double saving = finding.saving().percent;
    page.rows.push_back(
        opening(fmt::format("{:>5.1f}%  {}", saving, card.title), tone_for_percent(saving), open));
    page.rows.push_back(opening("        " + card.summary, Tone::kPlain, open));
    page.rows.back().is_prose = true;
  }
  page.rows.push_back({});
  for (const analysis::Note& note : report.notes)
    page.rows.push_back(prose(note_text(note), Tone::kDim));
  page.actions['l'] = [&](Browser& browser) { browser.open(all_lines_page(analyses, report)); };
  page.help = {{"Enter d", "show the finding's advice, lines and offsets"},
               {"l", "list every cache line"}};
  return page;
}

}  // namespace amdmem::render
