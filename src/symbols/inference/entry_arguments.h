#pragma once

#include "symbols/inference/machine.h"

namespace amdmem::symbols {

// The state on entry to a function. clang often gives a parameter no location, but where the
// calling convention holds, it says which register the parameter came in.
MachineState state_on_entry(NamedObject& object, Die function, uint64_t start, Names& names);

}  // namespace amdmem::symbols
