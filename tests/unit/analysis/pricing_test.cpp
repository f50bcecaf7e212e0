#include "amdmem/analysis/pricing.h"

#include <random>

#include "amdmem/analysis/interval.h"
#include "support/catch.h"

namespace amdmem::analysis {
namespace {

FindingReport report_on(const std::vector<std::string>& functions) {
  FindingReport report;
  for (const std::string& function : functions) {
    LineOffset offset{.contended = true};
    offset.code.push_back(
        {std::make_shared<NamedInstruction>(NamedInstruction{.symbol = function})});
    report.findings.push_back(
        {Contention{.lines = {uint32_t(report.lines.size())}}, {.object = function}});
    report.lines.push_back({.offsets = {offset}});
  }
  return report;
}

RunPair pair_of(double control_cpu, double control_wall) {
  return {{5, 10, {{"idle", 2}, {"hot", 8}}, 2, 0.5},
          {control_wall, control_cpu, {{"idle", 2}, {"hot", control_cpu - 2}}, 2, 1}};
}

TEST_CASE("a finding costs what its functions take beyond a run on one CPU") {
  const std::vector pairs(kLeastPairs, pair_of(4, 4));
  FindingReport report = report_on({"idle", "hot"});
  REQUIRE((!find_fault(pairs) && has_settled(report, pairs)));
  price(report, {pairs});
  CHECK((report.findings[0].data.object == "hot" && report.findings[0].measured->percent == 60));
  CHECK(report.findings[1].measured->is_nothing());

  FindingReport neighbours = report_on({"hot", "hot"});
  price(neighbours, {pairs});
  CHECK(neighbours.findings[0].measured->percent + neighbours.findings[1].measured->percent == 60);
}

TEST_CASE("a stall in the caller counts, and a figure that other code puts in doubt is withheld") {
  for (const uint64_t changes : {2, 300}) {
    RunPair pair = pair_of(4, 4);
    pair.on_many.ticks = 1000;
    pair.on_many.changes[{"hot", "idle"}] = changes;
    FindingReport report = report_on({"idle"});
    price(report, {std::vector(kLeastPairs, pair)});
    const auto& cost = report.findings[0].measured;
    CHECK((changes == 300 ? cost.value().percent == 60
                          : !cost && report.notes.at(0).no_figure == NoFigure::kTooUncertain));
  }
}

TEST_CASE("control runs that do other work give no figure") {
  CHECK(find_fault(std::vector(kLeastPairs, pair_of(5, 5))) == NoFigure::kRunsByTheClock);
  CHECK(find_fault({pair_of(3, 3), pair_of(4, 4), pair_of(9, 9), pair_of(4, 4), pair_of(3, 3)}) ==
        NoFigure::kWorkVaries);
  RunPair alone = pair_of(4, 4);
  alone.on_one.busy_threads = 1;
  CHECK(find_fault({alone}) == NoFigure::kFewerThreads);
}

TEST_CASE("a command is not blamed for the moment that pinning takes") {
  RunPair pair = pair_of(4, 4);
  pair.on_one.busiest_cpu_share = 0.8;
  CHECK(find_fault({pair}) == NoFigure::kLeftItsCpu);
  pair.on_one.functions = {{"hot", 0.04}};
  CHECK(!find_fault({pair}));
  pair.on_many.functions = {{"hot", 0.1}};
  CHECK(find_fault({pair}) == NoFigure::kTooShort);
}

TEST_CASE("the error holds the true cost, wherever the pairs stop") {
  std::mt19937 random(1);
  for (const double deviation : {0.1, 0.3, 0.6}) {
    std::normal_distribution noise(0.0, deviation);
    int misses = 0, withheld = 0;
    for (int series = 0; series < 200; ++series) {
      FindingReport report = report_on({"hot"});
      std::vector<RunPair> pairs;
      while (!has_settled(report, pairs)) pairs.push_back(pair_of(4 + noise(random), 0.1));
      price(report, {pairs});
      const auto& cost = report.findings[0].measured;
      withheld += !cost;
      misses += cost && std::abs(cost->percent - 60) > cost->error_percent;
    }
    CHECK(misses <= 10);
    CHECK(withheld <= 20);
  }
}

TEST_CASE("JIT code has one name in every run") {
  CHECK(lasting_name("", "[JIT] tid 41") == lasting_name("void Tally.count()", "[JIT] tid 97"));
  CHECK(lasting_name("", "libc.so.6") != lasting_name("", "libm.so.6"));
}

}  // namespace
}  // namespace amdmem::analysis
