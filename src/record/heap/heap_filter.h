#pragma once

#include <functional>

#include "amdmem/perfdata/sample.h"

namespace amdmem::record {

// Most blocks are allocated and released within moments, and no sample ever touches them. Nothing
// can be asked about those, so this keeps them out of the file.
class HeapFilter {
 public:
  using Visit = std::function<void(uint32_t pid, Bytes payload)>;

  // Whole messages, as the lanes hold them.
  void add(std::span<const uint64_t> messages);
  void note_sample(const perfdata::Event& event, const perfdata::Sample& sample);
  // The child keeps its copy of whatever is live at that time.
  void note_fork(uint64_t time) { fork_times_.push_back(time); }

  // Hands over, as RAW payloads, what is left of the entries up to `time`. Every entry, sample and
  // fork up to then must have been added.
  void release(uint64_t time, const Visit& visit);

 private:
  struct Entry {
    uint64_t time, address, size, stack_id;
    uint32_t pid;
    bool is_release, dropped = false, replaces_kept = false;
  };
  using Touch = std::pair<uint64_t, uint64_t>;  // line, time

  void add_entries(uint32_t pid, Bytes entries);
  void drop_unseen(std::span<Entry> entries);
  [[nodiscard]] bool was_seen(const Entry& block, uint64_t end_time) const;

  std::vector<Entry> entries_;
  std::vector<std::pair<uint32_t, std::vector<std::byte>>> stacks_;
  std::vector<Touch> touches_;
  std::vector<uint64_t> fork_times_;
  uint64_t released_time_ = 0;
};

}  // namespace amdmem::record
