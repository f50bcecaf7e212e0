#pragma once

#include <linux/perf_event.h>

#include <cstdint>

namespace amdmem::record {

// The nanoseconds that one tick of such a timer takes from a thread, as seen on the calling one. It
// differs threefold between hypervisors. Takes two milliseconds.
uint64_t measure_tick_cost(const perf_event_attr& timer);

}  // namespace amdmem::record
