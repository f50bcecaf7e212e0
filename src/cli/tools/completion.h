#pragma once

#include "amdmem/cli/command.h"

// Completion scripts, made from the command tables.
namespace amdmem::cli {

void print_bash_completion(Output& out);
void print_zsh_completion(Output& out);
void print_fish_completion(Output& out);

}  // namespace amdmem::cli
