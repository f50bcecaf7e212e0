// Spends a moment three calls below main.

#include <ctime>

volatile long counter;

__attribute__((noinline)) void inner() {
  for (int i = 0; i < 1000000; ++i) counter = counter + 1;
}

__attribute__((noinline)) void middle() {
  volatile char frame[300];
  inner();
  frame[0] = 0;
}

__attribute__((noinline)) void outer() {
  while (std::clock() < CLOCKS_PER_SEC / 20) middle();
  counter = 0;
}

int main() {
  outer();
  return static_cast<int>(counter);
}
