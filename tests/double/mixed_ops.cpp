#include "double.h"

namespace kernel_double {
namespace {

// activity.cpp maps the first.
constexpr uint64_t kData = 0x10000000, kKernelData = 0xffff888000001000;

struct Share {
  unsigned in_fifty;
  Op op;
  bool by_thread = false;  // each has 8 bytes of the line
};

using enum Origin;
constexpr Share kMix[] = {
    {27, {}},
    {3, {.in_kernel = true}},
    {4, {.load = true, .address = kData + 0x1000}},
    {3, {true, true, true, kData, kOtherComplex, 300, true}, true},
    {1, {true, false, false, kData + 0x80, kOwnComplex, 80, true}},
    {1, {true, false, false, kData + 0x2000, kDram, 350, false, true, true}},
    {1, {true, false, false, kData + 0x3000, kCxl, 600, false, true}},
    {1, {.load = true}},
    {1, {.load = true, .address = kData + 0x80}},
    {3, {.store = true, .address = kData}, true},
    {1, {.store = true, .address = kData + 0x80, .origin = kDram}},
    {1, {.load = true, .address = kKernelData}},  // a user op that traps
    {2, {.load = true, .address = kKernelData, .in_kernel = true}},
    {1, {.store = true, .address = kKernelData, .in_kernel = true}},
};

}  // namespace

Op op_of_mix(uint64_t index, uint32_t tid) {
  uint64_t place = index * 17 % 50;
  const Share* share = kMix;
  for (; place >= share->in_fifty; ++share) place -= share->in_fifty;
  Op op = share->op;
  if (share->by_thread) op.address += uint64_t{tid} % 8 * 8;
  return op;
}

}  // namespace kernel_double
