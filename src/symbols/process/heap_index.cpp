#include "amdmem/symbols/heap_index.h"

#include <absl/container/flat_hash_map.h>

#include <map>

#include "amdmem/base/parallel.h"
#include "amdmem/perfdata/access.h"
#include "amdmem/perfdata/recording.h"
#include "symbols/process/range_history.h"

namespace amdmem::symbols {

struct HeapIndex::Tables {
  const AddressSpaces& spaces;
  bool has_log = false;
  uint64_t log_end = UINT64_MAX;  // after which any block may have been released
  std::vector<HeapBlock> blocks;
  std::vector<RangeHistory> by_image;
  std::vector<std::vector<Place>> stacks;
};

namespace {

using perfdata::HeapEntry;
using perfdata::HeapEntryKind;

constexpr size_t kMaxFrames = 128;
constexpr int kMaxForks = 16;  // how many generations inherit a block

// A sampled access, or a forked child's access as its parent would have made it at the fork.
struct HeapAccess {
  ImageId image = 0;
  uint64_t address = 0, time = 0;

  auto operator<=>(const HeapAccess&) const = default;
};

struct Allocation {
  ImageId image = 0;
  uint64_t time = 0, start = 0, size = 0, stack_id = 0;

  auto operator<=>(const Allocation&) const = default;
};

bool is_log(const perfdata::Event& event) { return event.role() == perfdata::EventRole::kHeapLog; }

bool may_be_heap(const Mapping* mapping) {
  return mapping == nullptr ||
         (mapping->kind != MappingKind::kStack && mapping->kind != MappingKind::kKernel);
}

template <class T>
void sort_unique(std::vector<T>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

// The log is in no order and may dwarf the samples, so it is read twice rather than kept: once for
// the allocations that samples fall in, once for their ends and stacks.
class Builder {
 public:
  Builder(const perfdata::Recording& recording, HeapIndex::Tables& tables, unsigned jobs)
      : recording_(recording), spaces_(tables.spaces), tables_(tables) {
    read_touches(jobs);
    find_owners();
    find_ends_and_stacks();
  }

 private:
  void read_touches(unsigned jobs) {
    const auto& chunks = recording_.chunks();
    struct alignas(kWorkerAlignment) Worker {
      perfdata::SampleReader reader;
      std::vector<HeapAccess> found;
    };
    std::vector<Worker> workers(jobs, {perfdata::SampleReader(recording_), {}});
    parallel_in_order(
        chunks.size(), jobs,
        [&](size_t chunk, unsigned worker) {
          perfdata::SampleReader& reader = workers[worker].reader;
          reader.open(chunks[chunk]);
          while (const perfdata::Sample* sample = reader.next()) {
            const perfdata::Event& event = recording_.events()[sample->event];
            if (is_log(event)) continue;
            const auto note = [&](const perfdata::Access& access) {
              add_touch(*sample, access.address, workers[worker].found);
            };
            note(perfdata::own_access(event, *sample));
            perfdata::for_each_neighbour(event, *sample, note);
          }
        },
        [&](size_t /*chunk*/, unsigned worker) {
          std::vector<HeapAccess>& found = workers[worker].found;
          touches_.insert(touches_.end(), found.begin(), found.end());
          found.clear();
        });
    sort_unique(touches_);
  }

  void add_touch(const perfdata::Sample& sample, uint64_t address,
                 std::vector<HeapAccess>& touches) const {
    HeapAccess touch{spaces_.image_of(sample.pid, sample.time), address, sample.time};
    if (address == 0 || !may_be_heap(spaces_.find(touch.image, touch.time, address, false))) return;
    for (int forks = 0; forks <= kMaxForks; ++forks) {
      touches.push_back(touch);
      const Image& child = spaces_.images()[touch.image];
      if (child.parent == kUnknownImage) break;
      touch = {child.parent, address, child.parent_time};
    }
  }

  template <class Visit>
  void for_each_entry(Visit visit) const {
    perfdata::SampleReader reader(recording_);
    for (const perfdata::Chunk& chunk : recording_.chunks()) {
      if (!chunk.has_log) continue;
      reader.open(chunk);
      while (const perfdata::Sample* sample = reader.next()) {
        if (!is_log(recording_.events()[sample->event])) continue;
        ByteCursor log(sample->raw, "the heap log");
        log.skip(perfdata::kHeapLogPadding);
        while (!log.empty()) visit(sample->pid, perfdata::read_heap_entry(log));
      }
    }
  }

  // Each allocation is offered to the first later touch of each address in it, which keeps the
  // latest. Any allocation that no touch keeps was covered again before it was touched.
  void find_owners() {
    std::vector<Allocation> latest(touches_.size());
    std::vector<HeapAccess> addresses;  // each with the index of its first touch for a time
    for (size_t i = 0; i < touches_.size(); ++i) {
      if (i == 0 || touches_[i].image != touches_[i - 1].image ||
          touches_[i].address != touches_[i - 1].address)
        addresses.push_back({touches_[i].image, touches_[i].address, i});
    }
    for_each_entry([&](uint32_t pid, const HeapEntry& entry) {
      if (entry.kind != HeapEntryKind::kAllocate) return;
      const Allocation offered{spaces_.image_of(pid, entry.time), entry.time, entry.address,
                               entry.size, entry.stack_id};
      for (auto at = std::lower_bound(addresses.begin(), addresses.end(),
                                      HeapAccess{offered.image, entry.address});
           at != addresses.end() && at->image == offered.image &&
           at->address - entry.address < entry.size;
           ++at) {
        const HeapAccess* end =
            touches_.data() + (at + 1 != addresses.end() ? at[1].time : touches_.size());
        const HeapAccess* first =
            std::partition_point(std::as_const(touches_).data() + at->time, end,
                                 [&](const HeapAccess& touch) { return touch.time < entry.time; });
        if (first != end)
          latest[first - touches_.data()] = std::max(latest[first - touches_.data()], offered);
      }
    });
    touches_ = std::vector<HeapAccess>();
    std::erase_if(latest, [](const Allocation& allocation) { return allocation.size == 0; });
    sort_unique(latest);
    keep(latest);
  }

  void keep(const std::vector<Allocation>& owners) {
    std::vector<std::vector<RangeHistory::Range>> ranges(spaces_.images().size());
    std::map<std::pair<ImageId, uint64_t>, uint32_t> stack_numbers;
    for (const Allocation& owner : owners) {
      const auto id = static_cast<uint32_t>(tables_.blocks.size());
      const auto [stack, added] =
          stack_numbers.try_emplace({owner.image, owner.stack_id}, stack_numbers.size());
      if (added) first_blocks_[owner.stack_id].push_back(id);
      tables_.blocks.push_back(
          {owner.start, owner.size, owner.time, UINT64_MAX, owner.image, stack->second});
      ranges[owner.image].push_back(
          {owner.start, std::max(owner.start, owner.start + owner.size), owner.time, id});
      by_start_[owner.start].push_back(id);
    }
    tables_.stacks.resize(stack_numbers.size());
    for (auto& of_image : ranges) tables_.by_image.emplace_back(std::move(of_image));
  }

  void find_ends_and_stacks() {
    for_each_entry([&](uint32_t pid, const HeapEntry& entry) {
      if (entry.kind == HeapEntryKind::kStack) return add_stack(entry);
      if (entry.address == 0) tables_.log_end = std::min(tables_.log_end, entry.time);
      // An allocation at the same address also ends a block, should its release have been lost.
      const auto found = by_start_.find(entry.address);
      if (found == by_start_.end()) return;
      const ImageId image = spaces_.image_of(pid, entry.time);
      const auto after =
          std::partition_point(found->second.begin(), found->second.end(), [&](uint32_t id) {
            return std::pair(tables_.blocks[id].image, tables_.blocks[id].allocated) <
                   std::pair(image, entry.time);
          });
      if (after == found->second.begin()) return;
      HeapBlock& block = tables_.blocks[after[-1]];
      if (block.image == image) block.freed = std::min(block.freed, entry.time);
    });
  }

  void add_stack(const HeapEntry& entry) {
    const auto users = first_blocks_.extract(entry.stack_id);
    if (!users) return;
    for (const uint32_t id : users.mapped()) {
      const HeapBlock& block = tables_.blocks[id];
      for (size_t i = 0; i < std::min(entry.frames.size(), kMaxFrames); ++i)
        tables_.stacks[block.stack].push_back(
            spaces_.code_place(block.image, block.allocated, entry.frames[i] - 1, false));
    }
  }

  const perfdata::Recording& recording_;
  const AddressSpaces& spaces_;
  HeapIndex::Tables& tables_;
  std::vector<HeapAccess> touches_;
  absl::flat_hash_map<uint64_t, std::vector<uint32_t>> by_start_;      // blocks, by image and time
  absl::flat_hash_map<uint64_t, std::vector<uint32_t>> first_blocks_;  // by stack id, one per image
};

}  // namespace

HeapIndex::HeapIndex(const perfdata::Recording& recording, const AddressSpaces& spaces,
                     unsigned jobs)
    : tables_(new Tables{spaces}) {
  tables_->has_log = std::any_of(recording.events().begin(), recording.events().end(), is_log);
  if (tables_->has_log) Builder(recording, *tables_, std::max(jobs, 1U));
}

HeapIndex::~HeapIndex() = default;

bool HeapIndex::has_log() const { return tables_->has_log; }
const std::vector<HeapBlock>& HeapIndex::blocks() const { return tables_->blocks; }
const std::vector<Place>& HeapIndex::stack(uint32_t id) const { return tables_->stacks[id]; }

const HeapBlock* HeapIndex::find(ImageId image, uint64_t time, uint64_t address) const {
  if (tables_->blocks.empty() || time >= tables_->log_end) return nullptr;
  for (int forks = 0; forks <= kMaxForks; ++forks) {
    const uint32_t id = tables_->by_image[image].find(address, time);
    if (id != RangeHistory::kNothing)
      return time < tables_->blocks[id].freed ? &tables_->blocks[id] : nullptr;
    const Image& child = tables_->spaces.images()[image];
    if (child.parent == kUnknownImage) break;
    image = child.parent;
    time = child.parent_time;
  }
  return nullptr;
}

}  // namespace amdmem::symbols
