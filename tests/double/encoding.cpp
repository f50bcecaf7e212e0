#include <bit>

#include "double.h"

// How each generation reports an op, and what each kernel makes of that.
namespace kernel_double {
namespace {

enum Data3 : unsigned {
  kLoadOp = 0,
  kStoreOp = 1,
  kL1TlbMiss = 2,
  kL2TlbMiss = 3,
  kL1Miss = 7,
  kLockedOp = 15,
  kAddressValid = 17,
  kPhysicalValid = 18,
  kL2Miss = 20,
  kWidth = 22,
  kMissLatency = 32,
};
constexpr unsigned kOtherNode = 4, kOwnedState = 5, kExtendedSources = 11;

bool is_set(uint64_t word, unsigned bit) { return (word >> bit & 1) != 0; }

struct Level {
  uint64_t bits, number, remote = 0, hops = 0;
  bool can_be_hitm = false;
};

Level level_of(const IbsRegisters& ibs) {
  if (!is_set(ibs.data3, kL1Miss)) return {0xa, 1};
  if (!is_set(ibs.data3, kL2Miss)) return {0x22, 2};
  const uint64_t far = ibs.data2 >> kOtherNode & 1;
  switch (is_set(ibs.data3, kLoadOp) ? (ibs.data2 & 7) | (ibs.data2 >> 6 & 3) << 3 : 0) {
    case 1:
      return {0x42, 3, 0, 0, true};
    case 2:
      return is_set(ibs.caps, kExtendedSources) ? Level{0x402, 0xb, 1, 1, true}
                                                : Level{0x442, 0xb, 0, 1, true};
    case 3:
      return {far != 0 ? 0x102U : 0x82U, 0xd, far, 2 * far};
    case 8:
      return {0, 9, far, 2 * far};
    default:
      return {1, 0xf};
  }
}

}  // namespace

IbsRegisters registers_of(const Op& op) {
  const int zen = number("DOUBLE_ZEN");
  IbsRegisters ibs{zen >= 5 ? 0x81bffU : zen == 4 ? 0xbffU : 0x3ffU, 0, 0};
  if (!op.load && !op.store) return ibs;
  const auto put = [&](Data3 at, uint64_t value) { ibs.data3 |= value << at; };
  put(kLoadOp, op.load);
  put(kStoreOp, op.store);
  put(kL1TlbMiss, op.missed_tlb);
  put(kL2TlbMiss, op.missed_tlb);
  put(kL1Miss, op.origin != Origin::kL1);
  put(kLockedOp, op.locked);
  put(kAddressValid, op.address != 0);
  put(kPhysicalValid, op.address != 0);
  put(kL2Miss, op.origin > Origin::kL2);
  put(kWidth, std::bit_width(op.width));
  if (!op.load || op.origin == Origin::kL1) return ibs;
  put(kMissLatency, op.latency);
  constexpr uint64_t kEarlySources[] = {0, 0, 2, 2, 3, 3}, kZen4Sources[] = {0, 0, 1, 2, 3, 0x40};
  ibs.data2 = (zen >= 4 ? kZen4Sources : kEarlySources)[static_cast<int>(op.origin)];
  ibs.data2 |= uint64_t{op.from_other_node} << kOtherNode;
  // Zen 3 does not implement the state.
  const bool is_cache = op.origin == Origin::kOwnComplex || op.origin == Origin::kOtherComplex;
  if (zen != 3 && is_cache && !op.was_modified) ibs.data2 |= 1 << kOwnedState;
  return ibs;
}

uint64_t data_source_of(const IbsRegisters& ibs) {
  constexpr uint64_t kNothing = 0x5080021, kNoLevelNumber = uint64_t{0xf} << 33;
  const int kernel = number("DOUBLE_KERNEL");
  const bool loads = is_set(ibs.data3, kLoadOp);
  if (kernel < 601 || (!loads && !is_set(ibs.data3, kStoreOp))) {
    return kNothing | (kernel > 601 ? kNoLevelNumber : 0);
  }
  Level level = level_of(ibs);
  const bool hitm =
      level.can_be_hitm && !is_set(ibs.data2, kOwnedState) && number("DOUBLE_ZEN") != 3;
  // Linux 6.1 numbers only the levels that have no bit.
  if (kernel == 601 && level.bits != 0) level = {level.bits, 0};
  const uint64_t tlb = !is_set(ibs.data3, kAddressValid) ? 1
                       : is_set(ibs.data3, kL2TlbMiss)   ? 0x14
                                                         : 0xa;
  return (loads ? 2 : 4) | level.bits << 5 | (hitm ? 0x10 : 1) << 19 |
         (is_set(ibs.data3, kLockedOp) ? 2 : 1) << 24 | tlb << 26 | level.number << 33 |
         level.remote << 37 | level.hops << 43;
}

}  // namespace kernel_double
