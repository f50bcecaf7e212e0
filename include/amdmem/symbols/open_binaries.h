#pragma once

namespace amdmem::symbols {

// Throws Error if a binary that gave names has been written to since it was opened.
void check_binaries_unchanged();

}  // namespace amdmem::symbols
