#include "analysis/contention/judge/limits.h"
#include "analysis/contention/judge/shares.h"
#include "support/catch.h"

namespace amdmem::analysis {
namespace {

TEST_CASE("a tick counts for one finding only") {
  constexpr uint32_t kNo = perfdata::kNone;
  const Evidence evidence{std::vector<LineEvidence>(3),
                          {{{0, 1, kNo, kNo}, 30}, {{1, 0, kNo, kNo}, 10}, {{2, 1, kNo, kNo}, 5}}};
  const auto shares = shares_of({{CostBasis::kCpuTime, {{&evidence.lines[0]}}},
                                 {CostBasis::kCpuTime, {{&evidence.lines[1]}}}},
                                evidence, {.ticks = 100});
  CHECK(shares == std::vector<std::vector<double>>{{30}, {15}});
}

TEST_CASE("a recording decides only if it could have seen threads contend") {
  Survey survey{.samples = 1000,
                .ticks = 1000,
                .tick_weights = 1000,
                .busiest_thread_samples = 500,
                .samples_at_once = 400};
  CHECK_FALSE(why_undecided(survey, 8));
  Note::Kind reason = Note::Kind::kNeverAtOnce;
  SECTION("threads in turn") { survey.samples_at_once = 3; }
  SECTION("few samples") {
    survey.ticks = survey.tick_weights = 100;
    reason = Note::Kind::kFewSamples;
  }
  SECTION("few samples that each stand for ten ticks") {
    survey.tick_weights = 10 * survey.ticks;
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
