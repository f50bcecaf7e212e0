#pragma once

#include <string>
#include <string_view>

namespace amdmem::symbols {

enum class Parameters : bool { kLeftOut, kShown };

// A C++ or Rust name; any other comes back as it is.
std::string demangle(std::string_view name, Parameters parameters);

}  // namespace amdmem::symbols
