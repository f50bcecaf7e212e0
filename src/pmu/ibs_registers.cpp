#include "amdmem/pmu/ibs_registers.h"

namespace amdmem::pmu {
namespace {

enum Data3Bit : unsigned {
  kL1TlbMiss = 2,
  kL2TlbMiss = 3,
  kCacheMiss = 7,
  kUncached = 14,
  kNoMissBuffer = 16,
  kL2Miss = 20,
  kSoftwarePrefetch = 21,
};
enum CapsBit : unsigned { kBranchTarget = 5, kZen4Sources = 11, kPageSizes = 19 };

enum class Origin {
  kUnknown,
  kAnyCacheInNode,
  kOwnComplex,
  kOtherComplex,
  kOtherNodeCache,
  kDram,
  kSlowDimm,
  kExtensionMemory,
  kIo,
};

// Older kernel headers lack some of these names.
enum LevelNumber : uint64_t {
  kL1 = 1,
  kL2,
  kL3,
  kUncachedMemory = 8,
  kCxl,
  kIoSpace,
  kAnyCache,
  kFillBuffer,
  kRam,
  kPersistent,
  kNotAvailable,
};

constexpr uint64_t level(uint64_t bits, LevelNumber number) {
  return bits << PERF_MEM_LVL_SHIFT | number << PERF_MEM_LVLNUM_SHIFT;
}
constexpr uint64_t hit(uint64_t bits, LevelNumber number) {
  return level(bits | PERF_MEM_LVL_HIT, number);
}
constexpr uint64_t kRemote = PERF_MEM_S(REMOTE, REMOTE);
constexpr uint64_t kSameNode = PERF_MEM_S(HOPS, 0);
constexpr uint64_t kOtherNode = kRemote | PERF_MEM_S(HOPS, 1);

bool has_cap(const IbsOp& op, CapsBit bit) { return bit_field(op.caps, bit, 1) != 0; }

Origin origin_of(const IbsOp& op, uint64_t data2) {
  using enum Origin;
  constexpr std::array kEarly{kUnknown,        kUnknown, kAnyCacheInNode, kDram,
                              kOtherNodeCache, kUnknown, kUnknown,        kIo};
  constexpr std::array kZen4{kUnknown,        kOwnComplex, kOtherComplex, kDram,           kUnknown,
                             kOtherNodeCache, kSlowDimm,   kIo,           kExtensionMemory};
  const uint64_t low = bit_field(data2, 0, 3);
  if (!has_cap(op, kZen4Sources)) return kEarly[low];
  const uint64_t code = bit_field(data2, 6, 2) << 3 | low;
  return code < kZen4.size() ? kZen4[code] : kUnknown;
}

// 0 if the origin is unknown.
uint64_t level_beyond_l2(Origin origin, bool other_node) {
  const uint64_t distance = other_node ? kOtherNode : 0;
  switch (origin) {
    case Origin::kAnyCacheInNode:
      return hit(PERF_MEM_LVL_L3 | PERF_MEM_LVL_REM_CCE1, kAnyCache) | kSameNode;
    case Origin::kOwnComplex:
      return hit(PERF_MEM_LVL_L3, kL3);
    case Origin::kOtherComplex:
      return hit(PERF_MEM_LVL_REM_CCE1, kAnyCache) | kRemote | kSameNode;
    case Origin::kOtherNodeCache:
      return hit(PERF_MEM_LVL_REM_CCE2, kAnyCache) | kOtherNode;
    case Origin::kDram:
      return hit(other_node ? PERF_MEM_LVL_REM_RAM1 : PERF_MEM_LVL_LOC_RAM, kRam) | distance;
    case Origin::kSlowDimm:
      return level(0, kPersistent) | distance;
    case Origin::kExtensionMemory:
      return level(0, kCxl) | distance;
    case Origin::kIo:
      return hit(PERF_MEM_LVL_IO, kIoSpace);
    case Origin::kUnknown:
      break;
  }
  return 0;
}

uint64_t level_of(const IbsOp& op, Origin origin, bool distrusted) {
  if (op.flag(kUncached) && origin != Origin::kIo) return hit(PERF_MEM_LVL_UNC, kUncachedMemory);
  if (!op.flag(kCacheMiss)) return hit(PERF_MEM_LVL_L1, kL1);
  if (!op.flag(kL2Miss) && !distrusted) return hit(PERF_MEM_LVL_L2, kL2);
  const uint64_t beyond = level_beyond_l2(origin, bit_field(op.data2, 4, 1) != 0);
  if (op.is_load() && beyond != 0) return beyond;
  return op.flag(kNoMissBuffer) ? hit(PERF_MEM_LVL_LFB, kFillBuffer)
                                : level(PERF_MEM_LVL_NA, kNotAvailable);
}

bool can_be_hitm(const IbsOp& op, Origin origin) {
  return origin == Origin::kAnyCacheInNode || origin == Origin::kOwnComplex ||
         origin == Origin::kOtherComplex ||
         (origin == Origin::kOtherNodeCache && has_cap(op, kZen4Sources));
}

uint64_t tlb_of(const IbsOp& op) {
  if (!op.has_address() || (has_cap(op, kPageSizes) && !op.has_physical_address())) {
    return PERF_MEM_TLB_NA;
  }
  if (!op.flag(kL1TlbMiss)) return PERF_MEM_TLB_L1 | PERF_MEM_TLB_HIT;
  return PERF_MEM_TLB_L2 | (op.flag(kL2TlbMiss) ? PERF_MEM_TLB_MISS : PERF_MEM_TLB_HIT);
}

}  // namespace

std::optional<IbsOp> IbsOp::parse(Bytes raw) {
  constexpr size_t kCapsSize = 4, kAlwaysPresent = 7;
  if (raw.size() < kCapsSize + kAlwaysPresent * 8) return std::nullopt;
  const Words registers(raw.subspan(kCapsSize));
  IbsOp op{load<uint32_t>(raw.data()),
           registers[2],
           registers[3],
           registers[4],
           registers[5],
           registers[6]};
  if (has_cap(op, kBranchTarget) && registers.size() > kAlwaysPresent) {
    op.branch_target = registers[kAlwaysPresent];
  }
  return op;
}

uint64_t IbsOp::page_size() const {
  constexpr uint64_t k4K = 1 << 12, k2M = 1 << 21, k1G = 1 << 30;
  if (!has_physical_address()) return 0;
  if (has_cap(*this, kPageSizes))
    return std::array<uint64_t, 4>{k4K, k2M, k1G}[bit_field(data3, 4, 2)];
  if (!flag(kL1TlbMiss)) return flag(5) ? k1G : flag(4) ? k2M : k4K;
  if (!flag(kL2TlbMiss)) return flag(19) ? k1G : flag(6) ? k2M : k4K;
  return 0;
}

perfdata::DataSource IbsOp::data_source(const CpuModel& cpu) const {
  if (!is_load() && !is_store()) return {};
  const bool distrusted =
      cpu.has_erratum_1293() && (flag(kSoftwarePrefetch) || flag(kNoMissBuffer));
  const Origin origin = origin_of(*this, distrusted ? 0 : data2);
  const perfdata::DataSource where{level_of(*this, origin, distrusted)};
  const bool in_own_cache = (where.level() & (PERF_MEM_LVL_L1 | PERF_MEM_LVL_L2)) != 0;
  const bool was_modified = bit_field(data2, 5, 1) == 0;
  const bool hitm = is_load() && !in_own_cache && was_modified && can_be_hitm(*this, origin) &&
                    cpu.reports_hitm();
  return {where.word | (is_load() ? PERF_MEM_S(OP, LOAD) : PERF_MEM_S(OP, STORE)) |
          (hitm ? PERF_MEM_S(SNOOP, HITM) : PERF_MEM_S(SNOOP, NA)) |
          (is_locked() ? PERF_MEM_S(LOCK, LOCKED) : PERF_MEM_S(LOCK, NA)) |
          tlb_of(*this) << PERF_MEM_TLB_SHIFT};
}

}  // namespace amdmem::pmu
