#pragma once

#include <memory>
#include <vector>

#include "amdmem/symbols/address_spaces.h"

namespace amdmem::perfdata {
class Recording;
}

namespace amdmem::symbols {

class ObjectFiles;
class Unwinder;

// Gives samples' call stacks. Each worker thread needs its own; they share Symbolizer::files().
class StackWalker {
 public:
  StackWalker(const perfdata::Recording& recording, const AddressSpaces& spaces,
              ObjectFiles& files);
  StackWalker(const StackWalker&) = delete;
  StackWalker& operator=(const StackWalker&) = delete;
  ~StackWalker();

  // Innermost first, from the sample's call chain, LBR call stack or saved user stack; empty if it
  // has none. The first frame is the sampled code. The addresses are those that perf prints:
  // return addresses from a chain, and one byte less from a saved stack. Lasts until the next call.
  const std::vector<Place>& frames(const perfdata::Sample& sample);

 private:
  [[nodiscard]] Place user_place(const perfdata::Sample& sample, ImageId image,
                                 uint64_t address) const;
  void add_chain(Words chain, const perfdata::Sample& sample, ImageId image, bool kernel_only);
  void add_branch_stack(const perfdata::Sample& sample, ImageId image);

  const perfdata::Recording& recording_;
  const AddressSpaces& spaces_;
  ObjectFiles& files_;
  std::unique_ptr<Unwinder> unwinder_;
  std::vector<Place> frames_;
};

}  // namespace amdmem::symbols
