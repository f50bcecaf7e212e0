#pragma once

#include "amdmem/record/counting.h"

namespace amdmem::record {

// Gives each counter the ratios that perf stat shows beside it.
void add_ratios(CountResult& result);

}  // namespace amdmem::record
