#pragma once

#include <string>

namespace amdmem::symbols {

enum class DebuginfodPart { kDebugInfo, kExecutable };

// The path of the downloaded file. Empty, and no server is asked, unless DEBUGINFOD_URLS is set
// and libdebuginfod is installed.
std::string fetch_from_debuginfod(const std::string& build_id, DebuginfodPart part);

}  // namespace amdmem::symbols
