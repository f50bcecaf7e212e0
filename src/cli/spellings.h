#pragma once

#include <string>
#include <vector>

namespace amdmem::cli {

// Rewrites perf's two-word commands (`mem [opts] record`, `c2c report`, ...) as amdmem's own.
// `words` start at the command; any other command comes back unchanged.
std::vector<std::string> translate_perf_spelling(std::vector<std::string> words);

}  // namespace amdmem::cli
