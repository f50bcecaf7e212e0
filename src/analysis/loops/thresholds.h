#pragma once

#include <cstddef>
#include <cstdint>

// Every number that decides a row's pattern, or whether it is a finding. What an access costs is in
// cache_model.cpp.
namespace amdmem::analysis::loop_threshold {

// Rows

// Of the accesses, for a function's code and debug information to be read; and for how many.
inline constexpr double kHotFunctionPercent = 0.2;
inline constexpr size_t kMostHotFunctions = 48;
// Of the recording.
inline constexpr double kLeastRowPercent = 0.1;

// Patterns

// Steps or gaps between addresses. Fewer show nothing.
inline constexpr size_t kLeastSteps = 8;
// Lines that were drawn twice, for their number to be estimated from that.
inline constexpr uint64_t kLeastRepeats = 5;
// Of the steps, for one step to be the stride.
inline constexpr double kRegularShare = 0.7;
// Within so many bytes of a recent address, a line is cached or on its way.
inline constexpr uint64_t kNearbyBytes = 256;
// Of the steps, those further than that: for a walk to be scattered; and for a stride to be only
// short runs from random places.
inline constexpr double kScatteredShare = 0.4, kJumpShare = 0.12;
// Of the steps, those about half as long as the last. Random ones have a tenth.
inline constexpr double kHalvingShare = 0.45;
// Of the distances between ticks. Without bursts, a walk is scattered if they agree less than this,
// over more bytes than a loop could stream through between two ticks.
inline constexpr double kNoAgreement = 0.25;
inline constexpr uint64_t kBytesBeyondATick = 16 << 20;
// Of a hardware source's loads, those that a core's own caches do not serve.
inline constexpr double kMissShare = 0.2;
// Accesses at even distances, for them to be one walk. A stencil has fewer.
inline constexpr uint64_t kLeastUnrolledSteps = 15;
// Different places within the stride, from which an instruction is walking columns.
inline constexpr size_t kColumns = 4;

// Findings

// Of the recording, in a finding's instructions. A locked access across two lines stalls every
// core, so far less of it matters.
inline constexpr double kFindingPercent = 5, kSplitLockPercent = 0.5;
// Of the recording: what the cache model must expect a change to save.
inline constexpr double kLeastSavingPercent = 2.5;
// Samples behind a finding. Fewer cannot show how much data it covers.
inline constexpr uint64_t kLeastSamples = 32;
// How many times as fast the cache model must expect a loop to get.
inline constexpr double kLeastGain = 1.3;
// Of scattered accesses, those that must miss a core's own caches. Out-of-order execution hides
// much of an L2 hit, and a new data structure is too much work for the rest.
inline constexpr double kFarShare = 0.5;
// The same for independent loads from an array, whose misses overlap even in a loop with branches.
inline constexpr double kFarShareOfArray = 0.8;
// Of the bytes fetched. A loop that uses more has too little to gain from a split.
inline constexpr double kSparseShare = 1.0 / 3;
// Of an instruction's samples. Unaligned reading of a byte stream straddles an eighth at most.
inline constexpr double kStraddlingShare = 0.4;
// Of the accesses to a type's busiest member, for another to count as used.
inline constexpr double kUsedMemberShare = 1.0 / 30;

}  // namespace amdmem::analysis::loop_threshold
