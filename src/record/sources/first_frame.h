#pragma once

#include "amdmem/perfdata/sample.h"
#include "record/sources/code_reader.h"

namespace amdmem::record {

// A call chain dates from the interrupt, which comes a little after the sampled instruction:
// perhaps in a function that it has called since, or in the other mode. This makes the chain start
// at sample.ip. `storage` holds the new one.
void start_chain_at_sample(perfdata::Sample& sample, const CodeReader& code, ByteBuffer& storage);

}  // namespace amdmem::record
