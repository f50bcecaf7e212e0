#pragma once

#include "amdmem/cli/command.h"

namespace amdmem::cli {

// "-i, --input FILE"
std::string option_synopsis(const Option& option);
// The option's help, with its choices.
std::string option_description(const Option& option);

void print_overview(Output& out);
void print_help(const Command& command, Output& out);

}  // namespace amdmem::cli
