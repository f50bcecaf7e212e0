#include "amdmem/x86/instruction.h"

#include <algorithm>
#include <set>

#include "block_model.h"

namespace amdmem::x86 {
namespace {

ZydisDecoder instruction_decoder() {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  return decoder;
}

// 0 if there is no whole instruction there.
size_t length_at(Bytes code, size_t offset) {
  const ZydisDecoder decoder = instruction_decoder();
  ZydisDecodedInstruction info;
  const bool decodes =
      offset < code.size() && ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
                                  &decoder, nullptr, &code[offset], code.size() - offset, &info));
  return decodes ? info.length : 0;
}

// How many bytes one op of a `rep` moves depends on microcode.
bool has_no_one_width(const ZydisDecodedInstruction& info) {
  return (info.attributes &
          (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) != 0;
}

}  // namespace

std::vector<Access> accesses_of(Bytes code) {
  const ZydisDecoder decoder = instruction_decoder();
  BlockInstruction instruction;
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), &instruction.info,
                                           instruction.operands.data()))) {
    return {};
  }
  BlockModel model(false);
  model.interrupt();
  model.add(instruction, BlockModel::Interest::kBlamed);
  std::vector<Access> accesses;
  model.solve().resolve({}, accesses);
  for (Access& access : accesses) {
    access.address = 0;
    access.known = false;
    if (has_no_one_width(instruction.info)) access.width = 0;
  }
  return accesses;
}

std::pair<size_t, size_t> instructions_around(Bytes code, size_t offset) {
  size_t end = offset;
  while (const size_t length = length_at(code, end)) end += length;

  // By start, for the decodings that arrive at `offset`: where the next instruction is.
  std::vector<size_t> next(offset + 1);
  next[offset] = offset + 1;
  size_t earliest = offset;
  for (size_t at = offset; at-- > 0;) {
    const size_t after = at + length_at(code, at);
    if (after == at || after > offset || next[after] == 0) continue;
    next[at] = after;
    earliest = at;
  }
  // In any stretch as long as the longest instruction, one of the starts is a true one.
  std::set<size_t> rivals;
  for (size_t at = earliest; at <= std::min(offset, earliest + ZYDIS_MAX_INSTRUCTION_LENGTH);
       ++at) {
    if (next[at] != 0) rivals.insert(at);
  }
  while (rivals.size() > 1) rivals.insert(next[rivals.extract(rivals.begin()).value()]);
  return {*rivals.begin(), end};
}

}  // namespace amdmem::x86
