#include <fmt/format.h>

#include <algorithm>

#include "markup.h"
#include "sections.h"

namespace amdmem::render::html {
namespace {

using namespace analysis;

// What one step of a loop uses, and what the cache fetches for it.
struct StepBytes {
  uint64_t used = 0, fetched = 0;
  std::string_view step;
};

struct BytesOfStep {
  StepBytes operator()(const SparseStruct& sparse) const {
    return {sparse.used, std::max(sparse.lines_now * line / 1000, sparse.used), "element"};
  }
  StepBytes operator()(const PaddedStruct& padded) const {
    return {padded.size - padded.holes, padded.size, "element"};
  }
  StepBytes operator()(const SplitAccess& split) const { return {split.width, 2 * line, "access"}; }
  template <class Other>
  StepBytes operator()(const Other&) const {
    return {std::min<uint64_t>(width, line), line, "access"};
  }

  uint64_t line, width;
};

}  // namespace

std::string loop_picture(const FindingReport& report, const Finding& finding) {
  const uint64_t width =
      finding.rows.empty() ? 0 : report.account->rows[finding.rows.front()].width;
  const StepBytes bytes = std::visit(BytesOfStep{report.line_size, width}, finding.problem);
  if (bytes.used == 0) return "";
  // A straddling access lies across the middle of its two lines.
  const uint64_t before =
      std::holds_alternative<SplitAccess>(finding.problem) ? (bytes.fetched - bytes.used) / 2 : 0;
  return fmt::format(
      "<figure><div class=fetched><span style='flex-grow:{}'></span><span class=found "
      "style='flex-grow:{}'></span><span style='flex-grow:{}'></span></div><figcaption>Each {} "
      "uses "
      "{} of the {} bytes that are fetched for it.</figcaption></figure>\n",
      before, bytes.used, bytes.fetched - bytes.used - before, bytes.step, bytes.used,
      bytes.fetched);
}

}  // namespace amdmem::render::html
