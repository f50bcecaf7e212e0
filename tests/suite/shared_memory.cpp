// verdict: false-sharing
// names: Board parent child

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "suite.h"

struct Board {
  std::atomic<long> parent;
  std::atomic<long> child;
};

[[gnu::noinline]] void play(Board* board, bool is_child) {
  if (is_child) {
    FOR_A_WHILE++ board->child;
  } else {
    FOR_A_WHILE board->parent += 2;
  }
}

int main() {
  void* memory = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const bool is_child = fork() == 0;
  pin(is_child ? 1 : 0);
  play(static_cast<Board*>(memory), is_child);
  wait(nullptr);
}
