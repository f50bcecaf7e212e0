#include "analysis/contention/judge/parting.h"

#include "support/catch.h"

namespace amdmem::analysis {
namespace {

using Words = std::vector<std::pair<uint32_t, uint32_t>>;

PieceUse writing(uint32_t thread, uint32_t word, double weight = 100, uint32_t element = 0) {
  return {{8 * word, 8 * word + 8, element}, thread, true, weight};
}
PieceUse reading(uint32_t thread, uint32_t word, double weight = 100, uint32_t element = 0) {
  return {{8 * word, 8 * word + 8, element}, thread, false, weight};
}

Verdict verdict_on(const Moment& moment) { return best_parting({moment}).verdict(); }

Words words_to_part(const std::vector<Moment>& moments) {
  Words words;
  for (const auto& [a, b] : best_parting(moments).rivals)
    words.emplace_back(a.start / 8, b.start / 8);
  std::sort(words.begin(), words.end());
  return words;
}

TEST_CASE("the moves that parting would save decide the verdict") {
  CHECK(verdict_on({writing(1, 0), writing(2, 1)}) == Verdict::kFalseSharing);
  CHECK(verdict_on({writing(1, 0), reading(2, 0)}) == Verdict::kTrueSharing);
  CHECK(verdict_on({reading(1, 0), reading(2, 1)}) == Verdict::kUnknown);
  CHECK(verdict_on({writing(1, 0), reading(2, 0), reading(3, 1)}) == Verdict::kMixed);
}

TEST_CASE("a read that comes with a visit to truly shared bytes is not worth parting") {
  CHECK(verdict_on({writing(1, 0), reading(2, 0, 2), reading(2, 1, 2)}) == Verdict::kTrueSharing);
}

TEST_CASE("a lock stays with its owner field and its data, however unevenly they are sampled") {
  const Moment lock{writing(1, 0, 90), writing(1, 1, 8),  writing(1, 2, 30),
                    writing(2, 0, 70), writing(2, 1, 12), writing(2, 2, 20)};
  CHECK(verdict_on(lock) == Verdict::kTrueSharing);
}

TEST_CASE("a counter with one writer is parted from a shared one, and from nothing else") {
  const Moment queue{writing(1, 0), writing(2, 0), writing(1, 1), writing(1, 2, 2)};
  CHECK(verdict_on(queue) == Verdict::kMixed);
  CHECK(words_to_part({queue}) == Words{{0, 1}});
}

TEST_CASE("a barrier's count is parted from the word that its waiters spin on") {
  Moment barrier;
  for (const uint32_t thread : {1, 2})
    barrier.insert(barrier.end(),
                   {writing(thread, 0, 30), writing(thread, 1, 10), reading(thread, 1, 900)});
  CHECK(words_to_part({barrier}) == Words{{0, 1}});
}

TEST_CASE("shards that all threads use are parted where one's lock disturbs another's readers") {
  const auto shards = [](uint32_t element_of_header) {
    Moment moment;
    for (const uint32_t thread : {1, 2})
      moment.insert(moment.end(), {reading(thread, 0, 100, element_of_header), writing(thread, 1)});
    return moment;
  };
  CHECK(verdict_on(shards(1)) == Verdict::kMixed);
  CHECK(verdict_on(shards(0)) == Verdict::kTrueSharing);
}

TEST_CASE("owners that move between threads still share falsely") {
  const Moment early{writing(1, 0), writing(2, 1)}, late{writing(2, 0), writing(1, 1)};
  CHECK(best_parting({early, late}).verdict() == Verdict::kFalseSharing);
  CHECK(verdict_on({early[0], early[1], late[0], late[1]}) == Verdict::kTrueSharing);
}

TEST_CASE("a wide access uses every piece that it covers") {
  CHECK(verdict_on({writing(1, 0), writing(1, 1), {{0, 16}, 2, false, 100}}) ==
        Verdict::kTrueSharing);
}

}  // namespace
}  // namespace amdmem::analysis
