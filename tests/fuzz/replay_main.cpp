// fuzz_replay TARGET FILE...: runs saved inputs without libFuzzer, naming each as it starts.
#include <cstdio>

#include "amdmem/base/file.h"
#include "targets.h"

int main(int argc, char** argv) {
  const amdmem::fuzz::Target target = amdmem::fuzz::find_target(argc > 1 ? argv[1] : "");
  if (target == nullptr) return 2;
  for (int i = 2; i < argc; ++i) {
    std::fprintf(stderr, "%s\n", argv[i]);
    target(amdmem::bytes_of(amdmem::read_file(argv[i]).value()));
  }
  return 0;
}
