#include "amdmem/symbols/address_spaces.h"

#include <sys/mman.h>

#include <random>

#include "support/catch.h"

namespace amdmem::symbols {
namespace {

using perfdata::SideBand;

SideBand map(uint64_t time, uint32_t pid, uint64_t start, uint64_t length, std::string path,
             uint32_t prot = PROT_READ | PROT_WRITE) {
  return {time, perfdata::MmapRecord{.pid = pid,
                                     .tid = pid,
                                     .start = start,
                                     .length = length,
                                     .prot = prot,
                                     .path = std::move(path)}};
}

SideBand fork(uint64_t time, uint32_t parent, uint32_t child) {
  return {time, perfdata::TaskRecord{child, parent, child, parent}};
}

SideBand exec(uint64_t time, uint32_t pid, std::string name) {
  return {time, perfdata::CommRecord{pid, pid, true, std::move(name)}};
}

const Mapping* find(const AddressSpaces& spaces, uint32_t pid, uint64_t time, uint64_t address) {
  return spaces.find(spaces.image_of(pid, time), time, address, false);
}

std::string name_at(const AddressSpaces& spaces, uint32_t pid, uint64_t time, uint64_t address) {
  return std::string(spaces.object_name(find(spaces, pid, time, address)));
}

TEST_CASE("a lookup finds the latest mapping made by then, as a plain search does") {
  std::mt19937_64 random(GENERATE(1, 2, 3, 4, 5));
  std::vector<SideBand> records;
  for (uint64_t i = 0, count = 1 + random() % 80; i < count; ++i)
    records.push_back(map(i / 2, 1, random() % 100, random() % 40, "/file"));
  const AddressSpaces spaces(records, {});
  size_t differences = 0;
  for (uint64_t time = 0; time < 42; ++time) {
    for (uint64_t address = 0; address < 141; ++address) {
      const Mapping* expected = nullptr;
      for (const Mapping& mapping : spaces.mappings())
        if (mapping.time <= time && address >= mapping.start && address < mapping.end)
          expected = &mapping;
      differences += find(spaces, 1, time, address) != expected ? 1 : 0;
    }
  }
  CHECK(differences == 0);
}

TEST_CASE("a child has its parent's mappings as of the fork, until it execs") {
  const AddressSpaces spaces(
      {exec(1, 1, "shell"), map(2, 1, 0x1000, 0x1000, "/old"), fork(10, 1, 2),
       map(20, 1, 0x1000, 0x1000, "/new"), exec(30, 2, "tool"), fork(40, 1, 2)},
      {});
  CHECK(name_at(spaces, 1, 25, 0x1000) == "new");
  CHECK(name_at(spaces, 2, 25, 0x1000) == "old");
  CHECK(name_at(spaces, 2, 35, 0x1000) == "[unknown]");
  CHECK(name_at(spaces, 2, 45, 0x1000) == "new");  // the pid is used again
  CHECK(spaces.comm_name(spaces.comm_of(2, 25), 2) == "shell");
  CHECK(spaces.comm_name(spaces.comm_of(2, 35), 2) == "tool");
  CHECK(spaces.comm_name(spaces.comm_of(3, 35), 3) == ":3");
  CHECK(spaces.image_of(3, 35) == kUnknownImage);
}

TEST_CASE("anonymous memory continues the data below it, but not code") {
  const AddressSpaces spaces(
      {map(1, 1, 0x1000, 0x1000, "/program"), map(2, 1, 0x2000, 0x1000, "[heap]"),
       map(3, 1, 0x8000, 0x1000, "/program", PROT_READ | PROT_EXEC),
       map(4, 1, 0x9000, 0x1000, "//anon")},
      {});
  CHECK(find(spaces, 1, 9, 0x2000)->continues == find(spaces, 1, 9, 0x1000));
  CHECK(find(spaces, 1, 9, 0x9000)->continues == nullptr);
}

TEST_CASE("endless remapping and forking still give the right mapping") {
  constexpr uint32_t kCount = 100'000;
  std::vector<SideBand> records;
  for (uint32_t i = 0; i < kCount; ++i) records.push_back(map(i, 1, 0x1000, 0x1000 + i, "//anon"));
  for (uint32_t i = 1; i < kCount; ++i) records.push_back(fork(kCount + i, i, i + 1));
  const AddressSpaces spaces(records, {});
  size_t right = 0;
  for (uint32_t i = 0; i < kCount; ++i) right += find(spaces, 1, i, 0x1000)->time == i ? 1 : 0;
  CHECK(right == kCount);
  CHECK(find(spaces, kCount, UINT64_MAX, 0x1000) == &spaces.mappings().back());
}

}  // namespace
}  // namespace amdmem::symbols
