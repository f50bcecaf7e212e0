#include "record/pacing/schedule.h"

#include "support/catch.h"

namespace amdmem::record {
namespace {

constexpr uint64_t kMillisecond = 1'000'000;

TEST_CASE("a long run pays no more than its share, whatever a tick costs") {
  for (const double cost : {0.002, 0.009, 0.02, 0.04, 0.07, 0.13, 0.2}) {
    const Schedule schedule(cost);
    double paid = 0, worst_share = 0;
    for (uint64_t time = 0; time < 60'000 * kMillisecond; time += kMillisecond) {
      if (double(time) >= Schedule::kLongRun)
        worst_share = std::max(worst_share, paid / double(time));
      paid += cost * kMillisecond / schedule.stride_after(time);
    }
    INFO(cost);
    CHECK(worst_share < Schedule::kShare * 1.1);
    CHECK(worst_share >= std::min(cost, Schedule::kShare) * 0.6);
    CHECK(schedule.stride_after(40 * kMillisecond) == 1);
  }
}

TEST_CASE("a cheap timer never pauses") {
  CHECK(Schedule(Schedule::kLastingShare).stride_after(UINT64_MAX) == 1);
}

}  // namespace
}  // namespace amdmem::record
