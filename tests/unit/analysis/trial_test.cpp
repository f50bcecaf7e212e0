#include "amdmem/analysis/trial.h"

#include <cmath>
#include <random>

#include "amdmem/analysis/program_output.h"
#include "amdmem/base/error.h"
#include "support/catch.h"

namespace amdmem::analysis {
namespace {

// A minute's pairs of a one-second program.
constexpr size_t kPairsInBudget = 30;
constexpr int kSimulatedTrials = 1000;

// Each run is off by `deviation`, and a share of them are also half as slow again.
Comparison simulate(double speedup, double deviation, double stalled_share, size_t most_pairs,
                    std::mt19937& random) {
  const auto timing = [&](double seconds) {
    seconds *= std::lognormal_distribution(0.0, deviation)(random) *
               (std::bernoulli_distribution(stalled_share)(random) ? 1.5 : 1);
    return Timing{seconds, seconds, seconds};
  };
  std::vector<TimedPair> pairs;
  Comparison result;
  while (!result.is_settled && pairs.size() < most_pairs) {
    pairs.push_back({timing(1), timing(1 / speedup)});
    result = compare_pairs(pairs, Measure::kWallTime);
  }
  return result;
}

TEST_CASE("a change that does nothing is seldom called faster or slower, wherever the pairs stop") {
  const auto [deviation, stalled_share] =
      GENERATE(table<double, double>({{0.01, 0}, {0.05, 0}, {0.2, 0}, {0.02, 0.1}}));
  std::mt19937 random(1);
  int wrong = 0, outside = 0;
  for (int trial = 0; trial < kSimulatedTrials; ++trial) {
    const Comparison result = simulate(1, deviation, stalled_share, kPairsInBudget, random);
    wrong += result.outcome == Outcome::kFaster || result.outcome == Outcome::kSlower;
    outside += result.speedup.value().low > 1 || result.speedup.value().high < 1;
  }
  CAPTURE(deviation, stalled_share);
  CHECK(wrong <= kSimulatedTrials / 50);
  CHECK(outside <= kSimulatedTrials / 20);
}

TEST_CASE("a gain of 10% is found, and lies in its interval") {
  const double deviation = GENERATE(0.01, 0.03, 0.06);
  std::mt19937 random(2);
  int found = 0, outside = 0;
  for (int trial = 0; trial < kSimulatedTrials; ++trial) {
    const Comparison result = simulate(1.1, deviation, 0, kPairsInBudget, random);
    found += result.outcome == Outcome::kFaster;
    outside += result.speedup.value().low > 1.1 || result.speedup.value().high < 1.1;
  }
  CAPTURE(deviation);
  CHECK(found >= kSimulatedTrials * 9 / 10);
  CHECK(outside <= kSimulatedTrials / 20);
}

TEST_CASE("more is better for a rate, and too few pairs give no figure") {
  std::vector<TimedPair> pairs(5, {{1, 1, 100}, {1, 1, 200}});
  CHECK(compare_pairs(pairs, Measure::kRate).outcome == Outcome::kFaster);
  CHECK(compare_pairs(pairs, Measure::kElapsed).outcome == Outcome::kSlower);
  pairs.pop_back();
  CHECK(!compare_pairs(pairs, Measure::kRate).speedup);
}

TEST_CASE("a number is picked as programs print it") {
  auto [pattern, text, value, masked] =
      GENERATE(table<std::string, std::string, double, std::string>({
          {R"((\d+) ops)", "8 threads: 12 ops\r\nall: 30 ops\r\n", 30,
           "8 threads: # ops\r\nall: # ops\r\n"},
          {"[0-9,]+ ops", "1,234,567 ops", 1234567, "# ops"},
          {R"(second=(\S+))", "items_per_second=2.5M/s", 2.5e6, "items_per_second=#M/s"},
          {"took (.*)$", "took 250 ms", 0.25, "took # ms"},
          {"t=(.*)", "t=1.5e3", 1500, "t=#"},
      }));
  CHECK(std::abs(NumberPicker(pattern).take_from(text).value() / value - 1) < 1e-9);
  CHECK(text == masked);
}

TEST_CASE("a pattern is safe on any line, and a bad one is refused") {
  std::string endless = "7" + std::string(1 << 20, 'x');
  CHECK(NumberPicker(R"((\d).*)").take_from(endless) == 7);
  CHECK_THROWS_AS(NumberPicker("("), UsageError);
}

TEST_CASE("only what the unchanged program always prints must stay") {
  SteadyOutput steady;
  steady.learn("pid 17: sum=42 in 0.8 s\ndone\n");
  steady.learn("pid 18: sum=42 in 0.8 s\ndone\n");
  CHECK(!steady.first_difference("pid 19: sum=42 in 350 ms\ndone\n"));
  CHECK(steady.first_difference("pid 19: sum=41 in 0.8 s\ndone\n").value().line == 1);
  CHECK(!steady.first_difference("pid 19: sum=42 in 0.8 s\n").value().seen);
  CHECK(steady.first_difference("pid 19: sum=42 in 0.8 s\ndone\noops\n").value().seen == "oops");
  steady.learn("");
  CHECK((steady.is_shapeless() && !steady.first_difference("anything")));
}

}  // namespace
}  // namespace amdmem::analysis
