#pragma once

#include "symbols/inference/value.h"

// Questions about values that point into objects.
namespace amdmem::symbols {

// The better of what the code showed and what debug information says of the same register:
// the one that sees the larger object, if they agree.
Value reconcile(const Value& tracked, const Value& declared);

// What loading eight bytes from `address` gives, going by the type of the member there.
Value load_pointer(const Value& address, Names& names);

// The user's name for the member or variable at `address`: "pool->slots". Empty if unknown.
std::string name_at(const Value& address);

// Nothing unless the access lands on fields of the type.
std::optional<InferredObject> describe_access(const Value& address, uint64_t size);

}  // namespace amdmem::symbols
