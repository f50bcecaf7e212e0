#include "record/watch/suspects.h"

#include <bit>

#include "support/catch.h"

namespace amdmem::record {
namespace {

constexpr uint64_t kSharedLine = 0x10000, kOtherLine = 0x20000;

class SampledLines {
 public:
  void add(uint32_t tid, uint64_t address, bool writes, int count) {
    perfdata::Sample sample{.misc = PERF_RECORD_MISC_USER, .pid = 1, .tid = tid, .ip = 0x1000};
    sample.addr = address;
    sample.data_src.word = writes ? PERF_MEM_S(OP, STORE) : PERF_MEM_S(OP, LOAD);
    for (; count > 0; --count) suspects.note({}, sample);
  }

  ProcessTable processes;
  Suspects suspects{processes};
};

TEST_CASE("only a line that one thread writes and another uses is a suspect") {
  SampledLines lines;
  lines.add(1, kOtherLine, true, 50);
  lines.add(1, kSharedLine, false, 10);
  lines.add(2, kSharedLine + 8, false, 10);
  CHECK_FALSE(lines.suspects.most_suspect_line(false));
  lines.add(2, kSharedLine + 8, true, 1);
  CHECK(lines.suspects.most_suspect_line(false).value().key.offset == kSharedLine);
  lines.suspects.end_batch(1'000'000'000);
  CHECK_FALSE(lines.suspects.most_suspect_line(false));
}

TEST_CASE("a hot suspect gets most rounds, but not all") {
  SampledLines lines;
  for (const uint32_t tid : {1, 2}) {
    lines.add(tid, kSharedLine + uint64_t{8} * tid, true, 100);
    lines.add(tid, kOtherLine + uint64_t{8} * tid, true, 10);
  }
  int on_hot = 0;
  for (int round = 0; round < 12; ++round) {
    WatchTarget target = lines.suspects.most_suspect_line(false).value();
    on_hot += target.key.offset == kSharedLine;
    lines.suspects.learn(target, {});
  }
  CHECK((on_hot > 6 && on_hot < 12));
}

TEST_CASE("a line that is surely fought over rests, and is looked at again later") {
  constexpr uint64_t kNow = 100'000'000;
  SampledLines lines;
  for (const uint32_t tid : {1, 2}) lines.add(tid, kSharedLine + uint64_t{8} * tid, true, 100);
  const WatchTarget target = lines.suspects.most_suspect_line(false).value();
  for (int round = 0; round < 10; ++round) lines.suspects.note_fight(target, kNow);
  lines.suspects.end_batch(kNow);
  CHECK_FALSE(lines.suspects.most_suspect_line(false));
  CHECK_FALSE(lines.suspects.random_line());
  lines.suspects.end_batch(30 * kNow);
  for (const uint32_t tid : {1, 2}) lines.add(tid, kSharedLine + uint64_t{8} * tid, true, 100);
  CHECK(lines.suspects.most_suspect_line(false));
}

TEST_CASE("every round covers the words in use, and a few rounds cover the line") {
  SampledLines lines;
  lines.add(1, kSharedLine + 8, true, 10);
  lines.add(2, kSharedLine + 48, true, 10);
  const WatchTarget target = lines.suspects.most_suspect_line(false).value();
  uint8_t covered = 0;
  for (int round = 0; round < 3; ++round) {
    const uint8_t words = lines.suspects.next_words(target);
    CHECK(((words & 0x42) == 0x42 && std::popcount(words) == 4));
    covered |= words;
  }
  CHECK(covered == 0xff);
}

TEST_CASE("a random line is picked about as often as it is sampled") {
  SampledLines lines;
  lines.add(1, kSharedLine, false, 300);
  lines.add(1, kOtherLine, false, 100);
  int first = 0;
  for (int pick = 0; pick < 400; ++pick)
    first += lines.suspects.random_line().value().key.offset == kSharedLine;
  CHECK((first > 260 && first < 340));
}

}  // namespace
}  // namespace amdmem::record
