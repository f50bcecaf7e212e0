#include "amdmem/perfdata/watch_log.h"

#include "amdmem/perfdata/extensions.h"

#include <cstring>

namespace amdmem::perfdata {
namespace {

// An entry's kind is its index in WatchEntry.
enum WatchKind : uint8_t { kRound = 1, kBurst, kRefusal, kRunTimes };

struct WatchHeader {
  uint8_t kind, flags = 0, words = 0, reserved = 0;
  uint32_t pid = 0, detail = 0;
};

template <class Item>
std::vector<Item> read_to_end(ByteCursor& cursor) {
  std::vector<Item> items;
  while (!cursor.empty()) items.push_back(load<Item>(cursor.take(sizeof(Item)).data()));
  return items;
}

}  // namespace

std::string BreakpointRefusal::cause() const {
  switch (error_number) {
    case ENOSPC:
      return "were taken, as by a debugger";
    case EMFILE:
      return "ran short of open files";
    case kNoLockedMemory:
      return "ran short of locked memory";
    case kNeverTraps:
      return "open but never fire, as in some confidential virtual machines";
    default:
      return std::string("were refused (") + std::strerror(static_cast<int>(error_number)) + ")";
  }
}

std::string BreakpointRefusal::remedy() const {
  switch (error_number) {
    case ENOSPC:
      return "detach whatever holds them";
    case EMFILE:
      return "raise the hard limit (as root: ulimit -n)";
    case kNoLockedMemory:
      return "raise the limit (ulimit -l) or kernel.perf_event_mlock_kb";
    default:
      return "record on a machine that allows them";
  }
}

void write_watch_entry(const WatchEntry& entry, ByteBuffer& raw) {
  if (const auto* round = std::get_if<WatchRound>(&entry)) {
    raw.put(WatchHeader{kRound,
                        static_cast<uint8_t>(round->on_every_thread | round->was_starved << 1),
                        round->words, 0, round->pid, round->trap_time});
    raw.put(round->time).put(round->address).put(round->picked_by);
    raw.put_bytes(std::as_bytes(std::span(round->hits)));
  } else if (const auto* burst = std::get_if<Burst>(&entry)) {
    const uint8_t page = !burst->is_on_huge_page   ? 0
                         : *burst->is_on_huge_page ? kTickOnHugePage
                                                   : kTickOnSmallPage;
    raw.put(WatchHeader{.kind = kBurst, .flags = page, .pid = burst->pid, .detail = burst->tid});
    raw.put(burst->time).put(burst->ip).put_bytes(std::as_bytes(std::span(burst->addresses)));
  } else if (const auto* refusal = std::get_if<BreakpointRefusal>(&entry)) {
    raw.put(WatchHeader{.kind = kRefusal, .detail = refusal->error_number});
  } else {
    const auto& times = std::get<RunTimes>(entry);
    raw.put(WatchHeader{kRunTimes}).put(times.wall).put(times.cpu);
    if (times.kernel) raw.put(*times.kernel);
  }
}

WatchEntry read_watch_entry(Bytes raw) {
  ByteCursor cursor(raw, "the watch log");
  const auto header = load<WatchHeader>(cursor.take(sizeof(WatchHeader)).data());
  switch (header.kind) {
    case kRound:
      return WatchRound{header.pid,
                        cursor.u64(),
                        cursor.u64(),
                        cursor.u64(),
                        header.words,
                        (header.flags & 1) != 0,
                        (header.flags & 2) != 0,
                        header.detail,
                        read_to_end<WatchHit>(cursor)};
    case kBurst:
      return Burst{
          header.pid,
          header.detail,
          cursor.u64(),
          cursor.u64(),
          read_to_end<uint64_t>(cursor),
          header.flags == 0 ? std::nullopt : std::optional((header.flags & kTickOnHugePage) != 0)};
    case kRefusal:
      return BreakpointRefusal{header.detail};
    case kRunTimes:
      return RunTimes{cursor.u64(), cursor.u64(),
                      cursor.empty() ? std::nullopt : std::optional(cursor.u64())};
    default:
      return {};
  }
}

}  // namespace amdmem::perfdata
