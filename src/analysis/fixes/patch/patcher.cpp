#include "analysis/fixes/patch/patcher.h"

#include "amdmem/analysis/finding_report.h"
#include "analysis/fixes/patch/editor.h"

namespace amdmem::analysis {
namespace {

// Each patch takes a search of the program's source.
constexpr size_t kFindingsPatched = 32;

Patch patch_from(patch::SourceTree& sources, const Advice& advice) {
  using symbols::Language;
  if (advice.verdict == Verdict::kTrueSharing || advice.verdict == Verdict::kUnknown ||
      advice.moves_anyway)
    return {{}, {Refusal::Kind::kNotFalseSharing}};
  if (advice.language == Language::kUnknown || advice.fixes.empty())
    return {{}, {Refusal::Kind::kNoDeclaration}};
  if (advice.language != Language::kC && advice.language != Language::kCpp)
    return {{}, {Refusal::Kind::kOtherLanguage}};
  try {
    patch::Editor editor(sources, advice);
    for (const Fix& fix : advice.fixes) std::visit(editor, fix);
    return {editor.take()};
  } catch (const patch::Refused& refused) {
    return {{}, refused.refusal};
  }
}

}  // namespace

bool patch::merge_edits(SourceEdits& edits, const SourceEdits& more) {
  for (const auto& [path, file] : more) {
    const auto known = edits.find(path);
    if (known == edits.end()) continue;
    for (const SourceEdit& a : file.edits) {
      for (const SourceEdit& b : known->second.edits) {
        const bool touch = a.offset == b.offset ||
                           (a.offset < b.offset + b.length && b.offset < a.offset + a.length);
        if (touch && a != b) return false;
      }
    }
  }
  for (const auto& [path, file] : more)
    edits.try_emplace(path, FileEdits{file.text})
        .first->second.edits.insert(file.edits.begin(), file.edits.end());
  return true;
}

Patch make_patch(const Advice& advice, const std::filesystem::path& root) {
  patch::SourceTree sources(root);
  return patch_from(sources, advice);
}

void add_patches(FindingReport& report) {
  patch::SourceTree sources(".");
  for (size_t index = 0; index < std::min(report.findings.size(), kFindingsPatched); ++index) {
    Contention* contention = report.findings[index].contention();
    if (contention == nullptr) continue;
    auto advice = std::make_shared<Advice>(*contention->advice);
    advice->patch = patch_from(sources, *advice);
    contention->advice = std::move(advice);
  }
}

ReportPatch combine_patches(const FindingReport& report) {
  ReportPatch combined;
  for (size_t index = 0; index < report.findings.size(); ++index) {
    const Contention* contention = report.findings[index].contention();
    if (contention == nullptr) continue;
    const Patch& own = contention->advice->patch;
    if (own.edits.empty()) {
      combined.refusals[index] = own.refusal;
    } else if (!patch::merge_edits(combined.edits, own.edits)) {
      combined.refusals[index] = {Refusal::Kind::kOverlaps};
    }
  }
  return combined;
}

}  // namespace amdmem::analysis
