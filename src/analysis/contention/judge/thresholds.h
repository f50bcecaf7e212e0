#pragma once

#include <cstddef>
#include <cstdint>

// Every number that decides what is reported, and as what. Times are in nanoseconds,
// shares are from 0 to 1, and percents from 0 to 100.
namespace amdmem::analysis::threshold {

// When two samples meet

// A rival's sample is likely to fall within a few sampling periods.
inline constexpr uint64_t kPeriodsPerWindow = 4;
// A shorter window would see too few meetings, and a longer one would span phases.
inline constexpr uint64_t kShortestWindow = 1'000'000, kLongestWindow = 100'000'000;
// The most that a window grows because few of IBS's samples were loads or stores.
inline constexpr uint64_t kLongestKeptRateWindow = 20'000'000;
// Visits looked at each way. It bounds the work on a line that every CPU hammers.
inline constexpr size_t kVisitsInReach = 8;
// Short beside a buffer that changes hands a few times a second, long beside a sampling period.
inline constexpr uint64_t kMixingWindow = 25'000'000;

// Which lines get a closer look

// Memory follows this, not the recording. Every line with 0.1% of the HITMs fits in the half that
// goes by HITMs.
inline constexpr size_t kMostCandidates = 4096;
// A line that several threads seem only to read may hide updates, and is checked from this share.
inline constexpr double kReadSharedShare = 0.002;

// What samples must show

// Of the recording, in samples that met. Sharing that slows a program by a third shows 1% to 4%,
// and innocent programs hundredths of that.
inline constexpr double kMetPercent = 0.3;
// Samples meet as the square of their share. So a line with this much of them is listed once the
// next share of its own have met, as two threads that use it all the time would.
inline constexpr double kThinLinePercent = 1, kThinLineMetShare = 0.05;
// Fewer turns or HITMs than this can be chance, however short the recording.
inline constexpr uint64_t kLeastEvents = 6;
// Turns for each stay. A thread in a fight has about one; one with a phase to itself, nearly none.
inline constexpr double kTurnsPerStay = 0.3;
// Of the changes of thread that chance would give between samples close in time. Threads that use
// a line at once show all of them, and a buffer that changes hands a tenth at most.
inline constexpr double kMixingShare = 0.4;
// Pairs of samples within a window, from which they can overrule those within the mixing window.
inline constexpr uint64_t kPairsThatDecide = 12;
// perf lists a line that has this share of the hits.
inline constexpr double kPerfListsShare = 0.001;
// Of a line's stores. Where HITMs can be seen, so many loads of others' data would have had some.
inline constexpr double kLoadsThatNeedHitms = 0.1;
// Of its loads, for a line whose writer cannot be seen. Unwritten data that is hot stays cached.
inline constexpr double kHiddenWriterHitmShare = 0.01;
// Of a line's accesses. With fewer stores than this, its loads are checked for updates.
inline constexpr double kFewStoresShare = 0.1;
// An instruction with this share of a line's writes ties the line to its other lines.
inline constexpr double kCauseShare = 0.1;
// Of a cause's contended samples. Fewer loads with a latency are strays among stores.
inline constexpr double kTimedShare = 0.1;

// What watchpoints must show

// In one round: accesses that follow another thread's write. A change of phase gives one, and a
// barrier up to three.
inline constexpr uint32_t kMissesPerRound = 5;
// Between a thread's accesses, less a trap's own time. At the first, a miss each time costs under
// 1%; at the second, it can cost several.
inline constexpr uint32_t kQuickGap = 25'000, kDenseGap = 3'000;
// The same, for the one reader of a line whose owner has so many times its samples. A visit moves
// the line there and back, some 300 ns, which at this gap is the least share that is listed.
inline constexpr uint32_t kFrequentGap = 10'000, kOwnerSamplesPerReaderSample = 100;
// With fewer hits, a round says nothing against contention.
inline constexpr size_t kHitsThatTell = 8;
// Rounds without alternation that clear a line, each weighed by how much of the line it covered.
inline constexpr double kRoundsThatClear = 3;
// A round counts in full only this close to a meeting, and if no user of the line was kept waiting
// for a CPU. Otherwise the fight may only have paused.
inline constexpr uint64_t kRoundNearMeeting = 5'000'000;
inline constexpr double kFarRoundWeight = 0.25;
// A round that has seen the rival, and seen it seldom, cannot have caught a pause.
inline constexpr double kRareRivalWeight = 2;
// One alternating round for so many quiet ones is a stray.
inline constexpr double kQuietRoundsPerStray = 8;
// Of the recording, on a confirmed line while it alternates. Dense sharing stalls later code too,
// so less of it need show.
inline constexpr double kConfirmedPercent = 1.5, kDenselyConfirmedPercent = 0.3;
// Confirmed lines, picked at random, that speak for the others of their instruction.
inline constexpr size_t kLinesThatSpeakForMore = 2;

// False or true

// From so many meetings, they tell the rivals from a thread that only set the line up.
inline constexpr uint64_t kEnoughMeetings = 16;
// Of the busiest offset's weight, for an offset to have a part in the fight.
inline constexpr double kContendedShare = 1.0 / 30;
// The lesser kind of sharing makes a line "mixed" from this share.
inline constexpr double kMixedShare = 0.1;
// A thread that spends less of its writes on some bytes only initialised them.
inline constexpr double kWriterShare = 0.02;
// Slots that change hands have many writers, but under one meeting in so many is on the same bytes.
inline constexpr uint64_t kMeetingsToRuleOut = 100;
// Reads of truly shared bytes, for each read of a falsely shared one, from which each visit would
// fetch the line anyway.
inline constexpr double kMovesAnywayRatio = 0.5;
// Of a line's meetings. The furthest distance that so many cover sets the price.
inline constexpr double kTravelShare = 0.1;

// What to change

// A finding's worst lines that say what to part, and that show how work is divided. More only
// repeat.
inline constexpr size_t kLinesConsulted = 8, kLinesCounted = 256;
// Code with less than one in this many of an offset's accesses only sets it up or reports it.
inline constexpr uint64_t kRareSite = 50;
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
// What another recording would have needed, in proportion, to show a finding: twice the least.
inline constexpr double kSignsToShow = 2 * kLeastEvents, kSamplesToBeWatched = 20,
                        kSamplesToShowLoop = 64;
// Of the samples. A recording this large, and watched alike, sees what the other does.
inline constexpr double kAsLargeShare = 0.9;

}  // namespace amdmem::analysis::threshold
