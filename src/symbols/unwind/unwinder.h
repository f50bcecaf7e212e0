#pragma once

#include "symbols/locate/object_files.h"

namespace amdmem::symbols {

// Unwinds saved user stacks by their binaries' .eh_frame. It does so for x86-64 only.
class Unwinder {
 public:
  Unwinder(const AddressSpaces& spaces, ObjectFiles& files, const std::string& architecture);
  Unwinder(const Unwinder&) = delete;
  Unwinder& operator=(const Unwinder&) = delete;
  ~Unwinder();

  // Appends the frames, innermost first. `register_mask` is the attr's sample_regs_user.
  void unwind(const perfdata::Sample& sample, uint64_t register_mask, ImageId image,
              std::vector<Place>& frames);

  struct Target;

 private:
  std::unique_ptr<Target> target_;
};

}  // namespace amdmem::symbols
