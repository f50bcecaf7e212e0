#include "amdmem/base/parallel.h"

#include <numeric>
#include <stdexcept>
#include <vector>

#include "support/catch.h"

namespace amdmem {

TEST_CASE("ordered work finishes in order at any thread count") {
  const unsigned jobs = GENERATE(1, 2, 7);
  std::vector<size_t> finished;
  parallel_in_order(
      200, jobs, [](size_t, unsigned) {},
      [&](size_t index, unsigned) { finished.push_back(index); });
  std::vector<size_t> expected(200);
  std::iota(expected.begin(), expected.end(), 0);
  CHECK(finished == expected);
}

TEST_CASE("the first failure is reported, and nothing after it is finished") {
  const unsigned jobs = GENERATE(1, 5);
  size_t finished = 0;
  const auto fail_from_40 = [](size_t index, unsigned) {
    if (index >= 40) throw std::runtime_error(std::to_string(index));
  };
  CHECK_THROWS_WITH(parallel_for(100, jobs, fail_from_40), "40");
  CHECK_THROWS_WITH(
      parallel_in_order(100, jobs, fail_from_40, [&](size_t, unsigned) { ++finished; }), "40");
  CHECK(finished == 40);
}

}  // namespace amdmem
