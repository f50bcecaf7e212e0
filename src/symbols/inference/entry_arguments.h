#pragma once

#include "symbols/inference/type_interpreter.h"

namespace amdmem::symbols {

// The state on entry to a function. clang often gives a parameter no location, but where the
// calling convention holds, it says which register the parameter came in.
KnownState state_on_entry(ObjectSymbols& object, Die function, uint64_t start, Names& names);

}  // namespace amdmem::symbols
