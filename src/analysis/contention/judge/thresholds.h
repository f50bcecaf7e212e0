#pragma once

#include <cstddef>
#include <cstdint>

#include "amdmem/analysis/finding.h"

// Every number that decides what contention is reported, and as what. Times are in nanoseconds,
// shares are from 0 to 1, and percents from 0 to 100. A range is its likely, low and high end.
namespace amdmem::analysis::threshold {

// When samples are close in time

// A rival's sample is likely to fall within a window of a few sampling periods. A shorter one would
// see too few meetings.
inline constexpr uint64_t kPeriodsPerWindow = 4, kShortestWindow = 1'000'000;
// Short beside a buffer that changes hands a few times a second, long beside a sampling period.
inline constexpr uint64_t kHorizon = 25'000'000;
// Of the changes of thread that chance would give. Threads that use a line in phases show no more.
inline constexpr double kPhasesMixing = 0.4;
// Meetings, or pairs of samples, from which a line speaks for itself.
inline constexpr uint64_t kEnoughEvents = 12;

// Which lines get a closer look

// Memory follows this, not the recording. Every line with 0.1% of the HITMs fits in the half that
// goes by HITMs.
inline constexpr size_t kMostCandidates = 4096;
// perf lists a line that has this share of the hits. From the same share of the samples, a line
// that several threads seem only to read is checked for updates.
inline constexpr double kPerfListsShare = 0.001;

// What a move costs

// Of the time sampled at an access to a contended line. The access takes some of it anyway, and
// the CPU overlaps some with other work; but more stalls land on later instructions.
inline constexpr Estimate kStallAtAccess{0.65, 0.2, 1.4};
// The same at a locked instruction, which little can overlap.
inline constexpr Estimate kStallAtLock{0.75, 0.35, 1.4};
// Of the time sampled a few instructions from one, which is mostly those instructions' own.
inline constexpr Estimate kStallNearAccess{0.15, 0.001, 0.4};
// Of the latency that a hardware source measures on a line that moves.
inline constexpr Estimate kLatencyOfMoves{0.95, 0.5, 1};
// By Travel. A virtual machine's CPUs may be further apart than it says, so each reaches the next.
inline constexpr Estimate kMoveNanoseconds[] = {
    {100, 20, 400}, {60, 20, 250}, {120, 60, 400}, {250, 100, 600}};
// For lines that a few random picks stand for. Scattered accesses overlap with each other, and
// would miss the nearest cache anyway.
inline constexpr Estimate kSpreadDoubt{0.7, 0.1, 1.3};

// What watchpoints show

// In one round: accesses that follow another thread's write. A change of phase gives one, and a
// barrier up to three.
inline constexpr uint32_t kMissesPerRound = 5;
// Rounds without alternation that can lower an estimate, each weighed by how much of the line it
// covered; and the weight of one in which a user of the line was kept waiting for a CPU.
inline constexpr double kQuietRoundsThatTell = 3, kStarvedRoundWeight = 0.25;
// A round speaks for the samples this close to it.
inline constexpr uint64_t kRoundReach = 5'000'000;
// Times the quickest trap. Traps of 12 and of 16 microseconds were seen in one run.
inline constexpr double kSlowestTrap = 1.4;

// What is said

// Of the recording: the least saving that is listed. A smaller one is too if it may reach the
// second, as where watchpoints cannot tell a rival's pace from the time of its traps.
inline constexpr double kListedPercent = 1, kListedIfPossible = 10;
// Less than this of anything is overlooked: of the moves, for true sharing; of the best
// parting's gain, for another; of a line's writes, for an instruction.
inline constexpr double kMinorShare = 0.1;
// Of a line's moves. Padding that would save fewer is said not to help.
inline constexpr double kWorthParting = 0.05;
// Of the busiest offset's weight, for an offset to have a part in the fight.
inline constexpr double kContendedShare = 1.0 / 30;

// What to change

// A finding's worst lines that say what to part, and that show how work is divided. More only
// repeat.
inline constexpr size_t kLinesConsulted = 8, kLinesCounted = 256;
// From this many lines on, no array is a row of per-thread slots of a few threads.
inline constexpr size_t kManyLines = 16;
// An array of up to this many elements costs next to nothing to pad.
inline constexpr uint64_t kFewElements = 64;

// What a recording can rule out

// Below this many samples, seeing no contention means little.
inline constexpr uint64_t kFewSamples = 200;
// Of the ticks: with no address, worth a note; in unreadable code, too many for a verdict.
inline constexpr double kHiddenShareToNote = 0.2, kUnreadableShare = 0.5;
// Of the samples. If one thread has more, the others had no real work.
inline constexpr double kSoleThreadShare = 0.95;
// Of the samples, those near another thread's on another CPU. With fewer, threads took turns.
inline constexpr double kAtOnceShare = 0.02;
// Samples on a line or in a loop, from which it surely shows.
inline constexpr double kSamplesToShow = 24;
// Of the samples. A recording this large, and watched alike, sees what the other does.
inline constexpr double kAsLargeShare = 0.9;

}  // namespace amdmem::analysis::threshold
