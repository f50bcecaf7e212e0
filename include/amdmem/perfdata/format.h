#pragma once

#include <linux/perf_event.h>

#include <cstdint>

// Constants of perf.data that the kernel's header lacks, or lacks as of Linux 5.13.
namespace amdmem::perfdata {

inline constexpr uint64_t kMagic = 0x32454c4946524550;        // "PERFILE2"
inline constexpr uint64_t kLegacyMagic = 0x454c494646524550;  // "PERFFILE"
inline constexpr uint64_t kPipeHeaderSize = 16;
inline constexpr uint64_t kFileHeaderSize = 104;
// perf refuses an attr longer than its own, and perf 6.1's is this long.
inline constexpr uint32_t kWrittenAttrSize = 128;
inline constexpr uint32_t kFeatureBits = 256;

enum RecordType : uint32_t {
  kRecordAuxOutputHwId = 21,
  kRecordCallchainDeferred = 22,
  kFirstUserRecord = 64,
  kRecordAttr = 64,
  kRecordEventType = 65,
  kRecordTracingData = 66,
  kRecordBuildId = 67,
  kRecordFinishedRound = 68,
  kRecordIdIndex = 69,
  kRecordAuxtraceInfo = 70,
  kRecordAuxtrace = 71,
  kRecordEventUpdate = 78,
  kRecordFeature = 80,
  kRecordCompressed = 81,
  kRecordFinishedInit = 82,
  kRecordCompressed2 = 83,
  kLastKnownRecord = 86,
};

enum FeatureId : uint32_t {
  kFeatureTracingData = 1,
  kFeatureBuildId = 2,
  kFeatureHostname = 3,
  kFeatureOsRelease = 4,
  kFeatureVersion = 5,
  kFeatureArch = 6,
  kFeatureNrCpus = 7,
  kFeatureCpuDesc = 8,
  kFeatureCpuId = 9,
  kFeatureTotalMem = 10,
  kFeatureCmdline = 11,
  kFeatureEventDesc = 12,
  kFeatureCpuTopology = 13,
  kFeatureNumaTopology = 14,
  kFeatureBranchStack = 15,
  kFeaturePmuMappings = 16,
  kFeatureGroupDesc = 17,
  kFeatureAuxtrace = 18,
  kFeatureCache = 20,
  kFeatureSampleTime = 21,
  kFeatureMemTopology = 22,
  kFeatureClockId = 23,
  kFeatureDirFormat = 24,
  kFeatureCompressed = 27,
  kFeatureCpuPmuCaps = 28,
  kFeaturePmuCaps = 31,
  kFeatureLineSize = 34,
  kLastKnownFeature = 35,
};

// In a build-id entry's misc: byte 20 of the id holds its length.
inline constexpr uint16_t kMiscBuildIdSize = 1 << 15;
// A bit of a sample's register ABI: four counts and the vector registers follow the others.
inline constexpr uint64_t kRegistersHaveSimd = 4;
inline constexpr uint64_t kFormatLost = 1 << 4;
inline constexpr uint32_t kLevelNumberCxl = 0x09, kSnoopExtensionPeer = 0x02;
inline constexpr uint64_t kBranchCounters = 1 << 19;
inline constexpr uint64_t kContextUserDeferred = static_cast<uint64_t>(-640);

}  // namespace amdmem::perfdata
