#include <fmt/core.h>

#include <set>

#include "amdmem/base/text.h"
#include "amdmem/pmu/capabilities.h"
#include "analysis/advice/advice.h"
#include "analysis/sharing/judge/selection.h"
#include "analysis/sharing/naming/describe_line.h"
#include "analysis/sharing/naming/labels.h"
#include "analysis/sharing/ranking.h"
#include "analysis/sharing/scan/matrices.h"

namespace amdmem::analysis {
namespace {

// Below this many samples, seeing no contention means little.
constexpr uint64_t kFewSamples = 200;

SharingReport start_report(const LineScan& scan, const Survey& survey) {
  Session& session = scan.session();
  SharingReport report{.source = std::string(source_name(session.source())),
                       .line_size = scan.line_size()};
  report.samples = survey.samples;
  report.lost = session.recording().totals().lost;
  report.totals = survey.totals;
  const bool is_software = session.source() == SourceKind::kSoftware;
  const bool is_blind = !pmu::parse_cpu_id(session.recording().features().cpuid).reports_hitm() &&
                        survey.totals.hitm() == 0;
  report.sees_hitm = !is_software && !is_blind;
  report.sees_latency = survey.totals.timed_loads > 0;

  const auto note = [&](bool applies, const std::string& text) {
    if (applies) report.notes.push_back(text);
  };
  note(is_software,
       "The software source cannot see HITMs or latency, so verdicts rest on addresses and times.");
  note(is_blind && !is_software,
       "Zen 3 never reports HITMs, so verdicts rest on addresses and times.");
  note(survey.samples < kFewSamples,
       fmt::format(
           "{} too few to rule out contention: record for longer, or raise the rate with -F.",
           survey.samples == 1 ? "1 sample is" : counted(survey.samples, "sample") + " are"));
  note(survey.hidden_ticks * 5 > survey.ticks,
       fmt::format(
           "In {} of {} ticks the address could not be known, so some sharing may be missed.",
           survey.hidden_ticks, survey.ticks));
  note(survey.lowest_cpu == survey.highest_cpu && survey.lowest_cpu != perfdata::kNone,
       "All samples are from one CPU, where threads cannot contend: was the program pinned, "
       "single-threaded, or short of idle CPUs?");
  note(survey.totals.stores == 0 && survey.totals.loads > 0,
       "No store was sampled, so most writers cannot be seen: record loads and stores.");
  return report;
}

bool is_nameless_heap(const CacheLine& line) {
  return (line.region == "the heap" || line.region == "anonymous memory") && line.object.empty() &&
         std::all_of(line.offsets.begin(), line.offsets.end(),
                     [](const LineOffset& offset) { return offset.field.empty(); });
}

void identify(Finding& finding, const std::vector<CacheLine>& lines) {
  std::set<std::string> objects, fields, functions;
  for (const uint32_t index : finding.lines) {
    const CacheLine& line = lines[index];
    for (const LineOffset& offset : line.offsets) {
      if (!offset.contended) continue;
      const DataObject& object = line.objects[offset.object];
      if (object.kind == DataObject::Kind::kVariable) {
        objects.insert(object.name);
      } else if (!object.type.name.empty()) {
        objects.insert(without_indices(object.type.name));
      } else if (!object.allocated_in.empty()) {
        objects.insert("allocated in " + object.allocated_in);
      }
      for (const symbols::Field& field : offset.fields) {
        if (!field.owner.empty()) fields.insert(field.owner + "::" + without_indices(field.name));
      }
      for (const CodeSite& site : offset.code)
        functions.insert(site.instruction->function.empty() ? site.instruction->dso
                                                            : site.instruction->function);
    }
  }
  finding.identity = join({objects.begin(), objects.end()}, ", ");
  finding.fields.assign(fields.begin(), fields.end());
  finding.functions.assign(functions.begin(), functions.end());
}

// One finding for each verdict, and each kind of cost, among the lines of one cause.
void add_cause(const std::vector<const LineEvidence*>& cause, const Survey& survey,
               std::span<DescribedLine> described, SharingReport& report) {
  SharingSplit whole;
  for (const DescribedLine& line : described) whole += line.split;
  std::map<std::pair<Verdict, CostBasis>, Finding> findings;
  for (size_t index = 0; index < cause.size(); ++index) {
    CacheLine& line = described[index].line;
    const Verdict own = described[index].split.verdict();
    line.verdict = stands_alone(*cause[index]) && own != Verdict::kUnknown ? own : whole.verdict();
    const Cost cost = cost_of(*cause[index], survey);
    line.cost_percent = cost.percent;
    Finding& finding = findings
                           .try_emplace({line.verdict, cost.basis},
                                        Finding{.verdict = line.verdict, .cost_basis = cost.basis})
                           .first->second;
    finding.cost_percent += cost.percent;

    finding.lines.push_back(report.lines.size());
    report.lines.push_back(std::move(line));
  }
  for (auto& entry : findings) report.findings.push_back(std::move(entry.second));
}

void complete(Finding& finding, const SharingReport& report) {
  const CacheLine& worst = report.lines[finding.lines.front()];
  finding.object = worst.object;
  finding.type = worst.type;
  finding.allocated_at = worst.allocated_at;
  finding.travel = worst.travel;
  explain(finding, report.lines, report.line_size);
  identify(finding, report.lines);
}

// Different code on different elements of one array still wants one fix.
bool says_the_same(const Finding& a, const Finding& b) {
  return !a.identity.empty() && a.identity == b.identity && a.verdict == b.verdict &&
         a.cost_basis == b.cost_basis && a.allocated_at == b.allocated_at && a.summary == b.summary;
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  constexpr std::string_view kNames[] = {"unknown", "false-sharing", "true-sharing", "mixed"};
  return kNames[static_cast<size_t>(verdict)];
}

std::string_view cost_basis_text(CostBasis basis) {
  constexpr std::string_view kTexts[] = {"CPU time", "load latency", "samples"};
  return kTexts[static_cast<size_t>(basis)];
}

SharingReport find_sharing(Session& session, const SharingOptions& options) {
  const LineScan scan(session, options);
  const Topology topology(session.recording().features());
  const Survey survey = survey_lines(scan);
  const std::vector<LineEvidence> evidence = gather_evidence(scan, topology, survey.candidates);
  const Selection selection =
      select_lines(evidence, survey, session.symbolizer(), options.show_all);

  SharingReport report = start_report(scan, survey);
  if (selection.read_only_lines > 0) {
    report.notes.push_back(
        fmt::format("Left out as read-only: {} with HITMs but no sampled store. "
                    "--perf-style lists them.",
                    counted(selection.read_only_lines, "line")));
  }
  std::vector<const LineEvidence*> listed;
  for (const auto& cause : selection.causes)
    listed.insert(listed.end(), cause.begin(), cause.end());
  std::vector<DescribedLine> described = describe_lines(scan, topology, listed, options);
  for (const auto& cause : selection.causes)
    add_cause(cause, survey, std::span(described).subspan(report.lines.size(), cause.size()),
              report);
  if (!session.heap().has_log() &&
      std::any_of(report.lines.begin(), report.lines.end(), is_nameless_heap)) {
    report.notes.emplace_back(
        "Some lines are in memory that the code alone does not name: record with --heap, "
        "and with -g if the program is not optimised.");
  }
  if (options.matrices) report.matrices = gather_matrices(scan, topology, ids_of(listed));

  rank(report, options.rank_by);
  parallel_for(report.findings.size(), session.jobs(),
               [&](size_t index, unsigned) { complete(report.findings[index], report); });
  join_findings(report.findings, says_the_same);
  rank(report, options.rank_by);
  return report;
}

}  // namespace amdmem::analysis
