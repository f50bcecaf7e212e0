#include "symbols/inference/type_interpreter.h"

#include <elf.h>

namespace amdmem::symbols {
namespace {

using namespace x86::flow;
using Base = Value::Base;

constexpr uint64_t kWord = 8;
constexpr uint16_t kSavedByCallee = 1 << kRbx | 1 << kRbp | 1 << kRsp | 0xf000;
// A function may mention the globals and functions of any number of other units.
constexpr size_t kMaxUnitsPerFunction = 6;
constexpr size_t kMaxSlots = 256;

Value frame_address(uint32_t frame, uint64_t offset) {
  return {.base = Base::kFrame, .symbol = frame, .offset = offset, .stride = 0};
}

Value plus(const Value& value, uint64_t distance) { return add(value, Value::constant(distance)); }

// A 32-bit register holds no pointer.
Value narrowed(const Value& value, uint16_t size) {
  if (size >= kWord) return value;
  if (size < 4 || (!value.is_number() && value.base != Base::kStatic)) return {};
  return {
      .base = value.base, .symbol = value.symbol, .offset = value.offset, .stride = value.stride};
}

}  // namespace

bool KnownState::join_with(const KnownState& other) {
  bool changed = false;
  const auto merge = [&](Value& into, const Value& from) {
    if (into == from) return;
    const Value joined = common_value(into, from);
    changed |= joined != into;
    into = joined;
  };
  for (size_t i = 0; i < registers.size(); ++i) merge(registers[i], other.registers[i]);
  for (auto& [place, value] : slots) {
    const auto theirs = other.slots.find(place);
    merge(value, theirs != other.slots.end() ? theirs->second : Value());
  }
  return changed;
}

TypeInterpreter::TypeInterpreter(ObjectSymbols& object, DebugInfo* debug, Die unit, Names& names)
    : object_(object), debug_(debug), names_(names), units_{unit.position()} {
  for (const ElfSegment& segment : object.binary()->segments()) {
    if (segment.type != PT_LOAD) continue;
    if (segment.address == 0) break;
    if (fixed_addresses_.start == 0) fixed_addresses_.start = segment.address;
    fixed_addresses_.end = segment.address + segment.memory_size;
  }
}

// A unit counts even if it has been walked before, or answers would depend on earlier questions.
bool TypeInterpreter::can_afford(Die unit) {
  if (!unit) return true;
  if (units_.size() <= kMaxUnitsPerFunction) units_.insert(unit.position());
  return units_.contains(unit.position());
}

bool TypeInterpreter::can_afford_variable(uint64_t address) {
  if (debug_ == nullptr) return false;
  const SymbolTable& symbols = object_.symbols();
  const auto index = symbols.find_variable(address);
  return !index || can_afford(debug_->unit_of_data(symbols.entries()[*index].start));
}

void TypeInterpreter::start(KnownState state, Bindings bindings) {
  state_ = std::move(state);
  bindings_ = bindings;
  changed_registers_ = UINT16_MAX;
}

void TypeInterpreter::apply(const Binding& binding) {
  if (binding.base == Binding::kCallFrame || binding.base == kRsp) return;
  Value& tracked = state_.registers[binding.base];
  if (tracked.base == Base::kFrame ||
      (binding.in_memory && binding.base == kRbp && tracked.is_number()))
    return;
  tracked = reconcile(tracked, binding.base_value);
}

void TypeInterpreter::arrive_at(const Step& step) {
  address_ = step.address;
  // A register that has not changed has heard it all, but for what begins to hold here.
  for (const Binding* binding : bindings_) {
    const bool is_news =
        binding->code.start == address_ ||
        (binding->base < kRegisterCount && (changed_registers_ >> binding->base & 1) != 0);
    if (is_news && binding->code.contains(address_)) apply(*binding);
  }
}

Value TypeInterpreter::local_at(const Value& address) {
  for (size_t i = bindings_.size(); i-- > 0;) {
    const Binding& local = *bindings_[i];
    if (!local.in_memory || !local.code.contains(address_)) continue;
    const Value base =
        local.base == Binding::kCallFrame ? frame_address(0, 0) : state_.registers[local.base];
    const uint64_t within = address.offset - base.offset - local.addend;
    if (base.is_slot() && base.symbol == address.symbol && within < local.size)
      return plus(local.piece, within);
  }
  return {};
}

Value TypeInterpreter::as_object(const Value& address) {
  Value object;
  if (address.base == Base::kFrame) {
    object = local_at(address);
  } else if (address.base != Base::kStatic) {
    return address;
  } else if (const auto found = object_.variable_at(address.offset);
             found && found->type != nullptr) {
    object = plus(Value::variable(found->type, found->variable.name, names_),
                  address.offset - found->variable.start);
  }
  if (object.base == Base::kObject) object.stride = address.stride;
  return object;
}

Value TypeInterpreter::number(uint64_t value) const {
  return fixed_addresses_.contains(value) ? Value::in_file(value) : Value::constant(value);
}

// Gives an unknown number a symbol, so that its copies are known to be equal.
Value TypeInterpreter::read_register(uint8_t name) {
  Value& value = state_.registers[name];
  if (value.is_number() && value.stride != 0 && value.symbol == 0)
    value.symbol = index_ * kRegisterCount + name + 1;
  return value;
}

Value TypeInterpreter::address_of(const Operand& memory) {
  if (memory.rip_relative) return Value::in_file(memory.value);
  Value sum = memory.base != kNoRegister ? read_register(memory.base) : Value::constant(0);
  if (memory.index != kNoRegister)
    sum = add(sum, multiply(read_register(memory.index), memory.scale));
  return add(sum, sum.is_number() ? number(memory.value) : Value::constant(memory.value));
}

Value TypeInterpreter::pointer_at(Value member) {
  if (member.base != Base::kObject) return {};
  member.origin = Value::kNoOrigin;
  member.origin_offset = 0;
  const auto [known, added] = pointers_.try_emplace(member);
  if (added) known->second = load_pointer(member, names_);
  return known->second;
}

Value TypeInterpreter::load(const Value& address) {
  if (address.base == Base::kStatic) {
    if (const ElfSymbol* linked = object_.linked_symbol(address.offset))
      return linked->section != SHN_UNDEF ? Value::in_file(linked->address) : Value();
    if (!can_afford_variable(address.offset)) return {};
  }
  const Value declared = pointer_at(as_object(address));
  if (!address.is_slot()) return declared;
  const auto spilled = state_.slots.find({address.symbol, address.offset});
  return spilled != state_.slots.end() ? reconcile(spilled->second, declared) : declared;
}

void TypeInterpreter::store(const Value& address, uint64_t size, const Value& value) {
  if (!address.is_slot()) return;
  std::erase_if(state_.slots, [&](const auto& slot) {
    return slot.first.first == address.symbol &&
           slot.first.second + kWord - 1 - address.offset < size + kWord - 1;
  });
  // Code that was handed the slot's address may change a constant, though hardly a pointer's type.
  if (size == kWord && !value.is_constant() && value != Value() && state_.slots.size() < kMaxSlots)
    state_.slots[{address.symbol, address.offset}] = value;
}

Value TypeInterpreter::read(const Operand& operand) {
  if (operand.kind == Operand::Kind::kImmediate) return number(operand.value);
  if (operand.kind == Operand::Kind::kRegister)
    return narrowed(read_register(operand.base), operand.size);
  return operand.kind == Operand::Kind::kMemory && operand.size == kWord ? load(address_of(operand))
                                                                         : Value();
}

void TypeInterpreter::move_stack(uint64_t distance) {
  state_.registers[kRsp] = plus(state_.registers[kRsp], distance);
}

// What the destination gets.
Value TypeInterpreter::result_of(const Step& step) {
  const Operand &to = step.destination, &from = step.source;
  switch (step.effect) {
    case Effect::kMove:
      return read(from);
    case Effect::kMoveIf:
      return common_value(read(to), read(from));
    case Effect::kLoadAddress:
      return from.kind == Operand::Kind::kMemory ? address_of(from) : Value();
    case Effect::kAdd:
      return add(read(to), read(from));
    case Effect::kSubtract:
      return subtract(read(to), read(from));
    case Effect::kMultiply:
      return multiply(read(from), step.factor);
    case Effect::kMask:
      if (from.kind != Operand::Kind::kImmediate || from.value == 0) return {};
      if (read(to).base == Base::kFrame) return frame_address(index_ + 1, 0);  // realigned
      return read(to).is_number() ? Value{.stride = from.value & -from.value} : Value();
    default:
      return {};
  }
}

Die TypeInterpreter::callee_of(const Step& call) {
  if (call.target == 0 || debug_ == nullptr) return {};
  return can_afford(debug_->unit_at(call.target)) ? debug_->function_at(call.target) : Die();
}

// Unoptimised code reaches every element and smart pointer through a call.
Value TypeInterpreter::call_result(const Step& step) {
  const Die callee = callee_of(step);
  const TypeNode* returned = callee ? object_.types().read(*debug_, callee.type()) : nullptr;
  if (returned == nullptr || returned->size != kWord) return {};
  Value result = pointer_at(Value::pointer_to(returned));
  if (result.base != Base::kObject) return {};
  const std::string name = debug_->qualified_name(callee);
  if (!is_library_name(name)) return result;
  const bool takes_index = callee.name() == "operator[]" || callee.name() == "at";
  const Value self = state_.registers[kRdi];
  if (name.starts_with("std::array<") && takes_index) {
    const Value index = state_.registers[kRsi].is_number() ? state_.registers[kRsi] : Value();
    return reconcile(add(self, multiply(index, result.type->size)), result);
  }
  result.in_array |=
      takes_index && !name.starts_with("std::map<") && !name.starts_with("std::unordered_map<");
  if (self.base != Base::kStatic || can_afford_variable(self.offset))
    result.name = names_.keep(name_at(as_object(self)));
  return result;
}

void TypeInterpreter::call(const Step& step) {
  Value result = call_result(step);
  result.origin = index_;
  result.origin_offset = 0;
  for (const uint8_t name : kArgumentRegisters) {
    const Value& argument = state_.registers[name];
    if (!argument.is_slot()) continue;
    const Value local = local_at(argument);
    store(argument, local.type != nullptr ? local.type->size - local.offset : kWord, {});
  }
  for (uint8_t name = 0; name < kRegisterCount; ++name)
    if ((kSavedByCallee >> name & 1) == 0) state_.registers[name] = {};
  state_.registers[kRax] = result;
}

// A parameter may be described only where it is spilled to, while the code goes on with the
// register.
void TypeInterpreter::learn_from_spill(const Step& step) {
  if (step.effect != Effect::kMove || step.destination.kind != Operand::Kind::kMemory ||
      step.source.kind != Operand::Kind::kRegister || step.source.size != kWord)
    return;
  Value& spilled = state_.registers[step.source.base];
  const Operand& slot = step.destination;
  if (!spilled.is_number() || spilled.origin >= 0 || spilled.origin == Value::kNoOrigin ||
      slot.base >= kRegisterCount || !state_.registers[slot.base].is_slot())
    return;
  const Value address = address_of(slot);
  if (!address.is_slot()) return;
  // The description may start to hold only after this instruction.
  const uint64_t here = std::exchange(address_, step.address + step.length);
  spilled = reconcile(spilled, pointer_at(local_at(address)));
  address_ = here;
}

void TypeInterpreter::execute(const Step& step, int32_t index) {
  index_ = index;
  changed_registers_ = step.effect == Effect::kCall ? UINT16_MAX : step.written_registers;
  auto& registers = state_.registers;
  const Operand& to = step.destination;
  if (step.effect == Effect::kCall) {
    call(step);
  } else if (step.effect == Effect::kPush) {
    const Value pushed = read(to);
    move_stack(-kWord);
    store(registers[kRsp], kWord, pushed);
  } else if (step.effect == Effect::kPop || step.effect == Effect::kLeave) {
    const uint8_t popped = step.effect == Effect::kLeave ? uint8_t{kRbp} : to.base;
    if (step.effect == Effect::kLeave) registers[kRsp] = registers[kRbp];
    const Value value = load(registers[kRsp]);
    move_stack(kWord);
    if (step.effect == Effect::kLeave || to.kind == Operand::Kind::kRegister)
      registers[popped] = value;
  } else if (step.effect == Effect::kExchange && step.memory.kind != Operand::Kind::kMemory &&
             to.size == kWord && to.base != kNoRegister && step.source.base != kNoRegister) {
    std::swap(registers[to.base], registers[step.source.base]);
  } else if (step.effect != Effect::kReturn) {
    learn_from_spill(step);
    const Value result = narrowed(result_of(step), to.size);
    if (step.writes_memory && step.memory.kind == Operand::Kind::kMemory)
      store(address_of(step.memory), step.memory.size, result);
    for (uint8_t name = 0; name < kRegisterCount; ++name) {
      if ((step.written_registers >> name & 1) == 0) continue;
      registers[name] = to.kind == Operand::Kind::kRegister && name == to.base ? result : Value();
    }
  }
  const uint64_t next = step.address + step.length;
  const bool runs_on = step.effect != Effect::kJump && step.effect != Effect::kJumpIf;
  for (const Binding* binding : bindings_)
    if (runs_on && binding->code.start == next && binding->code.end == next) apply(*binding);
}

}  // namespace amdmem::symbols
