#pragma once

#include <cstdint>
#include <optional>

namespace amdmem::record {

// Whether a live process has that address on a huge page. Nothing if the page is not present, if
// the process may not be read, and before Linux 6.7.
std::optional<bool> is_on_huge_page(uint32_t pid, uint64_t address);

}  // namespace amdmem::record
