// verdict: true-sharing

#include <memory>

#include "suite.h"

int main() {
  const auto shared = std::make_shared<long>(1);
  run_both([&](int) {
    FOR_A_WHILE {
      std::shared_ptr<long> copy = shared;
      copy.reset();
    }
  });
}
