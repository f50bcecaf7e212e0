#include "analysis/contention/judge/moves.h"

#include "analysis/contention/judge/rounds.h"
#include "analysis/contention/judge/selection.h"
#include "support/catch.h"

namespace amdmem::analysis {
namespace {

constexpr uint32_t kTrapTime = 5000;
using RoundOutcome = RoundReading::Outcome;

// A letter for each hit: its thread, in capitals for a write. Each thread has its own word.
LineRound round_of(std::string_view hits) {
  LineRound round{.words = 0xff, .saw_everything = true, .trap_time = kTrapTime};
  for (const char letter : hits) {
    const auto thread = static_cast<uint16_t>(std::tolower(letter) - 'a');
    round.hits.push_back({static_cast<uint32_t>(round.hits.size()) * kTrapTime / 2, thread, thread,
                          static_cast<uint8_t>(thread * 8), 8, std::isupper(letter) != 0});
  }
  return round;
}

// Thread 0 updates its word in a tight loop, and thread 1 stores to the next every `gap`.
LineRound round_with_rival_every(uint32_t gap) {
  LineRound round{.words = 0xff, .saw_everything = true, .trap_time = kTrapTime};
  for (uint32_t hit = 0; hit < 24; ++hit) {
    round.hits.push_back({hit * kTrapTime, 0, 0, 0, 8, true, true});
    round.hits.push_back({1 + hit * (kTrapTime + gap), 1, 1, 8, 8, true});
  }
  std::sort(round.hits.begin(), round.hits.end(),
            [](const LineHit& a, const LineHit& b) { return a.delay < b.delay; });
  return round;
}

// Two threads that each write their own word, with so many samples, which interleave.
LineEvidence line_with(uint64_t first, uint64_t second) {
  LineEvidence line{.cpus = {0, 1}, .rounds_near_meetings = {0}};
  for (const uint8_t thread : {0, 1}) {
    const uint64_t samples = thread == 0 ? first : second;
    line.rows.push_back({.offset = uint8_t(thread * 8), .width = 8, .writes = true, .tid = thread});
    line.rows.back().counts.stores = samples;
    if (samples > 0) line.users.push_back({thread, {samples, samples}, {samples, samples}});
  }
  line.visits_taken = line.counts.stores = first + second;
  line.meetings = line.returns = 2 * std::min(first, second);
  line.within_window = line.within_horizon = {first + second, line.meetings};
  line.sampled_shares = line.counts.stores * kSharesPerSample;
  return line;
}

Survey timer_survey() {
  return {.samples = 4000,
          .ticks = 4000,
          .tick_weights = 4000,
          .time_samples_by_thread = {{0, 2000}, {1, 2000}}};
}

Estimate cost_of(const LineEvidence& line, const Survey& survey = timer_survey()) {
  return estimate_moves({&line}, survey).total();
}

TEST_CASE("a round alternates only if threads keep taking the line from each other") {
  const auto [hits, outcome] = GENERATE(table<const char*, RoundOutcome>({
      {"ABABABABAB", RoundOutcome::kAlternates},
      {"AbAbAbAbAbAb", RoundOutcome::kAlternates},
      {"AAAAAAABBBBBBB", RoundOutcome::kQuiet},
      {"aaaBaBaBaaaa", RoundOutcome::kQuiet},  // a barrier
      {"ababababab", RoundOutcome::kSaysNothing},
      {"ABA", RoundOutcome::kSaysNothing},
  }));
  CAPTURE(hits);
  CHECK(read_round(round_of(hits)).outcome == outcome);
}

TEST_CASE("threads on one CPU do not alternate") {
  LineRound round = round_of("ABABABABAB");
  for (LineHit& hit : round.hits) hit.cpu = 0;
  CHECK(read_round(round).outcome == RoundOutcome::kQuiet);
}

TEST_CASE("a thread's pace leaves out its traps, though the calibration ran slow") {
  LineRound round = round_with_rival_every(20'000);
  round.trap_time = 2 * kTrapTime;
  CHECK(std::lround(1 / read_round(round).threads.at(1).pace.percent) == 20'000);
}

TEST_CASE("a line costs no more than its slower user explains") {
  const Estimate both_busy = cost_of(line_with(2000, 2000));
  CHECK((both_busy.low >= 10 && both_busy.high >= 90));
  const Estimate one_seldom = cost_of(line_with(2000, 40));
  CHECK((one_seldom.low > 0 && one_seldom.high < 5));
}

TEST_CASE("a rival that is never sampled costs its rate times the price of a move") {
  const auto [gap, least, most] =
      GENERATE(table<uint32_t, double, double>({{0, 20, 100}, {4000, 0.5, 10}, {30'000, 0.05, 1}}));
  LineEvidence line = line_with(2000, 0);
  CHECK(cost_of(line).high == 0);
  line.rounds.assign(3, round_with_rival_every(gap));
  const Estimate cost = cost_of(line);
  CAPTURE(gap, cost.percent, cost.high);
  CHECK((cost.percent >= least && cost.high <= most));
}

TEST_CASE("a plain store may cost the time that is spent at other stores") {
  LineEvidence line = line_with(20, 20);
  line.rounds.assign(3, round_of("ABABABABAB"));
  CHECK(cost_of(line).high < 5);
  Survey survey = timer_survey();
  survey.store_samples = 3000;
  CHECK((cost_of(line, survey).high >= 60 && cost_of(line, survey).low < 1));
  line.rounds.assign(3, round_with_rival_every(30'000));
  CHECK(cost_of(line, survey).high < 5);
}

TEST_CASE("threads that take the line in phases cost nothing, unless they also overlap") {
  LineEvidence line = line_with(2000, 2000);
  line.within_window.changes = line.within_horizon.changes = 100;
  line.returns = 0;
  CHECK(cost_of(line).high == 0);
  line.returns = 400;
  CHECK((cost_of(line).low > 1 && cost_of(line).high < 40));
}

TEST_CASE("quiet rounds lower an estimate only if they could have seen the fight") {
  LineEvidence line = line_with(2000, 2000);
  LineRound quiet = round_of("AAAAAAAAAA");
  line.rounds.assign(8, quiet);
  CHECK((cost_of(line).percent == 0 && cost_of(line).high < 15));
  line.rounds.push_back(round_of("ABABABABAB"));
  CHECK(cost_of(line).low == 0);

  SECTION("a round that missed a thread") { quiet.saw_everything = false; }
  SECTION("a round on a busy machine") { quiet.was_starved = true; }
  SECTION("a round on other words") { quiet.words = 0xf0; }
  SECTION("a round long after the samples met") { quiet.number = 7; }
  SECTION("a round that saw the loads before the stores") { quiet = round_of("abababababab"); }
  SECTION("HITMs") { line.counts.local_hitm = 2000; }
  line.rounds.assign(8, quiet);
  CHECK(cost_of(line).low >= 10);
}

TEST_CASE("quiet rounds on a cold line say nothing of a hot one") {
  const LineEvidence hot = line_with(1900, 1900);
  LineEvidence cold = line_with(20, 20);
  cold.rounds.assign(12, round_of("AAAAAAAAAA"));
  const CauseMoves moves = estimate_moves({&hot, &cold}, timer_survey());
  CHECK((moves.lines.at(0).cost.low >= 10 && moves.lines.at(1).cost.percent == 0));
}

TEST_CASE("a hardware source prices a line by the latency of its HITMs") {
  LineEvidence line = line_with(200, 200);
  line.counts.local_hitm = line.contended_timed_loads = line.contended_samples = 100;
  line.transfer_latency = 30'000;
  const CauseMoves moves =
      estimate_moves({&line}, {.samples = 4000, .totals = {.local_hitm = 100, .latency = 100'000}});
  CHECK((moves.basis == CostBasis::kLoadLatency && std::lround(moves.total().high) == 30));
}

TEST_CASE("a rival whose pace is lost in its traps' time is listed, since it may cost much") {
  const Survey survey = timer_survey();
  for (const uint32_t gap : {1900, 40'000}) {
    LineEvidence line = line_with(2000, 0);
    line.travel = Travel::kWithinL3;
    line.rounds.assign(3, round_with_rival_every(gap));
    for (LineRound& round : line.rounds) {
      round.trap_time *= 2;
      for (LineHit& hit : round.hits) hit.delay *= 2;
    }
    Selection selection;
    select_causes({{&line}}, survey, false, selection);
    CHECK(cost_of(line).percent < 1);
    CHECK(selection.causes.size() == (gap == 1900 ? 1 : 0));
  }
}

TEST_CASE("fights that are each too slight to list are summed") {
  const std::vector<LineEvidence> lines(500, line_with(4, 4));
  std::vector<EvidenceList> causes;
  for (const LineEvidence& line : lines) causes.push_back({&line});
  Selection selection;
  select_causes(causes, timer_survey(), false, selection);
  CHECK((selection.causes.empty() && selection.unlisted.low >= 10));
}

TEST_CASE("rounds on seldom used lines add up, unless the threads hand over the same bytes") {
  constexpr uint64_t kInstruction = 0x1000;
  LineEvidence line = line_with(1, 0);
  line.rounds = {round_of("ABAB")};
  line.rounds[0].picked_by = kInstruction;
  Survey survey = timer_survey();
  survey.picked[kInstruction] = {.rounds = 10, .samples = 2000, .waiting = 2000};
  const EvidenceList lines(10, &line);
  const Estimate cost = estimate_seldom_used(lines, survey);
  CHECK((cost.low > 1 && cost.percent > 20 && cost.percent < 50));
  for (LineHit& hit : line.rounds[0].hits) hit.offset = 0;
  CHECK(estimate_seldom_used(lines, survey).high == 0);
}

}  // namespace
}  // namespace amdmem::analysis
