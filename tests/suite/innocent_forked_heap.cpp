// verdict: none

#include <sys/wait.h>
#include <unistd.h>
#include <memory>

#include "suite.h"

int main() {
  const auto count = std::make_unique<std::atomic<long>>();
  pin(fork() == 0 ? 1 : 0);
  FOR_A_WHILE++* count;
  wait(nullptr);
}
