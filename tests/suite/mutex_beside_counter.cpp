// verdict: false-sharing
// names: server Server lock requests

#include <mutex>

#include "suite.h"

struct Server {
  std::mutex lock;
  std::atomic<long> requests;
};
alignas(64) Server server;

int main() {
  run_pair([] { FOR_A_WHILE const std::scoped_lock hold(server.lock); },
           [] { FOR_A_WHILE++ server.requests; });
}
