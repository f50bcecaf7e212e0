#include "amdmem/analysis/finding.h"

#include <algorithm>

namespace amdmem::analysis {
namespace {

template <class... Loops>
std::vector<std::string> kinds_of(const std::variant<Contention, Loops...>*) {
  return {std::string(Loops::kKind)...};
}

template <class Item>
bool share_any(const std::vector<Item>& a, const std::vector<Item>& b) {
  return std::find_first_of(a.begin(), a.end(), b.begin(), b.end()) != a.end();
}

bool has_false_sharing(const Finding& finding) {
  const Contention* contention = finding.contention();
  return contention != nullptr &&
         (contention->verdict == Verdict::kFalseSharing || contention->verdict == Verdict::kMixed);
}

bool is_variable(const FindingData& data) {
  return std::any_of(data.identity.begin(), data.identity.end(),
                     [](const ObjectKey& key) { return key.kind == ObjectKey::Kind::kVariable; });
}

// "Padded<Stats>" wraps "Stats".
bool wraps(const std::string& outer, const std::string& inner) {
  return !inner.empty() && (outer.find('<' + inner + '>') != std::string::npos ||
                            outer.find('<' + inner + ',') != std::string::npos);
}

}  // namespace

std::string_view cost_basis_text(CostBasis basis) {
  constexpr std::string_view kTexts[] = {"CPU time", "load latency", "samples"};
  return kTexts[static_cast<size_t>(basis)];
}

std::string_view verdict_name(Verdict verdict) {
  constexpr std::string_view kNames[] = {"unknown", "false-sharing", "true-sharing", "mixed"};
  return kNames[static_cast<size_t>(verdict)];
}

std::vector<std::string> loop_kind_names() { return kinds_of(static_cast<Problem*>(nullptr)); }

Estimate& Estimate::operator+=(const Estimate& other) {
  percent = std::min(percent + other.percent, 100.0);
  low = std::min(low + other.low, 100.0);
  high = std::min(high + other.high, 100.0);
  return *this;
}

std::string_view Finding::kind() const {
  return std::visit(
      []<class Kind>(const Kind& one) -> std::string_view {
        if constexpr (std::is_same_v<Kind, Contention>) {
          return verdict_name(one.verdict);
        } else {
          return Kind::kKind;
        }
      },
      problem);
}

Estimate Finding::saving() const {
  if (!measured) return estimate.value_or(Estimate{share.percent, 0, share.percent});
  return {measured->percent, std::max(measured->percent - measured->error_percent, 0.0),
          std::min(measured->percent + measured->error_percent, 100.0)};
}

bool same_cause(const Finding& a, const Finding& b) {
  // Padding that turns false sharing into true sharing has fixed one thing and bared another.
  if (a.problem.index() != b.problem.index() || has_false_sharing(a) != has_false_sharing(b))
    return false;
  const FindingData &one = a.data, &other = b.data;
  const bool same_code = share_any(a.code.functions, b.code.functions);
  // A loop's problem is one of its code as much as of its data.
  if (a.contention() == nullptr) {
    return same_code && (one.object == other.object || one.type == other.type ||
                         wraps(one.type, other.type) || wraps(other.type, one.type));
  }
  if (one.identity.empty() || other.identity.empty())
    return one.identity == other.identity && same_code;
  const bool same_members = share_any(one.members, other.members);
  const bool same_fields = same_members || (same_code && share_any(one.fields, other.fields));
  if (one.identity == other.identity)
    return same_fields || one.members.empty() || other.members.empty();
  // A line of separate variables gains and loses neighbours from build to build.
  if (is_variable(one) && is_variable(other))
    return same_code && share_any(one.identity, other.identity);
  return same_code && (same_fields || share_any(one.identity, other.identity) ||
                       wraps(one.type, other.type) || wraps(other.type, one.type));
}

}  // namespace amdmem::analysis
