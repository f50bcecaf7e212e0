#pragma once

#include <string_view>

#include "amdmem/base/bytes.h"

namespace amdmem::fuzz {

// Feeds any bytes to one parser. A clear Error is a right answer; anything else that escapes, and
// any crash or hang, is a finding.
using Target = void (*)(Bytes input);

// "file", "pipe", "compressed", "event_syntax", "map_files" or "heap_log"; else null.
Target find_target(std::string_view name);

}  // namespace amdmem::fuzz
