// verdict: none

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "suite.h"

// Two processes, each with shared memory of its own at the same address.
int main() {
  pin(fork() == 0 ? 1 : 0);
  auto* count = static_cast<std::atomic<long>*>(
      mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  FOR_A_WHILE++* count;
  wait(nullptr);
}
