#include "amdmem/base/text.h"
#include "amdmem/render/advice.h"
#include "render/sharing/run_times.h"
#include "render/wording/wording.h"

namespace amdmem::render {

void print_diff(const analysis::FindingDiff& diff, const Style& style, Output& out) {
  constexpr size_t kIndent = 6;
  const auto print = [&](std::string_view change, Tone tone, const analysis::FindingReport& report,
                         const analysis::Finding& finding, const std::string& cost) {
    const AdviceCard card = advice_card(report, finding);
    out.print("\n{}\n",
              style.paint(tone, printable(fmt::format("{:<{}}{}", change, kIndent, card.title))));
    print_paragraph("", kIndent, card.summary, style, out);
    if (finding.estimate)
      print_paragraph("", kIndent, "Estimated saving: " + range_text(*finding.estimate) + ".",
                      style, out);
    print_paragraph("", kIndent,
                    fmt::format("Share: {} of {}.", cost, cost_basis_text(finding.share.basis)),
                    style, out);
  };
  const size_t unclear = diff.unclear_before.size() + diff.unclear_after.size();
  out.print("{} gone, {} new, {} kept{}.\n", diff.gone.size(), diff.added.size(), diff.kept.size(),
            unclear > 0 ? fmt::format(", {} unclear", unclear) : "");
  print_run_times(diff.before.seconds, diff.after.seconds, out);
  for (const uint32_t index : diff.added) {
    const analysis::Finding& finding = diff.after.findings[index];
    print("New", Tone::kRed, diff.after, finding, fmt::format("{:.2f}%", finding.share.percent));
    print_paragraph("", kIndent, "Fix: " + advice_card(diff.after, finding).advice, style, out);
  }
  for (const auto& [before, after] : diff.kept) {
    const double was = diff.before.findings[before].share.percent;
    const analysis::Finding& finding = diff.after.findings[after];
    print("Kept", Tone::kYellow, diff.after, finding,
          fmt::format("was {:.2f}%, now {:.2f}% ({:+.2f})", was, finding.share.percent,
                      finding.share.percent - was));
  }
  for (const uint32_t index : diff.gone) {
    const analysis::Finding& finding = diff.before.findings[index];
    print("Gone", Tone::kGreen, diff.before, finding,
          fmt::format("was {:.2f}%", finding.share.percent));
  }
  const auto print_unclear = [&](const analysis::FindingReport& own, uint32_t index,
                                 const analysis::FindingReport& other, std::string_view which) {
    const analysis::Finding& finding = own.findings[index];
    print("Unclear ", Tone::kYellow, own, finding, fmt::format("{:.2f}%", finding.share.percent));
    print_paragraph("", kIndent,
                    fmt::format("The {} recording could not have shown it. {}", which,
                                other.undecided ? note_text(*other.undecided)
                                                : "Record both alike, and for as long."),
                    style, out);
  };
  for (const uint32_t index : diff.unclear_before)
    print_unclear(diff.before, index, diff.after, "later");
  for (const uint32_t index : diff.unclear_after)
    print_unclear(diff.after, index, diff.before, "earlier");
}

}  // namespace amdmem::render
