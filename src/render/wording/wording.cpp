#include "render/wording/wording.h"

#include <algorithm>

#include "amdmem/analysis/fix.h"
#include "amdmem/analysis/type_names.h"
#include "amdmem/base/text.h"
#include "amdmem/render/advice.h"
#include "amdmem/render/patch_text.h"

namespace amdmem::render {

using analysis::Verdict;

namespace {

std::string percent_text(double percent) {
  return fmt::format("{:.{}f}%", percent, percent > 0 && percent < 0.95 ? 1 : 0);
}

std::string share_text(const analysis::Share& share) {
  return fmt::format("{:.{}f}% of {} {} in these instructions", share.percent,
                     share.percent < 1 ? 2 : 1, analysis::cost_basis_text(share.basis),
                     share.basis == analysis::CostBasis::kSamples ? "are" : "is");
}

}  // namespace

std::string_view verdict_title(Verdict verdict) {
  constexpr std::string_view kTitles[] = {"Contention", "False sharing", "True sharing",
                                          "Mixed sharing"};
  return kTitles[static_cast<size_t>(verdict)];
}

std::string_view confidence_name(analysis::Confidence confidence) {
  return confidence == analysis::Confidence::kConfirmed ? "confirmed" : "suspected";
}

std::string contention_evidence(const analysis::Contention& contention) {
  constexpr std::string_view kTravels[] = {
      "", " The line stays within one L3 complex.",
      " The line crosses between L3 complexes, which is slower than staying in one.",
      " The line crosses between sockets, the slowest way to go."};
  return fmt::format("{}{}",
                     contention.confidence == analysis::Confidence::kConfirmed
                         ? "Confirmed: watchpoints saw the threads alternate."
                         : "Suspected, from samples alone.",
                     kTravels[static_cast<size_t>(contention.travel)]);
}

std::string_view cost_basis_name(analysis::CostBasis basis) {
  constexpr std::string_view kNames[] = {"cpu-time", "load-latency", "samples"};
  return kNames[static_cast<size_t>(basis)];
}

std::string range_text(const analysis::Estimate& range) {
  return percent_text(range.low) + " to " + percent_text(range.high);
}

std::string findings_heading(const analysis::FindingReport& report) {
  return fmt::format("{} in {} from the {} source", counted(report.findings.size(), "finding"),
                     counted(report.samples, "sample"), report.source);
}

std::string region_text(const analysis::Region& region) {
  constexpr const char* kTexts[] = {"memory with no recorded mapping",
                                    "kernel memory",
                                    "shared memory",
                                    "the heap",
                                    "the stack",
                                    "anonymous memory"};
  if (region.kind == analysis::Region::Kind::kShared && !region.file.empty())
    return "the shared mapping of " + region.file;
  return region.kind == analysis::Region::Kind::kFile ? region.file
                                                      : kTexts[static_cast<size_t>(region.kind)];
}

std::string place_text(const analysis::FindingReport& report, const analysis::Finding& finding) {
  const analysis::FindingData& data = finding.data;
  const analysis::Contention* contention = finding.contention();
  if (contention != nullptr && contention->advice->foreign) {
    const analysis::ForeignData& foreign = *contention->advice->foreign;
    return !foreign.library.empty() ? foreign.library
                                    : fmt::format("the {}'s data", owner_name(data.owner));
  }
  std::string text = !data.object.empty() ? data.object
                     : contention != nullptr
                         ? region_text(report.lines[contention->lines.front()].region)
                         : "unnamed memory";
  if (!data.type.empty())
    text +=
        " (" + analysis::brief_type(analysis::short_name(data.type, finding.code.language)) + ")";
  if (!data.allocated_at.empty()) text += ", allocated at " + data.allocated_at;
  return text;
}

std::string cost_text(const analysis::Finding& finding) {
  const analysis::Contention* contention = finding.contention();
  std::string text;
  if (const auto& measured = finding.measured) {
    text = fmt::format("{}{:.0f}% ± {:.0f} of CPU time, measured{}. ",
                       measured->is_nothing() ? "Nothing worth a fix: " : "", measured->percent,
                       measured->error_percent,
                       finding.kind() == "mixed" ? ", of which padding saves a part at most" : "");
  } else if (const auto& estimate = finding.estimate) {
    text = fmt::format("The fix would save an estimated {} of {} ({}). ",
                       percent_text(estimate->percent), cost_basis_text(finding.share.basis),
                       range_text(*estimate));
  }
  const size_t lines = contention != nullptr ? contention->lines.size() : 0;
  return text + fmt::format("{}{}{}{}.", share_text(finding.share),
                            lines > 1 ? fmt::format(", over {} lines", lines) : "",
                            finding.inputs.size() > 1
                                ? fmt::format(" in {} recordings", finding.inputs.size())
                                : "",
                            text.empty() ? "; a fix may save less, or more" : "");
}

std::string threads_text(const std::vector<uint32_t>& tids) {
  constexpr size_t kLongest = 24;
  std::string text = format_ranges(tids);
  return text.size() > kLongest ? counted(tids.size(), "thread") : text;
}

std::string users_text(const analysis::LineOffset& offset) {
  std::vector<uint32_t> readers;
  std::set_difference(offset.tids.begin(), offset.tids.end(), offset.writers.begin(),
                      offset.writers.end(), std::back_inserter(readers));
  std::vector<std::string> parts;
  const auto add = [&](std::string_view verb, const std::vector<uint32_t>& tids) {
    if (tids.empty()) return;
    const std::string list = threads_text(tids);
    const char* noun = list.ends_with("threads") ? "" : tids.size() == 1 ? "thread " : "threads ";
    parts.push_back(fmt::format("{} by {}{}", verb, noun, list));
  };
  add("written", offset.writers);
  add("read", readers);
  return join(parts, ", ");
}

std::string symbol_text(const std::string& name, const SharingLayout& layout) {
  return layout.full_symbols
             ? name
             : clip(printable(name.substr(0, 2 * kShortSymbolWidth)), kShortSymbolWidth);
}

void print_paragraph(std::string_view label, size_t indent, std::string_view text,
                     const Style& style, Output& out) {
  // Off a terminal, a sentence stays on one line, where grep finds it.
  const size_t width =
      style.width == 0 ? SIZE_MAX : std::max(style.prose_width(), indent + 20) - indent;
  for (const std::string& line : wrap(printable(text), width)) {
    out.print("{:<{}}{}\n", label, indent, line);
    label = "";
  }
}

void print_finding(const analysis::FindingReport& report, size_t index, const Style& style,
                   Output& out) {
  constexpr size_t kTextIndent = 3, kLabelledIndent = 9;
  const analysis::Finding& finding = report.findings[index];
  const AdviceCard card = advice_card(report, finding);
  const std::string title = printable(fmt::format("{}. {}", index + 1, card.title));
  out.print("\n{}\n", style.paint(Tone::kRed, style.width > 0 ? clip(title, style.width) : title));
  print_paragraph("", kTextIndent, card.summary, style, out);
  for (const auto& [label, text] : {std::pair("   Cost:", card.cost),
                                    {"   Fix:", card.advice},
                                    {"   Code:", card.code},
                                    {"   Seen:", card.evidence}}) {
    if (!text.empty()) print_paragraph(label, kLabelledIndent, text, style, out);
  }
  if (const analysis::Contention* contention = finding.contention())
    print_patch(*contention->advice, kLabelledIndent, style, out);
}

void print_no_finding(const analysis::FindingReport& report, std::string_view all_clear,
                      const Style& style, Output& out) {
  out.print("\n{}\n", !report.can_clear()
                          ? style.paint(Tone::kYellow,
                                        "No verdict: this recording cannot rule out a problem.")
                          : style.paint(Tone::kGreen, all_clear));
}

void print_patch(const analysis::Advice& advice, size_t indent, const Style& style, Output& out) {
  std::string_view label = "   Edit:";
  for (const std::string& line : patch_lines(advice)) {
    const bool is_heading =
        line.starts_with("--- a/") || line.starts_with("+++ b/") || line.starts_with("@@");
    const Tone tone = is_heading              ? Tone::kDim
                      : line.starts_with('+') ? Tone::kGreen
                      : line.starts_with('-') ? Tone::kRed
                                              : Tone::kPlain;
    out.print(
        "{:<{}}{}\n", label, indent,
        style.paint(tone, style.width > indent + 20 ? clip(line, style.width - indent) : line));
    label = "";
  }
}

}  // namespace amdmem::render
