// A program whose every access is known, for reports to be checked against.
#include <cstdlib>

struct Account {
  long credits;
  long debits;
};

alignas(64) volatile Account accounts[8];
alignas(64) volatile long audit_count;

extern "C" {

[[gnu::noinline]] void credit(int index) { accounts[index].credits = accounts[index].credits + 1; }

[[gnu::noinline]] void debit(int index) { accounts[index].debits = accounts[index].debits + 1; }

[[gnu::noinline]] void transfer(long rounds) {
  for (long i = 0; i < rounds; ++i) {
    credit(i % 8);
    debit((i + 1) % 8);
    audit_count = audit_count + 1;
  }
}
}

int main(int argc, char** argv) { transfer(argc > 1 ? std::atol(argv[1]) : 30'000'000); }
