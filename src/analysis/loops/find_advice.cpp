#include "analysis/loops/find_advice.h"

#include "amdmem/base/percent.h"
#include "analysis/contention/judge/thresholds.h"
#include "analysis/contention/naming/labels.h"
#include "analysis/loops/diagnose.h"

namespace amdmem::analysis {
namespace {

uint64_t l2_bytes(const perfdata::Features& features) {
  for (const auto& cache : features.caches) {
    // The kernel writes it as "512K".
    const uint64_t kilobytes = std::strtoull(cache.size.c_str(), nullptr, 10);
    if (cache.level == 2 && kilobytes > 0) return kilobytes << 10;
  }
  return threshold::kUsualL2Bytes;
}

symbols::SourceFrame frame_of(symbols::Place code, symbols::Symbolizer& symbolizer) {
  symbols::SourceFrame frame = symbolizer.user_frame(code).value_or(symbols::SourceFrame{});
  const auto symbol =
      frame.inlined && !frame.function.empty() ? std::nullopt : symbolizer.symbol_at(code);
  if (symbol) frame.function = symbolizer.perf_name(*symbol);
  return frame;
}

template <class Kind>
void add_load_counts(Finding& total, const Diagnosis& part) {
  if (auto* loads = std::get_if<Kind>(&total.problem)) {
    loads->loads += std::get<Kind>(part.problem).loads;
    loads->of += std::get<Kind>(part.problem).of;
  }
}

struct JoinedFinding {
  Finding finding;
  uint64_t samples = 0, latency = 0;
};

// One change is one finding: of a type, an object, or for the order of loops, a function.
std::vector<JoinedFinding> join_diagnoses(std::vector<Diagnosis> diagnoses, Session& session) {
  std::stable_sort(diagnoses.begin(), diagnoses.end(), [](const Diagnosis& a, const Diagnosis& b) {
    return std::tie(a.latency, a.samples) > std::tie(b.latency, b.samples);
  });
  symbols::Symbolizer& symbolizer = session.symbolizer();
  std::vector<JoinedFinding> joined;
  std::map<std::tuple<size_t, std::string, std::string, std::vector<std::string>>, size_t> indices;
  for (const Diagnosis& one : diagnoses) {
    const symbols::Place code = one.sites.front()->site->code;
    symbols::SourceFrame frame = frame_of(code, symbolizer);
    if (frame.function.empty() && code.mapping != nullptr)
      frame.function = session.spaces().object_name(code.mapping);
    const bool is_of_object = std::holds_alternative<RemoteMemory>(one.problem) ||
                              std::holds_alternative<PageWalks>(one.problem);
    const bool is_of_loop = std::holds_alternative<Strided>(one.problem);
    const std::string& what =
        one.type.empty() || (is_of_object && !one.object.empty()) ? one.object : one.type;
    const auto [index, is_new] = indices.try_emplace(
        {one.problem.index(), what, is_of_loop || what.empty() ? frame.function : "",
         std::holds_alternative<SparseStruct>(one.problem) ? one.fields
                                                           : std::vector<std::string>{}},
        joined.size());
    if (is_new) {
      joined.push_back({{one.problem,
                         {one.object, one.type},
                         {{}, frame.source, symbolizer.language_at(code)}}});
    } else {
      add_load_counts<RemoteMemory>(joined[index->second].finding, one);
      add_load_counts<PageWalks>(joined[index->second].finding, one);
    }
    JoinedFinding& total = joined[index->second];
    for (const std::string& field : one.fields) add_distinct(total.finding.data.fields, field);
    add_distinct(total.finding.code.functions, frame.function);
    total.samples += one.samples;
    total.latency += one.latency;
  }
  return joined;
}

}  // namespace

void add_loop_findings(Session& session, FindingReport& report) {
  const bool is_timer = session.source() == SourceKind::kSoftware;
  if (is_timer && !report.was_watched) report.notes.push_back({Note::Kind::kLoadsNotFollowed});
  const Sites sites = gather_sites(session, session.watch_log());
  const std::vector<HotSite> hot = find_hot_sites(session, sites, report.time_samples);
  const MemoryFacts facts{report.line_size,
                          threshold::kCachesExceeded * l2_bytes(session.recording().features()),
                          report.sees_latency};
  for (JoinedFinding& one : join_diagnoses(diagnose(hot, sites.sites, facts), session)) {
    Finding& finding = one.finding;
    const auto* split = std::get_if<SplitAccess>(&finding.problem);
    const bool by_latency = one.latency > 0 && split == nullptr;
    finding.share.basis = is_timer     ? CostBasis::kCpuTime
                          : by_latency ? CostBasis::kLoadLatency
                                       : CostBasis::kSamples;
    finding.share.percent = by_latency ? percent_of(one.latency, sites.total_latency)
                                       : percent_of(one.samples, report.time_samples);
    const double least = split != nullptr && split->is_locked ? threshold::kSplitLockPercent
                                                              : threshold::kLocalityPercent;
    if (finding.share.percent >= least && one.samples >= threshold::kLeastSiteSamples)
      report.findings.push_back(std::move(finding));
  }
}

}  // namespace amdmem::analysis
