// verdict: none

#include <sys/wait.h>
#include <unistd.h>

#include "suite.h"

alignas(64) std::atomic<long> counts[2] = {1, 1};

int main() {
  const int id = fork() == 0 ? 1 : 0;
  pin(id);
  FOR_A_WHILE++ counts[id];
  wait(nullptr);
}
