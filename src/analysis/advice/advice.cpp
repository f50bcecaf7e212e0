#include "analysis/advice/advice.h"

#include <algorithm>

#include "analysis/advice/false_sharing_fix.h"
#include "analysis/sharing/naming/labels.h"

namespace amdmem::analysis {
namespace {

using Kind = DataObject::Kind;

bool is_truly_shared(const LineOffset& offset) {
  return !offset.writers.empty() && offset.tids.size() > 1;
}

ShardOrBatch find_truly_shared(const CacheLine& line) {
  std::vector<const LineOffset*> shared;
  for (const LineOffset& offset : line.offsets) {
    if (offset.contended && is_truly_shared(offset)) shared.push_back(&offset);
  }
  std::stable_sort(shared.begin(), shared.end(), [](const LineOffset* a, const LineOffset* b) {
    return a->counts.accesses() > b->counts.accesses();
  });
  std::vector<std::string> names;
  bool has_lock = false;
  bool has_several_writers = shared.empty();
  for (const LineOffset* offset : shared) {
    const DataObject& object = line.objects[offset->object];
    const bool is_element = !offset->fields.empty() && offset->label.ends_with(']');
    const std::string name =
        is_element ? array_name(declared_name(*offset)) : declared_name(*offset);
    if (object.kind != Kind::kUnknown && !name.empty()) add_distinct(names, name);
    has_lock = has_lock || is_lock_word(*offset);
    has_several_writers = has_several_writers || offset->writers.size() > 1;
  }
  using Cause = ShardOrBatch::Kind;
  if (std::any_of(shared.begin(), shared.end(), [&](const LineOffset* offset) {
        return line.objects[offset->object].type.name.starts_with("std::_Sp_counted");
      })) {
    return {Cause::kReferenceCount};
  }
  return {has_lock              ? Cause::kLock
          : has_several_writers ? Cause::kSeveralWriters
                                : Cause::kOneWriter,
          names};
}

// Of an array or of heap blocks, any one cut stands for the rest.
const Fix* repeating_fix(const Advice& advice) {
  for (const Fix& fix : advice.fixes) {
    if (std::holds_alternative<PadElement>(fix) || std::holds_alternative<SeparateBlocks>(fix))
      return &fix;
  }
  return nullptr;
}

}  // namespace

std::shared_ptr<const Advice> advise(Verdict verdict, std::span<const CacheLine* const> lines,
                                     uint32_t line_size) {
  const CacheLine& worst = *lines.front();
  Advice advice{.verdict = verdict,
                .object = worst.object,
                .region = worst.region,
                .line_size = line_size,
                .line_count = lines.size()};
  if (verdict == Verdict::kTrueSharing || verdict == Verdict::kMixed)
    advice.truly_shared = find_truly_shared(worst);
  if (verdict == Verdict::kFalseSharing || verdict == Verdict::kMixed)
    add_false_sharing_fixes(lines, advice);
  return std::make_shared<const Advice>(std::move(advice));
}

bool same_problem(const Advice& a, const Advice& b) {
  if (a.verdict != b.verdict || a.truly_shared != b.truly_shared) return false;
  if (a.verdict == Verdict::kUnknown) return a.object == b.object;
  const Fix* first = repeating_fix(a);
  const Fix* second = repeating_fix(b);
  return first != nullptr && second != nullptr ? *first == *second : a.fixes == b.fixes;
}

}  // namespace amdmem::analysis
