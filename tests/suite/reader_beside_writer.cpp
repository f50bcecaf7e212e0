// verdict: false-sharing
// names: cache Cache capacity lookups

#include "suite.h"

struct Cache {
  volatile long capacity = 100;
  volatile long lookups = 0;
};
alignas(64) Cache cache;

int main() {
  run_pair([] { FOR_A_WHILE cache.lookups = i; },
           [] {
             volatile long sum = 0;
             FOR_A_WHILE sum = sum + cache.capacity;
           });
}
