// One libFuzzer program for every target; $AMDMEM_FUZZ_TARGET chooses.
#include <cstdio>
#include <cstdlib>

#include "targets.h"

namespace {
amdmem::fuzz::Target target = nullptr;
}

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("AMDMEM_FUZZ_TARGET");
  target = amdmem::fuzz::find_target(name == nullptr ? "" : name);
  if (target != nullptr) return 0;
  std::fputs("set AMDMEM_FUZZ_TARGET to a target's name, or use scripts/fuzz\n", stderr);
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  target(std::as_bytes(std::span(data, size)));
  return 0;
}
