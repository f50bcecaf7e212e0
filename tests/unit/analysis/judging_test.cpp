#include "analysis/contention/judge/cost.h"
#include "analysis/contention/judge/limits.h"
#include "analysis/contention/judge/rounds.h"
#include "analysis/contention/judge/verdict.h"
#include "support/catch.h"

namespace amdmem::analysis {
namespace {

constexpr uint32_t kTrapTime = 5000;

// A letter for each hit: its thread, in capitals for a write. A digit sets that thread's word.
LineRound round_of(std::string_view hits, uint32_t gap = kTrapTime / 2) {
  LineRound round{.words = 0xff, .saw_everything = true, .trap_time = kTrapTime};
  std::array<uint8_t, 4> words{0, 1, 2, 3};
  for (size_t at = 0; at < hits.size(); ++at) {
    if (std::isdigit(hits[at]) != 0) continue;
    const auto thread = static_cast<uint16_t>(std::tolower(hits[at]) - 'a');
    if (at + 1 < hits.size() && std::isdigit(hits[at + 1]) != 0) words[thread] = hits[at + 1] - '0';
    round.hits.push_back({static_cast<uint32_t>(round.hits.size()) * gap, thread, thread,
                          static_cast<uint8_t>(words[thread] * 8), 8, std::isupper(hits[at]) != 0});
  }
  return round;
}

// Two threads that each write their own word, and whose samples meet.
LineEvidence busy_line(uint64_t samples) {
  LineEvidence line;
  for (const uint8_t thread : {0, 1}) {
    line.rows.push_back({.offset = uint8_t(thread * 8), .width = 8, .writes = true, .tid = thread});
    AccessRow& row = line.rows.back();
    row.counts.stores = row.meetings = row.turns = samples / 2;
  }
  line.counts.stores = line.meetings = line.returns = samples;
  line.contended_shares = line.sampled_shares = samples * kSharesPerSample;
  return line;
}

Selection select_from(LineEvidence& line, const std::vector<LineRound>& rounds) {
  line.rounds = rounds;
  line.rounds_near_meetings = {0};
  Selection selection;
  select_lines({&line}, {.samples = 1000, .ticks = 1000}, false, selection);
  return selection;
}

TEST_CASE("a round alternates only if threads keep taking the line from each other") {
  using enum RoundOutcome;
  const auto [hits, gap, outcome] = GENERATE(table<const char*, uint32_t, RoundOutcome>({
      {"ABABABABAB", 2500, kAlternatesDensely},
      {"AbAbAbAbAbAb", 10'000, kAlternates},
      {"ABABABABAB", 200'000, kAlternates},  // one of an array's many lines
      {"AB0ABABABAB", 200'000, kHandOver},
      {"AAAAAAABBBBBBB", 2500, kQuiet},
      {"aaaBaBaBaaaa", 2500, kRareRival},  // a barrier
      {"ababababab", 2500, kQuiet},
      {"ABA", 2500, kTooFewHits},
  }));
  CAPTURE(hits, gap);
  CHECK(judge_round(round_of(hits, gap)) == outcome);
}

TEST_CASE("threads on one CPU do not alternate") {
  LineRound round = round_of("ABABABABAB");
  for (LineHit& hit : round.hits) hit.cpu = 0;
  CHECK(judge_round(round) == RoundOutcome::kQuiet);
}

TEST_CASE("rounds confirm a line, clear it, or leave it suspected") {
  LineEvidence line = busy_line(800);
  const LineRound quiet = round_of("AAAAAAAAAA"), busy = round_of("ABABABABAB");
  CHECK(select_from(line, {busy, quiet}).causes.at(0).lines.at(0).is_confirmed);
  CHECK_FALSE(select_from(line, {quiet, quiet}).causes.at(0).lines.at(0).is_confirmed);

  const Selection cleared = select_from(line, {quiet, quiet, quiet});
  CHECK((cleared.causes.empty() && cleared.cleared_lines == 1));

  LineRound blind = quiet;
  SECTION("a round that missed a thread") { blind.saw_everything = false; }
  SECTION("a round on a busy machine") { blind.was_starved = true; }
  SECTION("a round on other words") { blind.words = 0xf0; }
  SECTION("a round long after the meetings") { blind.number = 7; }
  CHECK(select_from(line, {blind, blind, blind}).causes.size() == 1);
}

TEST_CASE("a seldom reader confirms a line only if it has samples there") {
  const auto [gap, reader_samples, confirms] = GENERATE(
      table<uint32_t, uint64_t, bool>({{10'000, 1, false}, {10'000, 100, true}, {4'000, 1, true}}));
  LineEvidence line = busy_line(2000);
  line.rows[1].counts.stores = reader_samples;
  line.rounds = {round_of("AAbAAbAAbAAbAAbAAbAAb", gap)};
  CHECK(tally_rounds(line, {}).confirms() == confirms);
}

TEST_CASE("a confirmed line is listed only if it has a share of the time") {
  for (const uint64_t ticks : {2, 50}) {
    LineEvidence line = busy_line(0);
    line.sampled_shares = ticks * kSharesPerSample;
    CHECK(select_from(line, {round_of("AbAbAbAbAbAb")}).causes.size() == (ticks == 50 ? 1 : 0));
  }
}

TEST_CASE("owners that move between threads still share falsely") {
  LineEvidence line;
  line.rounds = {round_of("A0B1ABABABAB"), round_of("A1B0ABABABAB")};
  const Moments moments = moments_of(line);
  CHECK(moments.same_bytes == 0);
  CHECK(moments.clashes == std::vector<std::pair<uint32_t, uint32_t>>{{0, 8}});

  SharingSplit split = split_sharing(
      line, {{0, 8, 0, true, 5}, {0, 8, 1, true, 5}, {8, 16, 0, true, 5}, {8, 16, 1, true, 5}});
  CHECK(split.verdict() == Verdict::kTrueSharing);
  split.other_byte_hits = moments.other_bytes;
  CHECK(split.verdict() == Verdict::kFalseSharing);
}

TEST_CASE("the bytes decide the verdict") {
  const auto split = [](const std::vector<ByteUse>& uses) { return split_sharing({}, uses); };
  const ByteUse writer{0, 8, 1, true, 100};
  CHECK(split({writer, {8, 16, 2, true, 100}}).verdict() == Verdict::kFalseSharing);
  CHECK(split({writer, {4, 8, 2, false, 100}}).verdict() == Verdict::kTrueSharing);
  CHECK(split({{0, 8, 1, false, 100}, {8, 16, 2, false, 100}}).verdict() == Verdict::kUnknown);

  const SharingSplit one_visit = split({writer, {0, 8, 2, false, 50}, {8, 16, 2, false, 50}});
  CHECK((one_visit.verdict() == Verdict::kMixed && one_visit.moves_anyway()));
  const SharingSplit two_readers = split({writer, {0, 8, 2, false, 50}, {8, 16, 3, false, 50}});
  CHECK((two_readers.verdict() == Verdict::kMixed && !two_readers.moves_anyway()));
}

TEST_CASE("a tick counts for one finding only") {
  constexpr uint32_t kNo = perfdata::kNone;
  const Evidence evidence{std::vector<LineEvidence>(3),
                          {{{0, 1, kNo, kNo}, 30}, {{1, 0, kNo, kNo}, 10}, {{2, 1, kNo, kNo}, 5}}};
  const std::vector<CauseCost> costs = costs_of(
      {Cause{{{&evidence.lines[0]}}}, Cause{{{&evidence.lines[1]}}}}, evidence, {.ticks = 100});
  CHECK(costs.at(0).percents == std::vector{30.0});
  CHECK(costs.at(1).percents == std::vector{15.0});
}

TEST_CASE("a recording decides only if it could have seen threads contend") {
  Survey survey{
      .samples = 1000, .ticks = 1000, .busiest_thread_samples = 500, .samples_at_once = 400};
  CHECK_FALSE(why_undecided(survey, 8));
  Note::Kind reason = Note::Kind::kNeverAtOnce;
  SECTION("threads in turn") { survey.samples_at_once = 3; }
  SECTION("few samples") {
    survey.ticks = 100;
    reason = Note::Kind::kFewSamples;
  }
  SECTION("unreadable code") {
    survey.unreadable_ticks = 700;
    reason = Note::Kind::kUnreadableCode;
  }
  CHECK(why_undecided(survey, 8).value().kind == reason);
}

}  // namespace
}  // namespace amdmem::analysis
