#include "analysis/fixes/patch/patcher.h"

#include <algorithm>
#include <map>

#include "amdmem/analysis/finding_report.h"
#include "analysis/fixes/patch/editor.h"

namespace amdmem::analysis {
namespace {

// Each patch takes a search of the program's source.
constexpr size_t kFindingsPatched = 32;

// Any one file that the fixes would edit, by which to find the project.
std::string source_of(const Fix& fix) {
  if (const auto* members = std::get_if<SeparateMembers>(&fix))
    return members->type->declared.source.file;
  if (const auto* blocks = std::get_if<AlignBlocks>(&fix))
    return blocks->blocks.front().allocated_at.file;
  if (const auto* all = std::get_if<AlignVariables>(&fix)) {
    const AlignVariables::Variable& first = all->variables.front();
    return first.declared ? first.declared->source.file : first.used_at.file;
  }
  const auto* padding = std::get_if<PadElement>(&fix);
  if (padding == nullptr) return "";
  if (padding->element->is_users_struct()) return padding->element->declared.source.file;
  return padding->variable ? padding->variable->source.file : padding->used_at.file;
}

// What has been read serves later findings, even if this one is refused.
struct Sources {
  std::map<std::string, patch::SourceTree> by_root;
  patch::SourceTree* patched = nullptr;  // all patches of a report must apply in one place

  patch::SourceTree& tree_for(const std::string& source) {
    if (patched != nullptr) return *patched;
    patch::SourceTree fresh(source);
    const std::string root = fresh.root();
    return by_root.try_emplace(root, std::move(fresh)).first->second;
  }
};

Patch patch_from(Sources& sources, const Advice& advice) {
  using symbols::Language;
  if (advice.foreign) return {{}, {Refusal::Kind::kLibrary}};
  if (advice.verdict == Verdict::kTrueSharing || advice.verdict == Verdict::kUnknown)
    return {{}, {Refusal::Kind::kNotFalseSharing}};
  if (advice.language == Language::kUnknown) return {{}, {Refusal::Kind::kNoDebugInformation}};
  if (advice.language != Language::kC && advice.language != Language::kCpp)
    return {{}, {Refusal::Kind::kOtherLanguage}};
  if (advice.fixes.empty()) return {{}, {Refusal::Kind::kNoDeclaration}};
  try {
    patch::SourceTree& tree = sources.tree_for(source_of(advice.fixes.front()));
    patch::Editor editor(tree, advice);
    for (const Fix& fix : advice.fixes) std::visit(editor, fix);
    Patch patch{.edits = editor.take(), .root = tree.root()};
    sources.patched = &tree;
    return patch;
  } catch (const patch::Refused& refused) {
    return {{}, refused.refusal};
  }
}

}  // namespace

bool merge_edits(SourceEdits& edits, const SourceEdits& more) {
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

void add_patches(FindingReport& report) {
  Sources sources;
  const bool lacks_heap_log =
      std::ranges::count(report.notes, Note::Kind::kNamelessMemory, &Note::kind) > 0;
  for (size_t index = 0; index < std::min(report.findings.size(), kFindingsPatched); ++index) {
    Contention* contention = report.findings[index].contention();
    if (contention == nullptr) continue;
    auto advice = std::make_shared<Advice>(*contention->advice);
    advice->patch = patch_from(sources, *advice);
    if (Refusal& refusal = advice->patch.refusal;
        refusal.kind == Refusal::Kind::kNoDeclaration && lacks_heap_log)
      refusal.kind = Refusal::Kind::kNoHeapLog;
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
    } else if (!merge_edits(combined.edits, own.edits)) {
      combined.refusals[index] = {Refusal::Kind::kOverlaps};
    } else {
      combined.root = own.root;
    }
  }
  return combined;
}

}  // namespace amdmem::analysis
