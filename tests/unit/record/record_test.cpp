#include <random>
#include <utility>

#include "record/heap/heap_filter.h"
#include "record/kernel/ring.h"
#include "record/tasks/process_table.h"
#include "record/watch/recent_traps.h"
#include "support/catch.h"

using namespace amdmem;
using namespace amdmem::perfdata;
using namespace amdmem::record;

TEST_CASE("a ring gives back every byte in order, however it wraps") {
  std::mt19937 random(1);
  std::vector<std::byte> data(256), written, read, taken;
  perf_event_mmap_page control{};
  control.data_head = control.data_tail = UINT64_MAX - 1000;
  Ring ring(control, data, 600);
  for (int step = 0; step < 2000; ++step) {
    const uint64_t room = data.size() - (control.data_head - control.data_tail);
    for (uint64_t count = random() % (room + 1); count > 0; --count) {
      written.push_back(static_cast<std::byte>(random()));
      data[control.data_head++ % data.size()] = written.back();
    }
    ring.drain();
    if (step % 10 != 9) continue;
    ring.take(taken);
    read.insert(read.end(), taken.begin(), taken.end());
  }
  CHECK((read == written));
  CHECK(ring.was_nearly_full());
}

TEST_CASE("the process table follows mappings through fork, exec and exit") {
  ProcessTable table;
  const auto path_at = [&](uint32_t pid, uint64_t address) {
    const auto* mapping = table.mapping_at(pid, address);
    return mapping != nullptr ? mapping->origin->path : "";
  };
  table.apply({0, CommRecord{1, 1, true, "parent"}});
  table.apply({0, MmapRecord{.pid = 1, .start = 0x1000, .length = 0x3000, .path = "outer"}});
  table.apply({0, MmapRecord{.pid = 1, .start = 0x2000, .length = 0x1000, .path = "inner"}});
  table.apply({0, TaskRecord{2, 1, 2, 1}});
  CHECK(path_at(2, 0x1fff) == "outer");
  CHECK(path_at(2, 0x2000) == "inner");
  CHECK(path_at(2, 0x3000) == "outer");
  CHECK(path_at(2, 0x4000).empty());

  table.apply({0, CommRecord{2, 2, true, "child"}});
  CHECK(path_at(2, 0x2000).empty());
  table.apply({0, TaskRecord{2, 1, 2, 1, true}});
  CHECK_FALSE(table.knows(2));

  const std::vector<SideBand> described = table.describe();
  REQUIRE(described.size() == 5);
  const auto& last = std::get<MmapRecord>(described.back().record);
  CHECK((last.start == 0x3000 && last.length == 0x1000 && last.page_offset == 0x2000));
}

TEST_CASE("the heap filter never changes who owns a sampled address") {
  std::mt19937 random(2);
  HeapFilter filter;
  std::map<uint64_t, uint64_t> owners;                      // by address: the time of allocation
  std::map<uint64_t, std::pair<uint64_t, uint64_t>> asked;  // by time: address and owner
  std::map<uint64_t, HeapEntry> kept;                       // by time
  const auto keep = [&](uint32_t /*pid*/, Bytes payload) {
    for (ByteCursor log(payload.subspan(kHeapLogPadding), "the log"); !log.empty();) {
      const HeapEntry entry = read_heap_entry(log);
      kept[entry.time] = entry;
    }
  };
  constexpr uint64_t kSteps = 20000, kSize = 300;
  for (uint64_t time = 1; time <= kSteps; ++time) {
    const uint64_t address = 0x1000 + random() % 8 * 0x200;
    if (random() % 20 == 0) {
      filter.note_sample({}, {.time = time, .addr = address + random() % kSize});
      asked[time] = {address, owners[address]};
    } else if (std::exchange(owners[address], 0) == 0) {
      filter.add(std::array<uint64_t, 5>{4, heap_entry_head(HeapEntryKind::kAllocate, kSize), time,
                                         address});
      owners[address] = time;
    } else {
      filter.add(
          std::array<uint64_t, 4>{3, heap_entry_head(HeapEntryKind::kFree, 0), time, address});
    }
    if (time % 1000 == 0) filter.release(time == kSteps ? time : time - 300, keep);
  }
  CHECK(kept.size() < kSteps / 5);

  owners.clear();
  size_t wrong = 0;
  for (uint64_t time = 1; time <= kSteps; ++time) {
    if (kept.contains(time)) {
      owners[kept[time].address] = kept[time].kind == HeapEntryKind::kAllocate ? time : 0;
    }
    if (asked.contains(time)) wrong += owners[asked[time].first] != asked[time].second;
  }
  CHECK(wrong == 0);
}

TEST_CASE("a tick is a trap's only on its thread, at its address and just after it") {
  const auto at = [](uint32_t tid, uint64_t ip, uint64_t time) {
    Sample sample;
    sample.tid = tid;
    sample.ip = ip;
    sample.time = time;
    return sample;
  };
  constexpr uint64_t kTrapTime = 5'000;
  RecentTraps traps;
  // A round's traps are collected thread by thread, so not in order of time.
  traps.add(at(1, 0x400, 900'000), kTrapTime);
  traps.add(at(2, 0x500, 100'000), kTrapTime);
  CHECK(traps.held_up(at(1, 0x400, 906'000)));
  CHECK(traps.held_up(at(2, 0x500, 106'000)));
  CHECK_FALSE(traps.held_up(at(2, 0x400, 906'000)));
  CHECK_FALSE(traps.held_up(at(1, 0x404, 906'000)));
  CHECK_FALSE(traps.held_up(at(1, 0x400, 899'000)));
  CHECK_FALSE(traps.held_up(at(1, 0x400, 1'000'000)));

  // IBS samples the handler itself, before and after the trap's own time.
  for (const uint64_t time : {899'000, 906'000, 1'000'000}) {
    perfdata::Sample in_kernel = at(1, 0xffffffff81000000, time);
    in_kernel.misc = PERF_RECORD_MISC_KERNEL;
    CHECK(traps.held_up(in_kernel) == (time < 1'000'000));
  }

  traps.forget_before(903'000);
  CHECK(traps.held_up(at(1, 0x400, 906'000)));
  CHECK_FALSE(traps.held_up(at(2, 0x500, 106'000)));
}
