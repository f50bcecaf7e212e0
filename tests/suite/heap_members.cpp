// verdict: false-sharing
// names: Session reads writes

#include <memory>

#include "suite.h"

struct Session {
  std::atomic<long> reads;
  std::atomic<long> writes;
};

[[gnu::noinline]] void count_reads(Session* session) { FOR_A_WHILE++ session->reads; }
[[gnu::noinline]] void count_writes(Session* session) { FOR_A_WHILE++ session->writes; }

int main() {
  const auto session = std::make_unique<Session>();
  run_pair([&] { count_reads(session.get()); }, [&] { count_writes(session.get()); });
}
