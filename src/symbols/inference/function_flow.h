#pragma once

#include "symbols/inference/type_interpreter.h"

namespace amdmem::symbols {

// What one function's instructions point at, found by running it on types until nothing changes.
class FunctionFlow {
 public:
  struct Access {
    Value address;
    uint64_t size = 0;
  };
  // A type that the result of a call is treated as.
  struct Use {
    const TypeNode* type = nullptr;
    bool may_be_array = false;
  };
  struct Call {
    uint64_t target = 0;                 // or the slot that it goes through; 0 if neither is fixed
    std::map<uint8_t, Value> arguments;  // by register
    std::vector<Use> uses;
    bool is_returned = false;
  };

  FunctionFlow(ObjectSymbols& object, AddressRange code);

  [[nodiscard]] uint64_t start() const { return code_.start; }
  // Null unless an instruction of that kind has a byte at `address`.
  [[nodiscard]] const Access* access_at(uint64_t address) const;
  [[nodiscard]] const Call* call_at(uint64_t address) const;

 private:
  struct Block {
    size_t first = 0, end = 0;  // steps
    uint64_t end_address = 0;
    std::vector<size_t> successors;
    std::vector<const Binding*> bindings;
    std::optional<KnownState> entry;
    bool settled = false;
    int runs = 0;
  };

  [[nodiscard]] size_t step_at(uint64_t address) const;
  [[nodiscard]] size_t block_at(uint64_t address) const;
  void find_blocks();
  void link_blocks();
  void solve(TypeInterpreter& interpreter, size_t first, KnownState entry);
  void observe(TypeInterpreter& interpreter, size_t index);
  void observe_call(TypeInterpreter& interpreter, size_t index);
  void note_use(const Value& result, const Value& declared, bool may_be_array);

  ObjectSymbols& object_;
  AddressRange code_;
  Names names_;
  std::vector<uint64_t> step_ends_;
  // These three are needed only while solving.
  std::vector<x86::flow::Step> steps_;
  std::vector<Binding> bindings_;
  std::vector<Block> blocks_;
  std::map<size_t, Access> accesses_;  // by step
  std::map<size_t, Call> calls_;
};

}  // namespace amdmem::symbols
