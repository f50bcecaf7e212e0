// Spends a moment three calls below main; with an argument, in a signal handler.

#include <csignal>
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

void handler(int number) {
  outer();
  counter = number;
}

__attribute__((noinline)) void interrupted() {
  std::signal(SIGUSR1, handler);
  std::raise(SIGUSR1);
  counter = 0;
}

int main(int count, char** /*words*/) {
  count > 1 ? interrupted() : outer();
  return static_cast<int>(counter);
}
