#include "patch_output.h"

#include <fmt/format.h>

#include <filesystem>

#include "amdmem/render/patch_text.h"
#include "amdmem/render/sharing.h"

namespace amdmem::cli {

void print_patch(const analysis::FindingReport& report, Console& console) {
  const analysis::ReportPatch patch = analysis::combine_patches(report);
  console.out.write(render::unified_diff(patch.edits));
  console.out.flush();
  if (!patch.edits.empty() && patch.root != std::filesystem::current_path())
    console.diagnostics.note(fmt::format("apply the patch in {}", patch.root));
  if (report.findings.empty())
    console.diagnostics.note("no patch: no contended cache line was found");
  for (size_t index = 0; index < report.findings.size(); ++index) {
    if (report.findings[index].contention() != nullptr) continue;
    console.diagnostics.note(
        fmt::format("no patch for finding {} ({}): other code may rely on that layout or order",
                    index + 1, render::place_text(report, report.findings[index])));
  }
  for (const auto& [index, refusal] : patch.refusals) {
    const bool is_rest = refusal.kind == analysis::Refusal::Kind::kTooFarDown;
    const std::string which =
        is_rest ? "on" : fmt::format("({})", render::place_text(report, report.findings[index]));
    console.diagnostics.note(fmt::format("no patch for finding {} {}: {}", index + 1, which,
                                         render::refusal_text(refusal)));
    if (is_rest) break;
  }
}

}  // namespace amdmem::cli
