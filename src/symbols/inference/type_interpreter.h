#pragma once

#include "amdmem/x86/flow.h"
#include "symbols/inference/bindings.h"
#include "symbols/inference/pointer_targets.h"
#include "symbols/object_symbols.h"

namespace amdmem::symbols {

// The registers that carry a call's first six integer arguments.
inline constexpr std::array<uint8_t, 6> kArgumentRegisters{
    x86::flow::kRdi, x86::flow::kRsi, x86::flow::kRdx, x86::flow::kRcx, 8, 9};

// What is known between two instructions.
struct KnownState {
  std::array<Value, x86::flow::kRegisterCount> registers;
  std::map<std::pair<uint32_t, uint64_t>, Value> slots;  // by a frame value's symbol and offset

  // Keeps what also holds in `other`; true if anything changed.
  bool join_with(const KnownState& other);
};

// Runs instructions on what is known rather than on numbers.
class TypeInterpreter {
 public:
  using Bindings = std::span<const Binding* const>;

  // `unit` is that of the code to run.
  TypeInterpreter(ObjectSymbols& object, DebugInfo* debug, Die unit, Names& names);

  // `bindings` are those that may hold anywhere in the steps to come.
  void start(KnownState state, Bindings bindings);
  // Takes in what debug information says of the registers just before `step`.
  void arrive_at(const x86::flow::Step& step);
  void execute(const x86::flow::Step& step, int32_t index);
  [[nodiscard]] const KnownState& state() const { return state_; }

  Value address_of(const x86::flow::Operand& memory);
  // An address on the stack or in the file, as a pointer into the variable there.
  Value as_object(const Value& address);
  // The function that a direct call goes to, if describing it is affordable.
  Die callee_of(const x86::flow::Step& call);

 private:
  void apply(const Binding& binding);
  Value local_at(const Value& address);
  Value number(uint64_t value) const;
  Value read_register(uint8_t name);
  Value read(const x86::flow::Operand& operand);
  Value pointer_at(Value member);
  Value load(const Value& address);
  void store(const Value& address, uint64_t size, const Value& value);
  Value result_of(const x86::flow::Step& step);
  Value call_result(const x86::flow::Step& step);
  void call(const x86::flow::Step& step);
  void learn_from_spill(const x86::flow::Step& step);
  void move_stack(uint64_t distance);
  bool can_afford(Die unit);
  bool can_afford_variable(uint64_t address);

  ObjectSymbols& object_;
  DebugInfo* debug_;
  Names& names_;
  std::set<const void*> units_;   // consulted so far
  AddressRange fixed_addresses_;  // empty if the file is position-independent
  KnownState state_;
  Bindings bindings_;
  std::map<Value, Value> pointers_;  // by where they are; a block is run several times
  uint16_t changed_registers_ = 0;   // by the last step, a bit each
  uint64_t address_ = 0;
  int32_t index_ = 0;
};

}  // namespace amdmem::symbols
