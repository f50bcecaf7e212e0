#include "amdmem/base/startup.h"
#include "amdmem/cli/command.h"

int main(int argc, char** argv) {
  amdmem::prepare_process();
  return amdmem::cli::run({argv, argv + argc});
}
