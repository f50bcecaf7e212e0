#pragma once

#include <utility>

namespace amdmem::cli {

// Freeing debug information and results piece by piece takes a tenth of a short run, and the exit
// does it for nothing. The pointer keeps leak checkers content.
template <class T>
T* keep_until_exit(T value) {
  static T* volatile kept = nullptr;
  kept = new T(std::move(value));
  return kept;
}

}  // namespace amdmem::cli
