#include "amdmem/symbols/stack_walker.h"

#include <algorithm>

#include "amdmem/perfdata/format.h"
#include "amdmem/perfdata/recording.h"
#include "symbols/unwind/unwinder.h"

namespace amdmem::symbols {
namespace {

constexpr size_t kBranchWords = 3;  // from, to, flags

}  // namespace

StackWalker::StackWalker(const perfdata::Recording& recording, const AddressSpaces& spaces,
                         ObjectFiles& files)
    : recording_(recording), spaces_(spaces), files_(files) {}

StackWalker::~StackWalker() = default;

// Within execve, the new image has begun but the user stack is still the old one's.
Place StackWalker::user_place(const perfdata::Sample& sample, ImageId image,
                              uint64_t address) const {
  const Place place = spaces_.code_place(image, sample.time, address, false);
  const uint64_t began = spaces_.images()[image].start_time;
  if (place.mapping != nullptr || began == 0 || sample.cpumode() != PERF_RECORD_MISC_KERNEL)
    return place;
  return spaces_.code_place(spaces_.image_of(sample.pid, began - 1), began - 1, address, false);
}

void StackWalker::add_chain(Words chain, const perfdata::Sample& sample, ImageId image,
                            bool kernel_only) {
  uint64_t context = PERF_CONTEXT_USER;
  for (size_t i = 0; i < chain.size(); ++i) {
    const uint64_t address = chain[i];
    if (address == perfdata::kContextUserDeferred) {
      if (kernel_only || i + 1 == chain.size()) return;
      const Words user = recording_.deferred_callchain(sample.tid, chain[i + 1]);
      for (size_t j = 0; j < user.size(); ++j)
        if (user[j] < PERF_CONTEXT_MAX)
          frames_.push_back(spaces_.code_place(image, sample.time, user[j], false));
      return;
    }
    if (address >= PERF_CONTEXT_MAX) {
      context = address;
    } else if (context == PERF_CONTEXT_KERNEL || (context == PERF_CONTEXT_USER && !kernel_only)) {
      frames_.push_back(context == PERF_CONTEXT_KERNEL
                            ? spaces_.code_place(image, sample.time, address, true)
                            : user_place(sample, image, address));
    } else if (!kernel_only) {
      frames_.push_back({nullptr, address});  // in a guest or a hypervisor
    }
  }
}

// The newest call's target stands for the function that was sampled.
void StackWalker::add_branch_stack(const perfdata::Sample& sample, ImageId image) {
  const auto add = [&](uint64_t address) {
    frames_.push_back(spaces_.code_place(image, sample.time, address, false));
  };
  add(sample.branches[1]);
  for (size_t i = 0; i + kBranchWords <= sample.branches.size(); i += kBranchWords)
    add(sample.branches[i]);
}

const std::vector<Place>& StackWalker::frames(const perfdata::Sample& sample) {
  const perfdata::Event& event = recording_.events()[sample.event];
  const ImageId image = spaces_.image_of(sample.pid, sample.time);
  const bool has_call_stack =
      (event.attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) != 0 &&
      sample.branches.size() >= kBranchWords;
  frames_.clear();
  add_chain(sample.callchain, sample, image, has_call_stack);
  if (has_call_stack) {
    add_branch_stack(sample, image);
  } else if (!sample.user_stack.empty() && sample.user_registers.abi == PERF_SAMPLE_REGS_ABI_64) {
    if (!unwinder_)
      unwinder_ = std::make_unique<Unwinder>(spaces_, files_, recording_.features().arch);
    if (frames_.empty() || event.attr.exclude_callchain_user)
      unwinder_->unwind(sample, event.attr.sample_regs_user, image, frames_);
  }
  // A tick is blamed on an instruction just before the one that it interrupted, and IBS interrupts
  // a little after its op, by when the task may be in the other mode.
  const bool is_ibs = (sample.misc & PERF_RECORD_MISC_EXACT_IP) != 0 && !has_call_stack &&
                      recording_.features().cpuid.starts_with("AuthenticAMD");
  const bool in_kernel = sample.cpumode() == PERF_RECORD_MISC_KERNEL;
  if ((!is_ibs && !event.is_timer_tick()) || frames_.empty() || frames_[0].address == sample.ip)
    return frames_;
  const auto first_user = std::find_if(frames_.begin(), frames_.end(), [](const Place& frame) {
    return static_cast<int64_t>(frame.address) >= 0;
  });
  const bool keeps_first = in_kernel && first_user == frames_.begin();
  if (!in_kernel) frames_.erase(frames_.begin(), first_user);
  if (keeps_first || frames_.empty()) frames_.emplace(frames_.begin());
  frames_[0] = spaces_.code_place(image, sample.time, sample.ip, in_kernel);
  return frames_;
}

}  // namespace amdmem::symbols
