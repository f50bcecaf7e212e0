#include "unknown_code.h"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <optional>
#include <set>

namespace amdmem::x86 {
namespace {

// Where the next instruction starts. Adds the target of a jump within the code to `targets`.
std::optional<size_t> step_over(Bytes code, size_t offset, std::set<size_t>& targets) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction info;
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, code.data() + offset,
                                                  code.size() - offset, &info)))
    return std::nullopt;
  const size_t next = offset + info.length;
  if (info.raw.imm[0].is_relative && next + info.raw.imm[0].value.u < code.size())
    targets.insert(next + info.raw.imm[0].value.u);
  return next;
}

// One of the next fifteen bytes starts an instruction, so where the decodings from them all agree
// is a true start.
size_t where_decodings_agree(Bytes code, size_t unknown, std::set<size_t>& targets) {
  std::set<size_t> rivals;
  for (size_t length = 1; length <= ZYDIS_MAX_INSTRUCTION_LENGTH; ++length)
    rivals.insert(std::min(unknown + length, code.size()));
  while (rivals.size() > 1) {
    if (const auto next = step_over(code, rivals.extract(rivals.begin()).value(), targets))
      rivals.insert(*next);
  }
  return *rivals.begin();
}

}  // namespace

UnknownCode::UnknownCode(Bytes function) {
  // A jump's target is a true start too. The second sweep knows those of the backward jumps.
  std::set<size_t> targets, hidden_targets;
  for (int sweep = 0; sweep < 2; ++sweep) {
    gaps.clear();
    for (size_t offset = 0; offset < function.size();) {
      if (const auto next = step_over(function, offset, targets)) {
        offset = *next;
        continue;
      }
      size_t end = where_decodings_agree(function, offset, hidden_targets);
      if (const auto target = targets.upper_bound(offset); target != targets.end())
        end = std::min(end, *target);
      gaps.push_back({offset, end});
      offset = end;
    }
  }
  possible_targets.assign(hidden_targets.begin(), hidden_targets.end());
}

size_t UnknownCode::end_of_gap(size_t offset) const {
  return std::partition_point(gaps.begin(), gaps.end(),
                              [&](const Gap& gap) { return gap.end <= offset; })
      ->end;
}

}  // namespace amdmem::x86
