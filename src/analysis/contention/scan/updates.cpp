#include "analysis/contention/scan/updates.h"

#include "amdmem/x86/flow.h"
#include "analysis/contention/judge/thresholds.h"

namespace amdmem::analysis {

bool find_updates(LineEvidence& line, symbols::Symbolizer& symbolizer, Updates& updates) {
  constexpr uint64_t kLongestInstruction = 15;
  uint64_t writes = 0;
  for (const AccessRow& row : line.rows) writes += row.writes ? row.counts.accesses() : 0;
  if (double(writes) >= threshold::kFewStoresShare * double(line.counts.accesses())) return false;
  bool has_any = false;
  for (const AccessRow& row : line.rows) {
    if (row.writes || row.width != 0) continue;
    const symbols::Code code = symbolizer.x86_code(row.code, kLongestInstruction);
    const std::vector<x86::flow::Step> steps = x86::flow::decode(code.bytes, code.address);
    const bool is_unknown = steps.empty() || steps[0].effect == x86::flow::Effect::kUnknown;
    line.may_hide_updates = line.may_hide_updates || (is_unknown && writes == 0);
    if (!steps.empty() && steps[0].writes_memory && steps[0].effect != x86::flow::Effect::kMove &&
        steps[0].destination.kind == x86::flow::Operand::Kind::kMemory) {
      updates.emplace(row.code.mapping, row.code.address);
      has_any = true;
    }
  }
  return has_any;
}

}  // namespace amdmem::analysis
