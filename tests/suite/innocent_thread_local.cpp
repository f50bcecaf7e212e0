// verdict: none

#include "suite.h"

thread_local volatile long events;

int main() {
  run_both([](int) { FOR_A_WHILE events = events + 1; });
}
