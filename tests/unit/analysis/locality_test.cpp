#include <random>

#include "amdmem/analysis/type_heat.h"
#include "analysis/loops/patterns.h"
#include "support/catch.h"

namespace amdmem::analysis {
namespace {

Steps steps_through(const std::vector<uint64_t>& addresses) {
  const perfdata::Burst burst{.addresses = addresses};
  const std::array bursts{&burst};
  return steps_of(bursts);
}

TEST_CASE("a burst shows a stride, a block or no order") {
  std::vector<uint64_t> column, block, scattered;
  std::mt19937_64 chance(1);
  for (uint64_t step = 0; step < 24; ++step) {
    column.push_back(step * 4000);
    block.push_back(step % 16 * 4000 + step / 16 * 8);
    scattered.push_back(chance() % (1 << 26));
  }
  CHECK((steps_through(column).stride == 4000 && !steps_through(column).is_blocked));
  CHECK((steps_through(block).stride == 4000 && steps_through(block).is_blocked));
  CHECK((!steps_through(scattered).stride && steps_through(scattered).is_scattered));
}

TEST_CASE("an unrolled loop is judged by one element") {
  using Siblings = std::vector<x86::LoopAccess::Sibling>;
  const UsedBytes fat(512, Siblings{{0, 8}, {8, 8}, {256, 8}, {264, 8}});
  CHECK((fat.period() == 256 && fat.bytes().size() == 16 && fat.is_sparse(0, 64)));
  CHECK(fat.lines_fetched(0, 64) == 1000);
  CHECK(fat.lines_fetched(56, 64) == 2000);
  CHECK_FALSE(UsedBytes(128, Siblings{{0, 32}, {32, 32}, {-64, 32}, {-32, 32}}).is_sparse(0, 64));
}

TEST_CASE("a few addresses tell how much memory they come from") {
  std::mt19937_64 chance(1);
  const auto span = [&](uint64_t places, uint64_t apart) {
    std::vector<uint64_t> addresses(200);
    for (uint64_t& address : addresses) address = chance() % places * apart;
    return span_of(addresses, 64);
  };
  constexpr uint64_t kLarge = 64 << 20;
  const uint64_t large = span(kLarge / 64, 64);
  CHECK((large > kLarge / 2 && large <= kLarge));
  CHECK(span(4096, 64) <= 256 << 10);
  CHECK(span(500, 1 << 20) <= 64 << 10);
}

TypeHeat heat_of(uint64_t size, const std::vector<std::array<uint64_t, 3>>& members) {
  symbols::TypeLayout layout{.size = size, .alignment = 8};
  TypeHeat type;
  for (const auto& [offset, bytes, loads] : members) {
    layout.members.push_back({.name = "member", .offset = offset, .size = bytes});
    type.members.push_back({{.loads = loads}, {1}});
  }
  type.layout = std::make_shared<symbols::TypeLayout>(layout);
  return type;
}

TEST_CASE("a better order gathers the used members, or fills the holes") {
  TypeHeat spread = heat_of(216, {{0, 8, 90}, {8, 200, 0}, {208, 8, 80}});
  const auto gathered = find_better_order(spread, 64).value();
  CHECK(gathered.members == std::vector<size_t>{0, 2, 1});
  CHECK((gathered.used_lines_now == 2 && gathered.used_lines == 1));
  CHECK(find_better_order(heat_of(24, {{0, 1, 5}, {8, 8, 5}, {16, 1, 5}}), 64).value().size == 16);

  CHECK_FALSE(find_better_order(heat_of(16, {{0, 8, 5}, {8, 8, 5}}), 64));
  CHECK_FALSE(find_better_order(heat_of(128, {{0, 8, 5}, {64, 8, 5}}), 64));  // padded on purpose
  spread.members[2] = {{.stores = 80}, {2}};
  CHECK_FALSE(find_better_order(spread, 64));
}

}  // namespace
}  // namespace amdmem::analysis
