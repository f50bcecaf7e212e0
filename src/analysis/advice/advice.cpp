#include "analysis/advice/advice.h"

#include <fmt/core.h>

#include "amdmem/base/text.h"
#include "analysis/advice/false_sharing_fix.h"
#include "analysis/sharing/naming/labels.h"

namespace amdmem::analysis {
namespace {

using Kind = DataObject::Kind;

bool is_truly_shared(const LineOffset& offset) {
  return !offset.writers.empty() && offset.tids.size() > 1;
}

Explanation explain_true_sharing(const CacheLine& line, size_t line_count) {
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
    if (object.kind != Kind::kUnknown && !name.empty()) add_distinct(names, backquoted(name));
    has_lock = has_lock || is_lock_word(*offset);
    has_several_writers = has_several_writers || offset->writers.size() > 1;
  }
  const std::string what =
      names.empty() ? fmt::format("the same bytes of {} in {}",
                                  line_count > 1 ? "cache lines" : "a cache line", line.region)
                    : join_as_prose(names, kNamesListed);
  if (std::any_of(shared.begin(), shared.end(), [&](const LineOffset* offset) {
        return line.objects[offset->object].type.name.starts_with("std::_Sp_counted");
      })) {
    return {"Several threads change the reference count of one `std::shared_ptr`.",
            "Pass it by reference instead of copying it, or batch the work under one copy."};
  }
  if (has_lock) {
    return {fmt::format("Threads queue for a lock, and take turns on {}.", what),
            "Take the lock less often by batching the work, or shard the data and give each shard "
            "its own lock."};
  }
  if (!has_several_writers) {
    return {fmt::format("One thread writes {} while others read.", what),
            "Batch the writes, or let readers keep a copy and refresh it less often."};
  }
  return {fmt::format("Several threads write {}.", what),
          "Shard it, with a padded copy for each thread that is summed when read, or batch updates "
          "in a local variable."};
}

}  // namespace

void explain(Finding& finding, const std::vector<CacheLine>& lines, uint32_t line_size) {
  const CacheLine& worst = lines[finding.lines.front()];
  if (finding.verdict == Verdict::kUnknown) {
    finding.summary = fmt::format(
        "Threads take a cache line in {} from each other, but no store to it was sampled.",
        worst.object.empty() ? worst.region : backquoted(worst.object));
    finding.advice = "Record loads and stores, without --ldlat or -t, to see who writes it.";
    return;
  }
  const Explanation truly = explain_true_sharing(worst, finding.lines.size());
  if (finding.verdict == Verdict::kTrueSharing) {
    finding.summary = truly.summary;
    finding.advice = truly.advice + " Padding alone will not help: the threads use the same bytes.";
    return;
  }
  const Explanation falsely = explain_false_sharing(finding, lines, line_size);
  finding.summary = falsely.summary;
  finding.advice = falsely.advice;
  if (finding.verdict == Verdict::kMixed) {
    finding.summary += " Some bytes are truly shared too. " + truly.summary;
    finding.advice += " That leaves the true sharing. " + truly.advice;
  }
}

}  // namespace amdmem::analysis
