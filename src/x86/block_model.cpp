#include "block_model.h"

namespace amdmem::x86 {
namespace {

constexpr size_t kRsp = 4;
constexpr auto kUnknown = AccessPlan::kUnknown;

// The number of the 64-bit register that `name` is part of.
std::optional<size_t> general_register(ZydisRegister name) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15) return std::nullopt;
  return whole - ZYDIS_REGISTER_RAX;
}

bool is_word_sized(const ZydisDecodedOperand& operand) {
  return operand.size == 32 || operand.size == 64;
}

bool writes(const ZydisDecodedOperand& operand) {
  return (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
}

bool is_thread_local(const ZydisDecodedOperand& operand) {
  return operand.mem.segment == ZYDIS_REGISTER_FS || operand.mem.segment == ZYDIS_REGISTER_GS;
}

bool touches_memory(const BlockInstruction& instruction, const ZydisDecodedOperand& operand) {
  if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) return false;
  if (operand.mem.type != ZYDIS_MEMOP_TYPE_MEM && operand.mem.type != ZYDIS_MEMOP_TYPE_VSIB) {
    return false;
  }
  switch (instruction.info.meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_CLWB:
    case ZYDIS_CATEGORY_CLDEMOTE:
      return false;
    default:
      return instruction.info.mnemonic != ZYDIS_MNEMONIC_CLFLUSH;
  }
}

// A mask says which of the bytes from its address on are touched.
bool is_masked(const BlockInstruction& instruction) {
  const ZydisRegister mask = instruction.info.avx.mask.reg;
  const std::string_view name = ZydisMnemonicGetString(instruction.info.mnemonic);
  return (mask != ZYDIS_REGISTER_NONE && mask != ZYDIS_REGISTER_K0) ||
         name.find("maskmov") != std::string_view::npos;
}

// The address depends on more than the operand: on a bit number or another register.
bool hides_its_address(const BlockInstruction& instruction) {
  switch (instruction.info.mnemonic) {
    case ZYDIS_MNEMONIC_BT:
    case ZYDIS_MNEMONIC_BTC:
    case ZYDIS_MNEMONIC_BTR:
    case ZYDIS_MNEMONIC_BTS:
      return instruction.operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
    case ZYDIS_MNEMONIC_POP:
      return instruction.operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY;
    case ZYDIS_MNEMONIC_XLAT:
      return true;
    default:
      return false;
  }
}

// What push, pop, call and the like do without naming it.
bool is_implied_stack_access(const ZydisDecodedOperand& operand) {
  return operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
         operand.mem.segment == ZYDIS_REGISTER_SS;
}

std::span<const ZydisDecodedOperand> operands_of(const BlockInstruction& instruction) {
  return std::span(instruction.operands).first(instruction.info.operand_count);
}

// How far a plain push or pop moves rsp; otherwise 0.
int64_t stack_movement(const BlockInstruction& instruction) {
  const ZydisDecodedOperand& operand = instruction.operands[0];
  if (instruction.info.operand_width != 64) return 0;
  if (instruction.info.mnemonic == ZYDIS_MNEMONIC_PUSH) return -8;
  const bool pops_rsp =
      operand.type == ZYDIS_OPERAND_TYPE_REGISTER && operand.reg.value == ZYDIS_REGISTER_RSP;
  return instruction.info.mnemonic == ZYDIS_MNEMONIC_POP && !pops_rsp ? 8 : 0;
}

}  // namespace

BlockModel::BlockModel(bool has_frame_pointer) : has_frame_pointer_(has_frame_pointer) {
  for (Value& value : registers_) value = fresh();
}

AccessPlan::Value BlockModel::fresh() {
  return value_count_ <= UINT8_MAX ? static_cast<Value>(value_count_++) : Value{kUnknown};
}

AccessPlan::Value BlockModel::define(Step step) {
  if (step.base == kUnknown || step.index == kUnknown) return kUnknown;
  step.target = fresh();
  if (step.target != kUnknown) equations_.push_back(step);
  return step.target;
}

// A 32-bit name gives the whole register: whoever asks uses only its low half.
AccessPlan::Value BlockModel::read_register(ZydisRegister name) {
  if (name == ZYDIS_REGISTER_NONE) return AccessPlan::kZero;
  const auto number = general_register(name);
  return number ? registers_[*number] : Value{kUnknown};
}

AccessPlan::Value BlockModel::address_of(const BlockInstruction& instruction,
                                         const ZydisDecodedOperand& operand) {
  if (is_thread_local(operand) || instruction.info.address_width != 64) return kUnknown;
  int64_t offset = operand.mem.disp.value;
  if (operand.mem.base == ZYDIS_REGISTER_RIP) {
    offset += instruction.ip_delta + instruction.info.length;
    return define({.base = AccessPlan::kIp, .constant = offset});
  }
  if (is_implied_stack_access(operand) && writes(operand)) offset -= operand.size / 8;
  return define({.base = read_register(operand.mem.base),
                 .index = read_register(operand.mem.index),
                 .scale = operand.mem.scale,
                 .constant = offset});
}

// Only the frame is followed through memory: another thread may change anything else.
std::optional<BlockModel::FrameSlot> BlockModel::frame_slot(
    const ZydisDecodedOperand& operand) const {
  const bool in_frame = operand.mem.base == ZYDIS_REGISTER_RSP ||
                        (has_frame_pointer_ && operand.mem.base == ZYDIS_REGISTER_RBP);
  if (!in_frame || operand.mem.index != ZYDIS_REGISTER_NONE || is_thread_local(operand) ||
      is_implied_stack_access(operand)) {
    return std::nullopt;
  }
  const Value base = registers_[*general_register(operand.mem.base)];
  if (base == kUnknown) return std::nullopt;
  return FrameSlot{base, operand.mem.disp.value, operand.size / 8};
}

void BlockModel::offer_stack_read(const FrameSlot& slot) {
  const Operation read = slot.size == 8 ? Operation::kReadStack8 : Operation::kReadStack4;
  stack_reads_.push_back(
      {.target = slot.content, .base = slot.base, .operation = read, .constant = slot.offset});
}

// A 32-bit value comes zero-extended.
AccessPlan::Value BlockModel::read_operand(const ZydisDecodedOperand& operand) {
  if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
    return define({.constant = operand.imm.value.s});
  if (!is_word_sized(operand)) return kUnknown;
  if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
    const Value whole = read_register(operand.reg.value);
    return operand.size == 64 ? whole
                              : define({.base = whole, .operation = Operation::kZeroExtend});
  }
  auto slot = frame_slot(operand);
  if (!slot) return kUnknown;
  for (const FrameSlot& seen : slots_) {
    if (seen.base == slot->base && seen.offset == slot->offset && seen.size == slot->size) {
      return seen.content;
    }
  }
  slot->content = fresh();
  slots_.push_back(*slot);
  const auto overlaps = [&](const FrameSlot& stored) { return stored.may_overlap(*slot); };
  if (interrupted_ &&
      std::none_of(stored_since_interrupt_.begin(), stored_since_interrupt_.end(), overlaps)) {
    offer_stack_read(*slot);
  }
  return slot->content;
}

// The new value of a first operand that is a register, before it is cut to that register's size.
AccessPlan::Value BlockModel::arithmetic_result(const BlockInstruction& instruction) {
  const auto& operands = instruction.operands;
  const Value old = read_register(operands[0].reg.value);
  switch (instruction.info.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
      return read_operand(operands[1]);
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
      return define({.base = read_operand(operands[1]), .operation = Operation::kSignExtend});
    case ZYDIS_MNEMONIC_LEA:
      return address_of(instruction, operands[1]);
    case ZYDIS_MNEMONIC_ADD:
      return define({.base = old, .index = read_operand(operands[1])});
    case ZYDIS_MNEMONIC_SUB:
      return define({.base = old, .index = read_operand(operands[1]), .scale = -1});
    case ZYDIS_MNEMONIC_INC:
      return define({.base = old, .constant = 1});
    case ZYDIS_MNEMONIC_DEC:
      return define({.base = old, .constant = -1});
    case ZYDIS_MNEMONIC_SHL:
      if (operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE || operands[1].imm.value.u > 31) break;
      return define({.index = old, .scale = int64_t{1} << operands[1].imm.value.u});
    case ZYDIS_MNEMONIC_IMUL:
      if (instruction.info.operand_count_visible != 3) break;
      return define({.index = read_operand(operands[1]), .scale = operands[2].imm.value.s});
    case ZYDIS_MNEMONIC_XOR:
      if (operands[1].type != ZYDIS_OPERAND_TYPE_REGISTER) break;
      return operands[1].reg.value == operands[0].reg.value ? AccessPlan::kZero : kUnknown;
    default:
      break;
  }
  return kUnknown;
}

AccessPlan::Value BlockModel::result_of(const BlockInstruction& instruction) {
  const ZydisDecodedOperand& target = instruction.operands[0];
  if (target.type != ZYDIS_OPERAND_TYPE_REGISTER || !is_word_sized(target)) return kUnknown;
  const Value result = arithmetic_result(instruction);
  return target.size == 64 ? result : define({.base = result, .operation = Operation::kZeroExtend});
}

void BlockModel::note_store(const BlockInstruction& instruction,
                            const ZydisDecodedOperand& operand) {
  if (operand.mem.base == ZYDIS_REGISTER_RIP) return;
  // A store through any other pointer may hit any slot.
  FrameSlot slot = frame_slot(operand).value_or(FrameSlot{kUnknown, 0, 0});
  std::erase_if(slots_, [&](const FrameSlot& seen) { return seen.may_overlap(slot); });
  if (interrupted_) stored_since_interrupt_.push_back(slot);
  if (slot.base != kUnknown && instruction.info.mnemonic == ZYDIS_MNEMONIC_MOV &&
      instruction.operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER && is_word_sized(operand)) {
    slot.content = read_operand(instruction.operands[1]);
    slots_.push_back(slot);
  }
}

void BlockModel::note_accesses(const BlockInstruction& instruction, Interest interest) {
  const bool locked = (instruction.info.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 ||
                      instruction.info.mnemonic == ZYDIS_MNEMONIC_XCHG;
  const bool blamed = interest == Interest::kBlamed;
  for (const ZydisDecodedOperand& operand : operands_of(instruction)) {
    if (!touches_memory(instruction, operand)) continue;
    if (!blamed && is_implied_stack_access(operand)) continue;
    const bool has_width = operand.size <= 512 && !is_masked(instruction);
    const Access access{.ip_delta = instruction.ip_delta,
                        .width = static_cast<uint8_t>(has_width ? operand.size / 8 : 0),
                        .load = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0,
                        .store = writes(operand),
                        .locked = locked,
                        .blamed = blamed,
                        .has_run = !interrupted_};
    planned_.push_back({access, hides_its_address(instruction) ? Value{kUnknown}
                                                               : address_of(instruction, operand)});
  }
}

void BlockModel::add(const BlockInstruction& instruction, Interest interest) {
  if (interest != Interest::kNone) note_accesses(instruction, interest);
  if (instruction.info.operand_count == 0) return;
  const Value result = result_of(instruction);
  const Value old_rsp = registers_[kRsp];
  for (const ZydisDecodedOperand& operand : operands_of(instruction)) {
    if (writes(operand) && touches_memory(instruction, operand)) note_store(instruction, operand);
  }
  for (const ZydisDecodedOperand& operand : operands_of(instruction)) {
    // String instructions advance the registers of their hidden operands.
    const bool advances = operand.type == ZYDIS_OPERAND_TYPE_MEMORY &&
                          operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    if (!advances && (operand.type != ZYDIS_OPERAND_TYPE_REGISTER || !writes(operand))) continue;
    const auto number = general_register(advances ? operand.mem.base : operand.reg.value);
    if (!number) continue;
    const bool has_result = &operand == instruction.operands.data() && result != kUnknown;
    registers_[*number] = has_result ? result : fresh();
  }
  if (const int64_t movement = stack_movement(instruction)) {
    registers_[kRsp] = define({.base = old_rsp, .constant = movement});
  }
}

void BlockModel::interrupt() {
  interrupted_ = true;
  for (size_t number = 0; number < registers_.size(); ++number) {
    const auto sampled = static_cast<Value>(AccessPlan::kFirstRegister + number);
    equations_.push_back({.target = registers_[number], .base = sampled});
    registers_[number] = sampled;
  }
  // Slots go by their base's value, which has just been given a second name.
  for (FrameSlot& slot : slots_) {
    offer_stack_read(slot);
    for (const Step& naming : std::span(equations_).last(registers_.size())) {
      if (naming.target == slot.base) slot.base = naming.base;
    }
  }
}

}  // namespace amdmem::x86
