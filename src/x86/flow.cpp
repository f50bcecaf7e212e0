#include "amdmem/x86/flow.h"

#if AMDMEM_HAS_X86
#include <Zydis/Zydis.h>

#include <optional>
#include <string_view>

#include "unknown_code.h"
#endif

namespace amdmem::x86::flow {

#if AMDMEM_HAS_X86
namespace {

struct Decoded {
  ZydisDecodedInstruction instruction;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

  bool read(Bytes code) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(
        ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), &instruction, operands));
  }
};

uint8_t number_of(ZydisRegister name) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15) return kNoRegister;
  constexpr std::array<uint8_t, 8> kByEncoding{kRax, kRcx, kRdx, kRbx, kRsp, kRbp, kRsi, kRdi};
  const size_t encoding = whole - ZYDIS_REGISTER_RAX;
  return encoding < kByEncoding.size() ? kByEncoding[encoding] : encoding;
}

Operand convert(const ZydisDecodedOperand& from, uint64_t next_address) {
  Operand to{.size = static_cast<uint16_t>(from.size / 8)};
  if (from.type == ZYDIS_OPERAND_TYPE_REGISTER) {
    to.base = number_of(from.reg.value);
    if (to.base != kNoRegister) to.kind = Operand::Kind::kRegister;
  } else if (from.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    to.kind = Operand::Kind::kImmediate;
    to.value = from.imm.value.u;
  } else if (from.type == ZYDIS_OPERAND_TYPE_MEMORY && from.mem.segment != ZYDIS_REGISTER_FS &&
             from.mem.segment != ZYDIS_REGISTER_GS && from.mem.type != ZYDIS_MEMOP_TYPE_VSIB) {
    to.kind = Operand::Kind::kMemory;
    to.base = number_of(from.mem.base);
    to.index = number_of(from.mem.index);
    to.scale = from.mem.scale;
    to.rip_relative = from.mem.base == ZYDIS_REGISTER_RIP;
    to.value = from.mem.disp.value + (to.rip_relative ? next_address : 0);
  }
  return to;
}

Effect effect_of(const ZydisDecodedInstruction& instruction) {
  switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
      return Effect::kMove;
    case ZYDIS_MNEMONIC_XCHG:
      return Effect::kExchange;
    case ZYDIS_MNEMONIC_LEA:
      return Effect::kLoadAddress;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_INC:
      return Effect::kAdd;
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_DEC:
      return Effect::kSubtract;
    case ZYDIS_MNEMONIC_AND:
      return Effect::kMask;
    case ZYDIS_MNEMONIC_PUSH:
      return Effect::kPush;
    case ZYDIS_MNEMONIC_POP:
      return Effect::kPop;
    case ZYDIS_MNEMONIC_LEAVE:
      return Effect::kLeave;
    case ZYDIS_MNEMONIC_NOP:
      return Effect::kNothing;
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_HLT:
      return Effect::kTrap;
    default:
      break;
  }
  switch (instruction.meta.category) {
    case ZYDIS_CATEGORY_CMOV:
      return Effect::kMoveIf;
    case ZYDIS_CATEGORY_CALL:
      return Effect::kCall;
    case ZYDIS_CATEGORY_UNCOND_BR:
      return Effect::kJump;
    case ZYDIS_CATEGORY_COND_BR:
      return Effect::kJumpIf;
    case ZYDIS_CATEGORY_RET:
      return Effect::kReturn;
    case ZYDIS_CATEGORY_PREFETCH:
      return Effect::kPrefetch;
    default:
      return Effect::kOther;
  }
}

// Instructions that are another's special case.
void simplify(Step& step, const Decoded& decoded) {
  const ZydisMnemonic mnemonic = decoded.instruction.mnemonic;
  const auto immediate = [](uint64_t value) {
    return Operand{.kind = Operand::Kind::kImmediate, .size = 8, .value = value};
  };
  if (mnemonic == ZYDIS_MNEMONIC_INC || mnemonic == ZYDIS_MNEMONIC_DEC) {
    step.source = immediate(1);
  } else if (mnemonic == ZYDIS_MNEMONIC_XOR && step.source.kind == Operand::Kind::kRegister &&
             step.destination.kind == Operand::Kind::kRegister &&
             step.source.base == step.destination.base) {
    step.effect = Effect::kMove;
    step.source = immediate(0);
  } else if (mnemonic == ZYDIS_MNEMONIC_SHL && step.source.kind == Operand::Kind::kImmediate) {
    step.effect = Effect::kMultiply;
    step.factor = uint64_t{1} << (step.source.value & 63);
    step.source = step.destination;
  } else if (mnemonic == ZYDIS_MNEMONIC_IMUL && decoded.instruction.operand_count_visible == 3) {
    step.effect = Effect::kMultiply;
    step.factor = decoded.operands[2].imm.value.u;
  }
}

Step step_of(const Decoded& decoded, uint64_t address) {
  const ZydisDecodedInstruction& instruction = decoded.instruction;
  const uint64_t next = address + instruction.length;
  Step step{address, instruction.length, effect_of(instruction)};
  int memory_operands = 0;
  for (int i = 0; i < instruction.operand_count && step.effect != Effect::kNothing; ++i) {
    const ZydisDecodedOperand& from = decoded.operands[i];
    const Operand operand = convert(from, next);
    const bool written = (from.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    if (i == 0) step.destination = operand;
    if (i == 1) step.source = operand;
    if (operand.kind == Operand::Kind::kRegister && written)
      step.written_registers |= 1 << operand.base;
    if (operand.kind == Operand::Kind::kRegister &&
        (from.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0)
      step.read_registers |= 1 << operand.base;
    if (operand.kind == Operand::Kind::kImmediate && from.imm.is_relative)
      step.target = next + operand.value;
    if (operand.kind == Operand::Kind::kMemory && from.mem.type == ZYDIS_MEMOP_TYPE_MEM &&
        i < instruction.operand_count_visible) {
      step.memory = ++memory_operands == 1 ? operand : Operand();
      step.reads_memory |= (from.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
      step.writes_memory |= written;
    }
  }
  const std::string_view name = ZydisMnemonicGetString(instruction.mnemonic);
  step.divides = name.find("div") != name.npos || name.find("sqrt") != name.npos;
  step.narrows = step.divides || step.effect == Effect::kMask || name.starts_with("shr") ||
                 name.starts_with("sar") || name == "bzhi" || name == "mul" || name == "mulx";
  simplify(step, decoded);
  return step;
}

}  // namespace

std::vector<Step> decode(Bytes code, uint64_t address) {
  std::vector<Step> steps;
  steps.reserve(code.size() / 4);
  std::optional<UnknownCode> unknown;
  Decoded decoded;
  for (size_t offset = 0; offset < code.size(); offset += steps.back().length) {
    if (decoded.read(code.subspan(offset))) {
      steps.push_back(step_of(decoded, address + offset));
      continue;
    }
    if (!unknown) unknown.emplace(code);
    const size_t end = unknown->end_of_gap(offset);
    if (end == code.size()) break;
    steps.push_back({.address = address + offset,
                     .length = static_cast<uint32_t>(end - offset),
                     .effect = Effect::kUnknown,
                     .written_registers = UINT16_MAX & ~(1 << kRsp)});
  }
  return steps;
}

std::string disassemble(Bytes code, uint64_t address) {
  Decoded decoded;
  if (!decoded.read(code)) return {};
  if (decoded.instruction.mnemonic == ZYDIS_MNEMONIC_NOP) return "nop";
  ZydisFormatter formatter;
  ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
  ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
  for (const ZydisFormatterProperty padding :
       {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_FORMATTER_PROP_DISP_PADDING,
        ZYDIS_FORMATTER_PROP_IMM_PADDING})
    ZydisFormatterSetProperty(&formatter, padding, ZYDIS_PADDING_DISABLED);
  std::array<char, 256> text{};
  ZydisFormatterFormatInstruction(&formatter, &decoded.instruction, decoded.operands,
                                  decoded.instruction.operand_count_visible, text.data(),
                                  text.size(), address, nullptr);
  return text.data();
}

#else

std::vector<Step> decode(Bytes /*code*/, uint64_t /*address*/) { return {}; }
std::string disassemble(Bytes /*code*/, uint64_t /*address*/) { return {}; }

#endif

}  // namespace amdmem::x86::flow
