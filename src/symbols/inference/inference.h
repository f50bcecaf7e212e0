#pragma once

#include "symbols/inference/function_flow.h"

namespace amdmem::symbols {

// An address in an object; `object` is null if it is in none.
struct Located {
  ObjectSymbols* object = nullptr;
  uint64_t address = 0;
};

// Tells types from code. Stacks are innermost first, and a caller's address is in its call.
class Inference {
 public:
  std::optional<InferredObject> accessed_object(Located code, std::span<const Located> callers);
  std::optional<InferredObject> holder(Located code, std::span<const Located> callers);
  const TypeNode* allocated_type(std::span<const Located> stack, uint64_t size);

 private:
  const FunctionFlow* flow_at(Located code);
  void forget_if_full();
  // `address`, which comes from an argument of the function at `start`, in its caller's terms.
  std::optional<Value> passed_address(Located caller, Located callee, uint64_t start,
                                      const Value& address);
  Value resolve(Located code, const Value& address);

  Names names_;
  std::map<std::pair<const ObjectSymbols*, uint64_t>, FunctionFlow> flows_;
  uint64_t followed_bytes_ = 0;
};

}  // namespace amdmem::symbols
