// verdict: none

#include "suite.h"

// Neighbouring bytes, on either side of a line's end.
alignas(64) volatile char bytes[128];

int main() {
  run_both([](int id) { FOR_A_WHILE bytes[63 + id] = static_cast<char>(i); });
}
