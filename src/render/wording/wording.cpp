#include "render/wording/wording.h"

#include <algorithm>

#include "amdmem/base/text.h"
#include "amdmem/render/patch_text.h"

namespace amdmem::render {

using analysis::Verdict;

std::string_view verdict_title(Verdict verdict) {
  constexpr std::string_view kTitles[] = {"Contention", "False sharing", "True sharing",
                                          "Mixed sharing"};
  return kTitles[static_cast<size_t>(verdict)];
}

std::string_view confidence_name(analysis::Confidence confidence) {
  return confidence == analysis::Confidence::kConfirmed ? "confirmed" : "suspected";
}

std::string_view confidence_text(analysis::Confidence confidence) {
  return confidence == analysis::Confidence::kConfirmed
             ? "Confirmed: watchpoints saw the threads alternate."
             : "Suspected, from samples alone.";
}

std::string_view cost_basis_name(analysis::CostBasis basis) {
  constexpr std::string_view kNames[] = {"cpu-time", "load-latency", "samples"};
  return kNames[static_cast<size_t>(basis)];
}

std::string share_text(double percent, analysis::CostBasis basis) {
  return fmt::format("{:.{}f}% of {} {} in these instructions", percent, percent < 1 ? 2 : 1,
                     analysis::cost_basis_text(basis),
                     basis == analysis::CostBasis::kSamples ? "are" : "is");
}

Tone tone_of(Verdict verdict) {
  return verdict == Verdict::kFalseSharing || verdict == Verdict::kMixed ? Tone::kRed
                                                                         : Tone::kYellow;
}

std::string region_text(const analysis::Region& region) {
  constexpr const char* kTexts[] = {"memory with no recorded mapping",
                                    "kernel memory",
                                    "shared memory",
                                    "the heap",
                                    "the stack",
                                    "anonymous memory"};
  return region.kind == analysis::Region::Kind::kFile ? region.file
                                                      : kTexts[static_cast<size_t>(region.kind)];
}

std::string place_text(const analysis::SharingReport& report, const analysis::Finding& finding) {
  const analysis::Region& region = report.lines[finding.lines.front()].region;
  std::string text = finding.object.empty() ? region_text(region) : finding.object;
  if (!finding.type.empty()) text += " (" + finding.type + ")";
  if (!finding.allocated_at.empty()) text += ", allocated at " + finding.allocated_at;
  return text;
}

std::string cost_text(const analysis::Finding& finding) {
  constexpr std::string_view kTravels[] = {
      "", " The line stays within one L3 complex.",
      " The line crosses between L3 complexes, which is slower than staying in one.",
      " The line crosses between sockets, the slowest way to go."};
  std::string text;
  if (const auto& measured = finding.measured) {
    text = fmt::format(
        "{}{:.0f}% ± {:.0f} of CPU time, measured{}. ",
        measured->is_nothing() ? "Nothing worth a fix: " : "", measured->percent,
        measured->error_percent,
        finding.verdict == Verdict::kMixed ? ", of which padding saves a part at most" : "");
  }
  text += fmt::format(
      "{}{}{}{}.", share_text(finding.cost_percent, finding.cost_basis),
      finding.lines.size() > 1 ? fmt::format(", over {} lines", finding.lines.size()) : "",
      finding.recordings > 1 ? fmt::format(" in {} recordings", finding.recordings) : "",
      finding.measured ? "" : "; a fix may save less, or more");
  return text.append(kTravels[static_cast<size_t>(finding.travel)]);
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
