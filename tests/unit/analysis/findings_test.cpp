#include "amdmem/analysis/gate.h"
#include "support/catch.h"

namespace amdmem::analysis {
namespace {

using Gated = GateResult::Outcome;

Finding sharing_in(const std::string& type, Estimate estimate) {
  return {.problem = Contention{.verdict = Verdict::kFalseSharing, .lines = {0}},
          .data = {.type = type,
                   .fields = {"hits"},
                   .identity = {{ObjectKey::Kind::kType, type}},
                   .members = {type + "::hits"}},
          .code = {.functions = {"count"}},
          .share = {estimate.high},
          .estimate = estimate};
}

FindingReport report_with(std::vector<Finding> findings) {
  return {.time_samples = 10'000, .lines = {{}}, .findings = std::move(findings)};
}

TEST_CASE("a gate fails above its limit, passes below it, and cannot decide in between") {
  const FindingReport report = report_with({sharing_in("Stats", {8, 4, 16})});
  const auto [limit, outcome] = GENERATE(table<double, Gated>(
      {{4, Gated::kFails}, {5, Gated::kStraddles}, {16, Gated::kStraddles}, {17, Gated::kPasses}}));
  CHECK(apply_gate({"false-sharing", limit}, report).outcome == outcome);
  CHECK(apply_gate({"strided", limit}, report).outcome == Gated::kPasses);
  CHECK(apply_gate({"contention"}, report).outcome == Gated::kFails);
}

TEST_CASE("a measured range overrules the estimate") {
  FindingReport report = report_with({sharing_in("Stats", {50, 20, 90})});
  report.findings[0].measured = {1, 2};
  CHECK(apply_gate({"any", 5}, report).outcome == Gated::kPasses);
}

TEST_CASE("a gate does not pass what was left out or could not be seen") {
  FindingReport report = report_with({});
  report.unlisted = {30, 10, 60};
  CHECK(apply_gate({"false-sharing"}, report).outcome == Gated::kUnlisted);
  CHECK(apply_gate({"false-sharing", 70}, report).outcome == Gated::kPasses);
  report.unseen_saving = 80;
  CHECK(apply_gate({"false-sharing", 70}, report).outcome == Gated::kTooCoarse);
}

TEST_CASE("one CPU hides contention, but not a slow loop") {
  FindingReport report = report_with({});
  report.undecided = {Note::Kind::kNeverAtOnce};
  CHECK(apply_gate({"any"}, report).outcome == Gated::kCannotShow);
  CHECK(apply_gate({"strided"}, report).outcome == Gated::kPasses);
}

TEST_CASE("a diff's gate fails on a finding that grows past the limit") {
  const FindingReport small = report_with({sharing_in("Stats", {1, 0.3, 2})});
  const FindingReport large = report_with({sharing_in("Stats", {60, 20, 100})});
  const auto gate = [](const FindingReport& before, const FindingReport& after) {
    return apply_gate({"false-sharing", 5}, compare_findings(before, after)).outcome;
  };
  CHECK(gate(small, large) == Gated::kFails);
  CHECK(gate(large, small) == Gated::kPasses);
  CHECK(gate(large, large) == Gated::kPasses);
}

TEST_CASE("a finding is not new because its type gained a wrapper") {
  const Finding plain = sharing_in("Stats", {});
  Finding wrapped = sharing_in("Guarded<Stats>", {}), other = sharing_in("Queue", {});
  wrapped.data.fields = other.data.fields = {"value"};
  CHECK(same_cause(plain, wrapped));
  CHECK_FALSE(same_cause(plain, other));
}

TEST_CASE("findings of every kind rank by what their fix would save") {
  FindingReport report =
      report_with({sharing_in("Stats", {2, 1, 55}),
                   {.problem = Strided{}, .share = {9}, .estimate = {{8, 6, 9}}}});
  rank(report);
  CHECK(report.findings[0].kind() == "strided");
}

}  // namespace
}  // namespace amdmem::analysis
