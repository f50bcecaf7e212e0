#include "record/runs/placements.h"

#include "support/catch.h"

namespace amdmem::record {
namespace {

TEST_CASE("placements keep to the allowed CPUs of two complexes with sibling threads") {
  using Cpus = std::vector<uint32_t>;
  const perfdata::Features machine{.core_siblings = {{0, 4}, {1, 5}, {2, 6}, {3, 7}},
                                   .caches = {{.level = 2, .cpus = {0, 1, 2, 3, 4, 5, 6, 7}},
                                              {.level = 3, .cpus = {0, 1, 4, 5}},
                                              {.level = 3, .cpus = {2, 3, 6, 7}}}};
  const Placements placements = placements_among({0, 2, 5, 6, 7}, machine);
  CHECK(placements.one_per_core == Cpus{0, 2, 5, 7});
  CHECK(placements.one_l3 == Cpus{2, 6, 7});
  CHECK(placements_among({0, 1}, {}).one_per_core == Cpus{0, 1});
}

}  // namespace
}  // namespace amdmem::record
