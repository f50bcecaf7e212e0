#include "analysis/contention/find_contention.h"

#include <cmath>
#include <set>

#include "amdmem/analysis/fix.h"
#include "amdmem/perfdata/source_defect.h"
#include "amdmem/pmu/capabilities.h"
#include "analysis/contention/judge/causes.h"
#include "analysis/contention/judge/judge_line.h"
#include "analysis/contention/judge/limits.h"
#include "analysis/contention/judge/selection.h"
#include "analysis/contention/judge/shares.h"
#include "analysis/contention/judge/thresholds.h"
#include "analysis/contention/naming/labels.h"
#include "analysis/contention/scan/matrices.h"
#include "analysis/contention/scan/watched.h"
#include "analysis/findings/ranking.h"
#include "analysis/fixes/advice.h"
#include "analysis/fixes/foreign_data.h"

namespace amdmem::analysis {
namespace {

FindingReport start_report(const LineScan& scan, const Survey& survey, const WatchLog& log) {
  Session& session = scan.session();
  FindingReport report{.source = std::string(source_name(session.source())),
                       .line_size = scan.line_size()};
  report.samples = survey.samples;
  report.lost = session.recording().totals().lost;
  report.totals = survey.totals;
  report.time_samples = survey.telling_samples();
  report.was_watched = log.is_present && !log.refusal;
  report.undecided = why_undecided(survey, session.recording().features().cpus_online);
  report.unseen_saving = unseen_saving(survey, report.was_watched);
  report.seconds = run_seconds(session, log, survey.ticks);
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
  note(survey.telling_samples() < threshold::kFewSamples,
       {Note::Kind::kFewSamples, survey.samples});
  note(double(survey.hidden_ticks) > threshold::kHiddenShareToNote * double(survey.ticks),
       {Note::Kind::kHiddenTicks, survey.hidden_ticks, survey.ticks});
  note(survey.lowest_cpu == survey.highest_cpu && survey.lowest_cpu != perfdata::kNone,
       {Note::Kind::kOneCpu});
  // The timer may land on a load or two of a program that hardly touches memory.
  const uint64_t telling_loads = is_software ? threshold::kFewSamples : 1;
  note(survey.totals.stores == 0 && survey.totals.loads >= telling_loads, {Note::Kind::kNoStores});
  note(
      report.undecided == Note{Note::Kind::kNeverAtOnce} && survey.lowest_cpu != survey.highest_cpu,
      {Note::Kind::kNeverAtOnce});
  if (log.refusal)
    note(true,
         {.kind = Note::Kind::kBreakpointsRefused, .error_number = int(log.refusal->error_number)});
  note(report.undecided == Note{Note::Kind::kNoLoadsOrStores}, {Note::Kind::kNoLoadsOrStores});
  if (const auto defect = defect_of(session.recording().events());
      defect != perfdata::SourceDefect::kNone) {
    report.undecided = Note{.kind = Note::Kind::kSourceDefect, .defect = defect};
    report.notes = {*report.undecided};
  }
  return report;
}

// These runtimes do not get their objects from malloc.
bool has_own_heap(const LineOffset& offset) {
  using enum symbols::Language;
  const NamedInstruction& code = *offset.code.front().instruction;
  return code.language == kJava || code.language == kJavaScript || code.language == kGo ||
         code.dso == "libjvm.so";
}

bool is_nameless_heap(const CacheLine& line) {
  return std::none_of(line.offsets.begin(), line.offsets.end(), has_own_heap) &&
         (line.region.kind == Region::Kind::kHeap ||
          line.region.kind == Region::Kind::kAnonymous) &&
         line.object.empty() &&
         std::all_of(line.offsets.begin(), line.offsets.end(),
                     [](const LineOffset& offset) { return offset.field.empty(); });
}

void identify(Finding& finding, const std::vector<CacheLine>& lines) {
  std::set<ObjectKey> objects;
  std::set<std::string> fields, functions;
  for (const uint32_t index : finding.contention()->lines) {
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
  finding.data.identity.assign(objects.begin(), objects.end());
  finding.data.members.assign(fields.begin(), fields.end());
  finding.code.functions.assign(functions.begin(), functions.end());
}

// That of the object which is written most; empty if unknown.
std::string written_type(const CacheLine& line) {
  const auto busiest = std::max_element(
      line.offsets.begin(), line.offsets.end(),
      [](const auto& a, const auto& b) { return a.counts.stores < b.counts.stores; });
  return busiest != line.offsets.end() ? line.objects[busiest->object].type.name : "";
}

// Lines of one type take one fix, so they get one verdict. So do those that cannot each tell.
std::vector<Verdict> verdicts_of(const CauseMoves& cause, std::span<const DescribedLine> described,
                                 std::span<const Parting> partings) {
  Parting whole;
  std::map<std::string, Parting> by_type;
  for (size_t index = 0; index < partings.size(); ++index) {
    const Parting& own = partings[index];
    if (own.moves == 0) continue;
    // With --show-all, a line may be listed that costs nothing.
    const double weight = std::max(cause.lines[index].cost.percent, 1e-9);
    for (Parting* pool : {&whole, &by_type[written_type(described[index].line)]}) {
      pool->moves += weight;
      pool->saved += weight * own.saved / own.moves;
    }
  }
  std::vector<Verdict> verdicts;
  for (size_t index = 0; index < partings.size(); ++index) {
    const std::string type = written_type(described[index].line);
    const bool tells = stands_alone(*cause.lines[index].evidence) && cause.spread_share == 0 &&
                       partings[index].moves > 0;
    verdicts.push_back((!tells ? whole : type.empty() ? partings[index] : by_type[type]).verdict());
  }
  return verdicts;
}

// One finding for each verdict among the lines of one cause.
void add_cause(const CauseMoves& cause, std::span<const double> shares,
               std::span<DescribedLine> described, std::span<const Parting> partings,
               FindingReport& report) {
  const std::vector<Verdict> verdicts = verdicts_of(cause, described, partings);
  std::map<Verdict, Finding> findings;
  for (size_t index = 0; index < cause.lines.size(); ++index) {
    const LineMoves& moves = cause.lines[index];
    const LineEvidence& evidence = *moves.evidence;
    CacheLine& line = described[index].line;
    line.verdict = verdicts[index];
    line.cost_percent = shares[index];
    Finding& finding =
        findings
            .try_emplace(line.verdict, Finding{.problem = Contention{.verdict = line.verdict,
                                                                     .needs_watchpoints = true},
                                               .estimate = Estimate{}})
            .first->second;
    finding.share = {finding.share.percent + line.cost_percent, cause.basis};
    *finding.estimate += moves.cost;
    Contention& contention = *finding.contention();
    if (moves.is_confirmed) contention.confidence = Confidence::kConfirmed;
    contention.signs += evidence.meetings + evidence.transfers();
    if (moves.by_samples_alone.low > 0) contention.needs_watchpoints = false;
    contention.lines.push_back(report.lines.size());
    report.lines.push_back(std::move(line));
  }
  findings.begin()->second.share.percent += cause.spread_share;
  *findings.begin()->second.estimate += cause.spread;
  for (auto& entry : findings) report.findings.push_back(std::move(entry.second));
}

// The fields and the busiest instruction of its worst line.
void point_at(const CacheLine& worst, Finding& finding) {
  uint64_t busiest = 0;
  for (const LineOffset& offset : worst.offsets) {
    if (!offset.contended) continue;
    for (const symbols::Field& field : offset.fields)
      add_distinct(finding.data.fields, field.name.substr(0, field.name.find('[')));
    for (const CodeSite& site : offset.code) {
      if (site.instruction->source.line == 0 || site.counts.accesses() < busiest) continue;
      busiest = site.counts.accesses() + 1;
      finding.code.source = site.instruction->source;
    }
  }
}

void complete(Finding& finding, const FindingReport& report) {
  Contention& contention = *finding.contention();
  const CacheLine& worst = report.lines[contention.lines.front()];
  finding.data = {worst.object, worst.type, worst.allocated_at};
  contention.travel = worst.travel;
  std::vector<const CacheLine*> lines;
  for (const uint32_t line : contention.lines) lines.push_back(&report.lines[line]);
  contention.advice =
      std::make_shared<const Advice>(advise(contention.verdict, lines, report.line_size));
  if (const auto& foreign = contention.advice->foreign) finding.data.owner = foreign->known->owner;
  finding.code.language = contention.advice->language;
  point_at(worst, finding);
  identify(finding, report.lines);
}

// Different code on different elements of one array still wants one fix.
bool wants_the_same_fix(const Finding& a, const Finding& b) {
  const auto &one = a.contention()->advice->foreign, &other = b.contention()->advice->foreign;
  if (one || other) {
    return one && other && one->known == other->known && a.share.basis == b.share.basis &&
           (one->library == other->library || !one->known->code.empty());
  }
  return !a.data.identity.empty() && a.data.identity == b.data.identity && a.kind() == b.kind() &&
         a.share.basis == b.share.basis && a.data.allocated_at == b.data.allocated_at &&
         same_problem(*a.contention()->advice, *b.contention()->advice);
}

// A finding in a library's data points at the user's own call.
void point_at_call(Finding& finding, Session& session) {
  std::shared_ptr<const Advice>& shared = finding.contention()->advice;
  if (!shared->foreign) return;
  Advice advice = *shared;
  add_calls_from_code(*advice.foreign, session);
  if (!advice.foreign->calls.empty()) finding.code.source = advice.foreign->calls.front().source;
  shared = std::make_shared<const Advice>(std::move(advice));
}

}  // namespace

FindingReport find_contention(Session& session, const FindingOptions& options) {
  const LineScan scan(session, options);
  const Topology topology(session.recording().features());
  const Watched watched(scan, session.watch_log());
  const Survey survey = survey_lines(scan, watched);
  const Evidence evidence = gather_evidence(scan, topology, watched, survey);
  Selection selection;
  select_causes(
      group_by_cause(suspects_among(evidence.lines, survey, selection), session.symbolizer()),
      survey, options.show_all, selection);

  FindingReport report = start_report(scan, survey, watched.log());
  if (!watched.log().is_present && !selection.causes.empty())
    report.notes.push_back({Note::Kind::kNotWatched});
  if (selection.read_only_lines > 0)
    report.notes.push_back({Note::Kind::kReadOnlyLines, selection.read_only_lines});
  if (selection.cleared_lines > 0)
    report.notes.push_back({Note::Kind::kClearedLines, selection.cleared_lines});
  report.unlisted = selection.unlisted;
  if (selection.unlisted.low > 0 && selection.unlisted.percent >= threshold::kListedPercent) {
    report.notes.push_back(
        {Note::Kind::kUnlisted, uint64_t(std::lround(selection.unlisted.percent))});
  }
  EvidenceList listed;
  std::vector<bool> is_confirmed;
  for (const CauseMoves& cause : selection.causes) {
    for (const LineMoves& line : cause.lines) {
      listed.push_back(line.evidence);
      is_confirmed.push_back(line.is_confirmed);
    }
  }
  std::vector<DescribedLine> described = describe_lines(scan, topology, listed, options);
  std::vector<Parting> partings(listed.size());
  parallel_for(listed.size(), session.jobs(), [&](size_t index, unsigned) {
    partings[index] = judge_line(*listed[index], is_confirmed[index], described[index]);
    summarize_objects(described[index].line);
  });
  const auto shares = shares_of(selection.causes, evidence, survey);
  for (size_t index = 0; index < shares.size(); ++index) {
    const size_t first = report.lines.size(), count = shares[index].size();
    add_cause(selection.causes[index], shares[index], std::span(described).subspan(first, count),
              std::span(partings).subspan(first, count), report);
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
  for (Finding& finding : report.findings) point_at_call(finding, session);
  return report;
}

}  // namespace amdmem::analysis
