#pragma once

#include <memory>
#include <vector>

#include "amdmem/symbols/address_spaces.h"

namespace amdmem::perfdata {
class Recording;
}

namespace amdmem::symbols {

struct HeapBlock {
  uint64_t start = 0, size = 0;
  uint64_t allocated = 0, freed = UINT64_MAX;  // times
  ImageId image = kUnknownImage;               // that allocated it
  uint32_t stack = 0;                          // dense; blocks with equal stacks share it
};

// The heap log of `record --heap`, cut down to the blocks that own a sampled access.
// Immutable, so safe to share between threads. Costs nothing for a recording without a log.
class HeapIndex {
 public:
  HeapIndex(const perfdata::Recording& recording, const AddressSpaces& spaces, unsigned jobs);
  HeapIndex(const HeapIndex&) = delete;
  HeapIndex& operator=(const HeapIndex&) = delete;
  ~HeapIndex();

  [[nodiscard]] bool has_log() const;
  // The block that held `address` at `time`, or null. Ask only about accesses that samples give
  // evidence of. A forked child finds the blocks that it inherited.
  [[nodiscard]] const HeapBlock* find(ImageId image, uint64_t time, uint64_t address) const;
  // `block - blocks().data()` is a dense id that is the same in every run.
  [[nodiscard]] const std::vector<HeapBlock>& blocks() const;
  // Innermost first, each within its call instruction: what Symbolizer's user_frame() and
  // allocated_type() take.
  [[nodiscard]] const std::vector<Place>& stack(uint32_t id) const;

  struct Tables;

 private:
  std::unique_ptr<Tables> tables_;
};

}  // namespace amdmem::symbols
