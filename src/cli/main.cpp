#include "amdmem/cli/command.h"

int main(int argc, char** argv) { return amdmem::cli::run({argv, argv + argc}); }
