#pragma once

#include <cstdint>

namespace amdmem::symbols {

// Copying over a binary first cuts it short, and to touch a mapped page past a file's end raises
// SIGBUS. After this call such a page reads as zeros, also in the files that libdw maps itself.
void survive_shrunk_files();

// How often that has happened.
uint64_t lost_pages();

}  // namespace amdmem::symbols
