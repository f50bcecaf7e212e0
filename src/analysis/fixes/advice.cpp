#include "analysis/fixes/advice.h"

#include <algorithm>
#include <set>

#include "analysis/contention/judge/thresholds.h"
#include "analysis/contention/naming/labels.h"
#include "analysis/fixes/false_sharing_fix.h"
#include "analysis/fixes/foreign_data.h"

namespace amdmem::analysis {
namespace {

bool is_reference_count(const CacheLine& line, const LineOffset& offset) {
  const std::string& type = line.objects[offset.object].type.name;
  return type.starts_with("std::_Sp_counted") || type.starts_with("alloc::sync::ArcInner<") ||
         offset.field == "(reference counts)" || offset.field == "(strong count)";
}

// Threads that keep reading what they themselves write now and then are waiting for each other.
bool is_waited_on(const LineOffset& offset) {
  uint64_t reads = 0, writes = 0;
  for (const CodeSite& site : offset.code) {
    if (site.instruction->function.find("barrier") != std::string::npos) return true;
    (site.writes ? writes : reads) += site.counts.accesses();
  }
  return !is_lock_word(offset) && offset.writers.size() > 1 &&
         double(writes) < threshold::kMinorShare * double(reads);
}

ShardOrBatch find_truly_shared(const CacheLine& line) {
  using Cause = ShardOrBatch::Kind;
  std::vector<const LineOffset*> shared;
  for (const LineOffset& offset : line.offsets) {
    if (offset.contended && !offset.writers.empty() && offset.tids.size() > 1)
      shared.push_back(&offset);
  }
  std::stable_sort(shared.begin(), shared.end(), [](const LineOffset* a, const LineOffset* b) {
    return a->counts.accesses() > b->counts.accesses();
  });
  std::vector<std::string> names;
  bool has_lock = false, has_waiters = false;
  bool has_several_writers = shared.empty();
  for (const LineOffset* offset : shared) {
    if (is_reference_count(line, *offset)) return {Cause::kReferenceCount};
    const std::string name =
        offset->fields.empty() ? offset->label : without_indices(declared_name(*offset));
    if (line.objects[offset->object].kind != DataObject::Kind::kUnknown) add_distinct(names, name);
    has_waiters = has_waiters || is_waited_on(*offset);
    has_lock = has_lock || is_lock_word(*offset);
    has_several_writers = has_several_writers || offset->writers.size() > 1;
  }
  return {has_waiters           ? Cause::kWaiting
          : has_lock            ? Cause::kLock
          : has_several_writers ? Cause::kSeveralWriters
                                : Cause::kOneWriter,
          names};
}

// The busiest offset that has a language decides.
void find_language(const CacheLine& line, Advice& advice) {
  uint64_t most = 0;
  for (const LineOffset& offset : line.offsets) {
    const symbols::Language language = language_of_data(offset);
    if (!offset.contended || language == symbols::Language::kUnknown ||
        offset.counts.accesses() <= most)
      continue;
    most = offset.counts.accesses();
    advice.language = language;
    if (offset.route && offset.route->root->declared.build)
      advice.standard = offset.route->root->declared.build->standard;
  }
}

// What a fix is about, apart from how the recording happened to show it.
struct FixKeys {
  std::set<std::string> operator()(const SeparateMembers& fix) const {
    std::set<std::string> keys{fix.type->name};
    for (const auto& group : fix.groups)
      for (const uint32_t member : group) keys.insert(fix.type->members[member].name);
    return keys;
  }
  std::set<std::string> operator()(const PadElement& fix) const {
    return {fix.element->name, fix.array};
  }
  std::set<std::string> operator()(const AlignVariables& fix) const {
    std::set<std::string> keys;
    for (const auto& variable : fix.variables) keys.insert(variable.name);
    return keys;
  }
  std::set<std::string> operator()(const AlignBlocks& fix) const {
    std::set<std::string> keys;
    for (const HeapBlock& block : fix.blocks)
      keys.insert({block.allocated_at.brief(), block.allocated_in});
    return keys;
  }
  std::set<std::string> operator()(const ReplaceLibraryType& fix) const {
    return {fix.holder, fix.type};
  }
  std::set<std::string> operator()(const DivideWork& fix) const { return {fix.array}; }
  std::set<std::string> operator()(const MoveApart& fix) const {
    std::set<std::string> keys;
    for (const auto& value : fix.values) keys.insert(value.label);
    return keys;
  }
};

}  // namespace

Advice advise(Verdict verdict, std::span<const CacheLine* const> lines, uint32_t line_size) {
  const CacheLine& worst = *lines.front();
  Advice advice{.verdict = verdict,
                .object = worst.object,
                .region = worst.region,
                .line_size = line_size,
                .line_count = lines.size()};
  find_language(worst, advice);
  for (const LineThread& thread : worst.threads) {
    if (std::none_of(advice.processes.begin(), advice.processes.end(),
                     [&](const LineThread& known) { return known.pid == thread.pid; }))
      advice.processes.push_back(thread);
  }
  if (advice.processes.size() == 1) advice.processes.clear();
  advice.foreign = foreign_data_on(worst);
  if (advice.foreign) return advice;
  if (verdict == Verdict::kTrueSharing || verdict == Verdict::kMixed)
    advice.truly_shared = find_truly_shared(worst);
  if (verdict == Verdict::kFalseSharing || verdict == Verdict::kMixed)
    add_false_sharing_fixes(lines, advice);
  advice.truly_shared.is_sharded =
      std::any_of(advice.fixes.begin(), advice.fixes.end(),
                  [](const Fix& fix) { return std::holds_alternative<PadElement>(fix); });
  return advice;
}

bool same_problem(const Advice& a, const Advice& b) {
  if (a.verdict != b.verdict || a.truly_shared != b.truly_shared) return false;
  if (a.verdict == Verdict::kUnknown) return a.object == b.object;
  return std::equal(a.fixes.begin(), a.fixes.end(), b.fixes.begin(), b.fixes.end(),
                    [](const Fix& one, const Fix& other) {
                      return one.index() == other.index() &&
                             std::visit(FixKeys(), one) == std::visit(FixKeys(), other);
                    });
}

}  // namespace amdmem::analysis
