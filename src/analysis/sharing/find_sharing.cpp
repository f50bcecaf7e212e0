#include <set>

#include "amdmem/pmu/capabilities.h"
#include "analysis/advice/advice.h"
#include "analysis/sharing/judge/judge_line.h"
#include "analysis/sharing/judge/selection.h"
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

  const auto note = [&](bool applies, const Note& what) {
    if (applies) report.notes.push_back(what);
  };
  note(is_software, {Note::Kind::kSoftwareSource});
  note(is_blind && !is_software, {Note::Kind::kCpuReportsNoHitm});
  note(survey.samples < kFewSamples, {Note::Kind::kFewSamples, survey.samples});
  note(survey.hidden_ticks * 5 > survey.ticks,
       {Note::Kind::kHiddenTicks, survey.hidden_ticks, survey.ticks});
  note(survey.lowest_cpu == survey.highest_cpu && survey.lowest_cpu != perfdata::kNone,
       {Note::Kind::kOneCpu});
  note(survey.totals.stores == 0 && survey.totals.loads > 0, {Note::Kind::kNoStores});
  return report;
}

bool is_nameless_heap(const CacheLine& line) {
  return (line.region.kind == Region::Kind::kHeap ||
          line.region.kind == Region::Kind::kAnonymous) &&
         line.object.empty() &&
         std::all_of(line.offsets.begin(), line.offsets.end(),
                     [](const LineOffset& offset) { return offset.field.empty(); });
}

void identify(Finding& finding, const std::vector<CacheLine>& lines) {
  std::set<ObjectKey> objects;
  std::set<std::string> fields, functions;
  for (const uint32_t index : finding.lines) {
    const CacheLine& line = lines[index];
    for (const LineOffset& offset : line.offsets) {
      if (!offset.contended) continue;
      const DataObject& object = line.objects[offset.object];
      if (object.kind == DataObject::Kind::kVariable) {
        objects.insert({ObjectKey::Kind::kVariable, object.name});
      } else if (!object.type.name.empty()) {
        objects.insert({ObjectKey::Kind::kType, without_indices(object.type.name)});
      } else if (!object.allocated_in.empty()) {
        objects.insert({ObjectKey::Kind::kAllocatingFunction, object.allocated_in});
      }
      for (const symbols::Field& field : offset.fields) {
        if (!field.owner.empty()) fields.insert(field.owner + "::" + without_indices(field.name));
      }
      for (const CodeSite& site : offset.code)
        functions.insert(site.instruction->function.empty() ? site.instruction->dso
                                                            : site.instruction->function);
    }
  }
  finding.identity.assign(objects.begin(), objects.end());
  finding.fields.assign(fields.begin(), fields.end());
  finding.functions.assign(functions.begin(), functions.end());
}

// One finding for each verdict, and each kind of cost, among the lines of one cause.
void add_cause(const std::vector<const LineEvidence*>& cause, const Survey& survey,
               std::span<DescribedLine> described, std::span<const SharingSplit> splits,
               SharingReport& report) {
  SharingSplit whole;
  for (const SharingSplit& split : splits) whole += split;
  std::map<std::pair<Verdict, CostBasis>, Finding> findings;
  for (size_t index = 0; index < cause.size(); ++index) {
    CacheLine& line = described[index].line;
    const Verdict own = splits[index].verdict();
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
  std::vector<const CacheLine*> lines;
  for (const uint32_t line : finding.lines) lines.push_back(&report.lines[line]);
  finding.advice = advise(finding.verdict, lines, report.line_size);
  identify(finding, report.lines);
}

// Different code on different elements of one array still wants one fix.
bool wants_the_same_fix(const Finding& a, const Finding& b) {
  return !a.identity.empty() && a.identity == b.identity && a.verdict == b.verdict &&
         a.cost_basis == b.cost_basis && a.allocated_at == b.allocated_at &&
         same_problem(*a.advice, *b.advice);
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
    report.notes.push_back({Note::Kind::kReadOnlyLines, selection.read_only_lines});
  }
  std::vector<const LineEvidence*> listed;
  for (const auto& cause : selection.causes)
    listed.insert(listed.end(), cause.begin(), cause.end());
  std::vector<DescribedLine> described = describe_lines(scan, topology, listed, options);
  std::vector<SharingSplit> splits(listed.size());
  parallel_for(listed.size(), session.jobs(), [&](size_t index, unsigned) {
    splits[index] = judge_line(*listed[index], described[index]);
    summarize_objects(described[index].line);
  });
  for (const auto& cause : selection.causes) {
    const size_t first = report.lines.size();
    add_cause(cause, survey, std::span(described).subspan(first, cause.size()),
              std::span(splits).subspan(first, cause.size()), report);
  }
  if (!session.heap().has_log() &&
      std::any_of(report.lines.begin(), report.lines.end(), is_nameless_heap)) {
    report.notes.push_back({Note::Kind::kNamelessMemory});
  }
  if (options.matrices) report.matrices = gather_matrices(scan, topology, ids_of(listed));

  rank(report, options.rank_by);
  parallel_for(report.findings.size(), session.jobs(),
               [&](size_t index, unsigned) { complete(report.findings[index], report); });
  join_findings(report.findings, wants_the_same_fix);
  rank(report, options.rank_by);
  return report;
}

}  // namespace amdmem::analysis
