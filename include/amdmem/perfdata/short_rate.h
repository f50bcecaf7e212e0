#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>

namespace amdmem::perfdata {

// When sampling falls well short of the frequency asked for, amdmem's attr has the rate achieved in
// aux_watermark, which means nothing without an AUX area. Recorder and reader both warn of it.
inline std::string short_rate_warning(uint64_t achieved, uint64_t asked) {
  return fmt::format(
      "only {} samples were taken per second of CPU time, well short of the {} Hz asked for",
      achieved, asked);
}

}  // namespace amdmem::perfdata
