#include "record/heap/heap_filter.h"

#include <absl/container/flat_hash_map.h>

#include <map>

#include "amdmem/perfdata/access.h"

namespace amdmem::record {
namespace {

using namespace perfdata;

// The longest line that a report may ask about.
constexpr uint64_t kLineSize = 128;
constexpr size_t kMaxPayload = 60000, kMaxMessageWords = 1000;

// Gathers each process's entries into payloads that fit a sample.
class Chunker {
 public:
  explicit Chunker(const HeapFilter::Visit& visit) : visit_(visit) {}

  void put(uint32_t pid, Bytes entry) {
    ByteBuffer& payload = payloads_[pid];
    if (payload.size() + entry.size() > kMaxPayload) {
      visit_(pid, payload.bytes());
      payload.clear();
    }
    if (payload.size() == 0) payload.put(std::array<std::byte, kHeapLogPadding>{});
    payload.put_bytes(entry);
  }

  void finish() {
    for (const auto& [pid, payload] : payloads_) visit_(pid, payload.bytes());
  }

 private:
  const HeapFilter::Visit& visit_;
  std::map<uint32_t, ByteBuffer> payloads_;
};

}  // namespace

void HeapFilter::add_entries(uint32_t pid, Bytes entries) {
  for (ByteCursor log(entries, "the heap log"); !log.empty();) {
    const Bytes before = log.rest();
    const HeapEntry entry = read_heap_entry(log);
    if (entry.kind == HeapEntryKind::kStack) {
      stacks_.emplace_back(pid, std::vector(before.data(), log.rest().data()));
    } else {
      entries_.push_back({entry.time, entry.address, entry.size, entry.stack_id, pid,
                          entry.kind == HeapEntryKind::kFree});
    }
  }
}

void HeapFilter::add(std::span<const uint64_t> messages) {
  while (!messages.empty()) {
    const uint64_t count = bit_field(messages[0], 0, 32);
    if (count >= messages.size() || count > kMaxMessageWords) {
      throw Error("the command has overwritten the heap log", "record without --heap");
    }
    add_entries(messages[0] >> 32, std::as_bytes(messages.subspan(1, count)));
    messages = messages.subspan(1 + count);
  }
}

void HeapFilter::note_sample(const Event& event, const Sample& sample) {
  const auto touch = [&](const Access& access) {
    const uint64_t first = access.address / kLineSize;
    const uint64_t last = (access.address + std::max<uint8_t>(access.width, 1) - 1) / kLineSize;
    touches_.emplace_back(first, sample.time);
    if (last != first) touches_.emplace_back(last, sample.time);
  };
  touch(own_access(event, sample));
  for_each_neighbour(event, sample, touch);
}

bool HeapFilter::was_seen(const Entry& block, uint64_t end_time) const {
  // A writer that was held up: the samples of its time are forgotten.
  if (block.time <= released_time_) return true;
  const auto fork = std::lower_bound(fork_times_.begin(), fork_times_.end(), block.time);
  if (fork != fork_times_.end() && *fork <= end_time) return true;
  const uint64_t last_line = (block.address + block.size) / kLineSize;
  for (uint64_t line = block.address / kLineSize; line <= last_line;) {
    const auto next = std::lower_bound(touches_.begin(), touches_.end(), Touch{line, block.time});
    if (next == touches_.end()) break;
    if (next->first == line && next->second <= end_time) return true;
    line = std::max(next->first, line + 1);
  }
  return false;
}

void HeapFilter::drop_unseen(std::span<Entry> entries) {
  std::sort(touches_.begin(), touches_.end());
  absl::flat_hash_map<std::pair<uint32_t, uint64_t>, Entry*> live;
  for (Entry& entry : entries) {
    Entry*& block = live[{entry.pid, entry.address}];
    if (!entry.is_release) {
      // An allocator's operator new may log a block twice. The release then ends both.
      if (block != nullptr) block->dropped = !was_seen(*block, entry.time);
      entry.replaces_kept = block != nullptr && (!block->dropped || block->replaces_kept);
      block = &entry;
    } else if (Entry* ended = std::exchange(block, nullptr)) {
      ended->dropped = !was_seen(*ended, entry.time);
      entry.dropped = ended->dropped && !ended->replaces_kept;
    }
  }
}

void HeapFilter::release(uint64_t time, const Visit& visit) {
  const auto earlier = [](const Entry& left, const Entry& right) { return left.time < right.time; };
  if (!std::is_sorted(entries_.begin(), entries_.end(), earlier)) {
    std::stable_sort(entries_.begin(), entries_.end(), earlier);
  }
  const auto end = std::upper_bound(entries_.begin(), entries_.end(), Entry{time}, earlier);
  const std::span<Entry> due(entries_.begin(), end);
  drop_unseen(due);

  Chunker chunks(visit);
  for (const auto& [pid, stack] : stacks_) chunks.put(pid, stack);
  for (const Entry& entry : due) {
    if (entry.dropped) continue;
    const auto kind = entry.is_release ? HeapEntryKind::kFree : HeapEntryKind::kAllocate;
    const std::array words{heap_entry_head(kind, entry.size), entry.time, entry.address,
                           entry.stack_id};
    chunks.put(entry.pid, std::as_bytes(std::span(words).first(entry.is_release ? 3 : 4)));
  }
  chunks.finish();

  released_time_ = time;
  stacks_.clear();
  entries_.erase(entries_.begin(), end);
  std::erase_if(touches_, [&](const Touch& touch) { return touch.second <= time; });
  std::erase_if(fork_times_, [&](uint64_t fork) { return fork <= time; });
}

}  // namespace amdmem::record
