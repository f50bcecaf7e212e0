#include "analysis/contention/scan/updates.h"

#include "amdmem/x86/flow.h"
#include "analysis/contention/judge/thresholds.h"

namespace amdmem::analysis {
namespace {

// The atomics of Armv8.1: LDADD and its kin, SWP, CAS and CASP. LDAPR lies among the first.
bool is_arm_atomic(uint32_t word) {
  return ((word & 0x3f200c00) == 0x38200000 && (word & 0xf000) <= 0x8000) ||
         (word & 0x3fa07c00) == 0x08a07c00 || (word & 0xbfa07c00) == 0x08207c00;
}

// Nothing if the code is not at hand.
std::optional<bool> updates_memory(symbols::Place place, symbols::Symbolizer& symbolizer) {
  constexpr uint64_t kLongestInstruction = 15;
  if (const auto word = symbolizer.arm_instruction(place)) return is_arm_atomic(*word);
  const symbols::Code code = symbolizer.x86_code(place, kLongestInstruction);
  const std::vector<x86::flow::Step> steps = x86::flow::decode(code.bytes, code.address);
  if (steps.empty()) return std::nullopt;
  return steps[0].writes_memory && steps[0].effect != x86::flow::Effect::kMove &&
         steps[0].destination.kind == x86::flow::Operand::Kind::kMemory;
}

}  // namespace

bool find_updates(LineEvidence& line, symbols::Symbolizer& symbolizer, Updates& updates) {
  uint64_t writes = 0;
  for (const AccessRow& row : line.rows) writes += row.writes ? row.counts.accesses() : 0;
  if (double(writes) >= threshold::kMinorShare * double(line.counts.accesses())) return false;
  bool has_any = false;
  for (const AccessRow& row : line.rows) {
    if (row.writes || row.width != 0) continue;
    const std::optional<bool> is_update = updates_memory(row.code, symbolizer);
    line.may_hide_updates = line.may_hide_updates || (!is_update && writes == 0);
    if (is_update.value_or(false)) {
      updates.emplace(row.code.mapping, row.code.address);
      has_any = true;
    }
  }
  return has_any;
}

}  // namespace amdmem::analysis
