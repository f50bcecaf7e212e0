#pragma once

#include <string>

#include "amdmem/base/bytes.h"

// What is learnt after a recording is finished goes at the end of its file, where perf never looks.
namespace amdmem::perfdata {

// Throws Error, and leaves the file as it was.
void write_appendix(const std::string& path, Bytes contents);
// Empty if there is none.
std::string read_appendix(const std::string& path);

}  // namespace amdmem::perfdata
