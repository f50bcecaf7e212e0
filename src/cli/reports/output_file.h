#pragma once

#include <functional>

#include "amdmem/cli/command.h"

namespace amdmem::cli {

// Whether standard output is a regular file, rather than a terminal or a pipe that may lead to one.
bool output_is_a_file();

// Calls `write` with the file at `path`, or with standard output for "-". Refuses to write over
// a recording. An older file stays as it is until the new one is whole.
void write_output_file(const std::string& path, Console& console,
                       const std::function<void(Output&)>& write);

}  // namespace amdmem::cli
