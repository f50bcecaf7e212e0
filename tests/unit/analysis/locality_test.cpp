#include <random>

#include "amdmem/analysis/account.h"
#include "amdmem/analysis/type_heat.h"
#include "analysis/account/addresses.h"
#include "analysis/loops/cache_model.h"
#include "support/catch.h"

namespace amdmem::analysis {
namespace {

Steps steps_through(const std::vector<uint64_t>& addresses) {
  const perfdata::Burst burst{.addresses = addresses};
  const std::array bursts{&burst};
  return steps_of(bursts).value();
}

TEST_CASE("a burst shows a stride, a block, a search or no order") {
  std::vector<uint64_t> column, block, scattered, streams, runs, search{1 << 26};
  std::mt19937_64 chance(1);
  for (uint64_t step = 0; step < 24; ++step) {
    column.push_back(step * 4000);
    block.push_back(step % 16 * 4000 + step / 16 * 8);
    scattered.push_back(chance() % (1 << 26));
    streams.push_back(step * 7 % 16 * (1 << 20) + step / 16 * 56);
    runs.push_back(step % 5 == 0 ? chance() % (1 << 26) : runs.back() + 8);
    search.push_back(search.back() + (chance() % 2 != 0 ? 1 : -1) * (int64_t{1} << (25 - step)));
  }
  CHECK((steps_through(column).stride == 4000 && steps_through(column).strides_to_return == 0));
  CHECK((steps_through(block).stride == 4000 && steps_through(block).strides_to_return == 16));
  // Rows that go on in another region of the heap.
  for (size_t at = column.size() / 2; at < column.size(); ++at) column[at] -= 4000 * 15 + 1500;
  CHECK((steps_through(column).stride == 4000 && steps_through(column).strides_to_return == 0));
  CHECK((!steps_through(scattered).stride && steps_through(scattered).is_scattered));
  CHECK_FALSE(steps_through(streams).is_scattered);
  CHECK((steps_through(runs).jumps_about && !steps_through(block).jumps_about));
  CHECK((steps_through(search).halves && !steps_through(scattered).halves));
}

TEST_CASE("an unrolled loop is judged by one element") {
  using Siblings = std::vector<x86::LoopAccess::Sibling>;
  const UsedBytes fat(512, Siblings{{0, 0, 8}, {0, 8, 8}, {0, 256, 8}, {0, 264, 8}});
  CHECK((fat.period() == 256 && fat.bytes().size() == 16 && fat.share_used(0, 64) == 0.25));
  CHECK(fat.lines_fetched(0, 64) == 1000);
  CHECK(fat.lines_fetched(56, 64) == 2000);
  CHECK(UsedBytes(128, Siblings{{0, 0, 32}, {0, 32, 32}, {0, -64, 32}, {0, -32, 32}})
            .share_used(0, 64) > 0.9);
  // Two members half a struct apart are not two copies.
  CHECK(UsedBytes(256, Siblings{{0, 0, 8}, {0, 128, 8}}, 256).period() == 256);
}

TEST_CASE("a few addresses tell how much memory they come from") {
  std::mt19937_64 chance(1);
  const auto span = [&](uint64_t places, uint64_t apart) {
    std::vector<uint64_t> addresses(200);
    for (uint64_t& address : addresses) address = chance() % places * apart;
    return footprint_of(addresses, 64).lines * 64;
  };
  constexpr uint64_t kLarge = 64 << 20;
  const uint64_t large = span(kLarge / 64, 64);
  CHECK((large > kLarge / 10 * 9 && large <= kLarge));
  CHECK(span(4096, 64) <= 256 << 10);
  CHECK(span(500, 1 << 20) <= 64 << 10);
}

TEST_CASE("the cache model goes by size, ways and pages") {
  using enum CacheLevel;
  const CacheModel caches({.cpuid = "AuthenticAMD,25,1,1",
                           .caches = {{1, 64, 64, 8, "Data", "32K"},
                                      {1, 64, 64, 8, "Instruction", "64K"},
                                      {2, 64, 1024, 8, "Unified", "512K"}}},
                          64);
  CHECK(caches.in_cycle(64, 4096 + 64).usual_level() == kL1);
  CHECK(caches.in_cycle(8, 4096).usual_level() == kL1);
  CHECK(caches.in_cycle(64, 4096).usual_level() == kL2);
  CHECK(caches.in_cycle(1024, 4096).usual_level() == kL3);
  CHECK(caches.in_cycle(200, 4096 + 64, 6).usual_level() == kL2);
  CHECK(caches.in_cycle(4096, 4096 + 64).page_walks == 1);
  const Service table = caches.at_random(1 << 21, 1 << 15);
  CHECK((table.usual_level() == kMemory && table.page_walks > 0.9));
  CHECK(CacheModel::stall(table, 1) > 5 * CacheModel::stall(table.on_huge_pages(), 8));
}

TEST_CASE("accounts merge by their time") {
  const AccountRow walk{.percent = 80, .object = "grid", .functions = {"sum"}};
  const AccountRow probe{.percent = 60, .object = "table", .functions = {"find"}};
  AccountRow slight_walk = walk;
  slight_walk.percent = 20;
  const std::array parts{Account{CostBasis::kCpuTime, 1, 80, 10, {10}, {walk}},
                         Account{CostBasis::kLoadLatency, 1e6, 100, 0, {}, {walk}},
                         Account{CostBasis::kCpuTime, 3, 80, 20, {0}, {probe, slight_walk}}};
  std::vector<std::vector<uint32_t>> new_rows;
  const Account merged = merge_accounts(parts, new_rows);
  CHECK((merged.memory == 80 && merged.other == 17.5 && merged.unseen.total() == 2.5));
  REQUIRE(merged.rows.size() == 2);
  CHECK((merged.rows[0].percent == 45 && merged.rows[1].percent == 35));
  CHECK(new_rows == std::vector<std::vector<uint32_t>>{{1}, {}, {0, 1}});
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
  CHECK_FALSE(find_better_order(heat_of(16, {{0, 1, 5}, {8, 8, 5}, {16, UINT64_MAX - 16, 5}}), 64));
  spread.members[2] = {{.stores = 80}, {2}};
  CHECK_FALSE(find_better_order(spread, 64));
}

}  // namespace
}  // namespace amdmem::analysis
