#include <cmath>
#include <nlohmann/json.hpp>

#include "amdmem/render/advice.h"
#include "amdmem/render/patch_text.h"
#include "amdmem/render/sharing.h"
#include "render/sharing/finding_json.h"
#include "render/sharing/run_times.h"

namespace amdmem::render {
namespace {

using namespace analysis;

Json hex(uint64_t address) { return fmt::format("{:#x}", address); }

Json travel_json(Travel travel) {
  constexpr const char* kNames[] = {"", "within-l3", "between-l3s", "between-sockets"};
  return or_null(kNames[static_cast<size_t>(travel)]);
}

void add_counts(const FindingReport& report, const AccessCounts& counts, Json& object) {
  object["loads"] = counts.loads;
  object["stores"] = counts.stores;
  object["local_hitm"] = report.sees_hitm ? Json(counts.local_hitm) : Json();
  object["remote_hitm"] = report.sees_hitm ? Json(counts.remote_hitm) : Json();
  object["peer_hits"] = report.sees_hitm ? Json(counts.peer_hits) : Json();
  object["mean_latency"] =
      counts.timed_loads > 0 ? Json(counts.latency / counts.timed_loads) : Json();
}

Json callers_json(const CallTree& tree, uint32_t node, size_t depth) {
  constexpr size_t kMaxDepth = 32;
  Json callers = Json::array();
  for (const uint32_t child :
       depth < kMaxDepth ? tree.nodes[node].children : std::vector<uint32_t>{}) {
    Json& caller = callers.emplace_back();
    caller["symbol"] = tree.nodes[child].name;
    caller["samples"] = tree.nodes[child].weight;
    caller["callers"] = callers_json(tree, child, depth + 1);
  }
  return callers;
}

Json offset_json(const FindingReport& report, const CacheLine& line, const LineOffset& offset) {
  const DataObject& owner = line.objects[offset.object];
  Json object;
  object["offset"] = offset.offset;
  object["size"] = offset.size == 0 ? Json() : Json(offset.size);
  object["tids"] = offset.tids;
  object["writers"] = offset.writers;
  add_counts(report, offset.counts, object);
  object["field"] = or_null(offset.field);
  object["label"] = offset.label;
  object["object"] = or_null(owner.name);
  object["type"] = or_null(owner.type.name);
  object["allocated_at"] = or_null(owner.allocated_at.brief());
  Json code = Json::array();
  for (const CodeSite& site : offset.code) {
    const NamedInstruction& named = *site.instruction;
    Json& entry = code.emplace_back();
    entry["ip"] = hex(named.ip);
    entry["symbol"] = or_null(named.symbol);
    entry["source"] = or_null(named.source.brief());
    entry["function"] = or_null(named.function);
    entry["dso"] = or_null(named.dso);
    entry["loads"] = site.counts.loads;
    entry["stores"] = site.counts.stores;
  }
  object["code"] = std::move(code);
  if (!offset.callers.empty()) object["callers"] = callers_json(offset.callers, 0, 0);
  return object;
}

Json line_json(const FindingReport& report, const CacheLine& line) {
  Json object;
  object["address"] = hex(line.address);
  object["pid"] = line.pid;
  object["input"] = line.input;
  object["verdict"] = verdict_name(line.verdict);
  object["evidence"] = line.proven_by_hitm ? "hitm" : "addresses";
  object["object"] = or_null(line.object);
  object["type"] = or_null(line.type);
  object["allocated_at"] = or_null(line.allocated_at);
  add_counts(report, line.counts, object);
  object["cost_percent"] = rounded(line.cost_percent);
  object["travel"] = travel_json(line.travel);
  object["cpus"] = line.cpus;
  object["physical_address"] = line.physical_address ? hex(*line.physical_address) : Json();
  Json offsets = Json::array();
  for (const LineOffset& offset : line.offsets)
    offsets.push_back(offset_json(report, line, offset));
  object["offsets"] = std::move(offsets);
  return object;
}

Json estimate_json(const Estimate& estimate) {
  return {{"percent", rounded(estimate.percent)},
          {"low_percent", rounded(estimate.low)},
          {"high_percent", rounded(estimate.high)}};
}

// As c2c and diff give it: with its lines, and its fields under their types' names.
Json full_finding_json(const FindingReport& report, uint32_t index) {
  const Finding& finding = report.findings[index];
  const Contention* contention = finding.contention();
  Json object = finding_json(report, finding);
  object["allocated_at"] = or_null(finding.data.allocated_at);
  object["cachelines"] = Json::array();
  for (const char* key : {"verdict", "confidence", "travel", "language", "patch"})
    object[key] = Json();
  if (contention == nullptr) return object;
  for (const uint32_t line : contention->lines)
    object["cachelines"].push_back(hex(report.lines[line].address));
  object["verdict"] = verdict_name(contention->verdict);
  object["confidence"] = confidence_name(contention->confidence);
  object["travel"] = travel_json(contention->travel);
  object["language"] = or_null(language_name(*contention->advice));
  object["patch"] = or_null(patch_text(*contention->advice));
  object["fields"] = finding.data.members;
  return object;
}

Json findings_json(const FindingReport& report, const std::vector<uint32_t>& indices) {
  Json findings = Json::array();
  for (const uint32_t index : indices) findings.push_back(full_finding_json(report, index));
  return findings;
}

Json matrix_json(const Matrix& matrix) {
  Json cells = Json::array();
  for (size_t row = 0; row < matrix.rows.size(); ++row) {
    const auto first = matrix.cells.begin() + static_cast<ptrdiff_t>(row * matrix.columns.size());
    cells.push_back(
        std::vector<uint64_t>(first, first + static_cast<ptrdiff_t>(matrix.columns.size())));
  }
  return {{"rows", matrix.rows}, {"columns", matrix.columns}, {"cells", std::move(cells)}};
}

}  // namespace

Json finding_json(const FindingReport& report, const Finding& finding) {
  const AdviceCard card = advice_card(report, finding);
  const auto& measured = finding.measured;
  return {{"kind", finding.kind()},
          {"object", or_null(finding.data.object)},
          {"type", or_null(finding.data.type)},
          {"owner", owner_name(finding.data.owner)},
          {"fields", finding.data.fields},
          {"functions", finding.code.functions},
          {"source", or_null(finding.code.source.brief())},
          {"cost_percent", rounded(finding.share.percent)},
          {"cost_basis", cost_basis_name(finding.share.basis)},
          {"estimate", finding.estimate ? estimate_json(*finding.estimate) : Json()},
          {"measured", measured ? Json{{"percent", rounded(measured->percent)},
                                       {"error_percent", rounded(measured->error_percent)}}
                                : Json()},
          {"recordings", finding.inputs.size()},
          {"summary", card.summary},
          {"evidence", card.evidence},
          {"advice", card.advice}};
}

Json notes_json(const FindingReport& report) {
  Json notes = Json::array();
  for (const Note& note : report.notes) notes.push_back(note_text(note));
  return notes;
}

void print_sharing_json(const FindingReport& report, Output& out) {
  Json totals;
  totals["samples"] = report.samples;
  add_counts(report, report.totals, totals);
  totals["lost"] = report.lost;
  Json lines = Json::array();
  for (const CacheLine& line : report.lines) lines.push_back(line_json(report, line));
  Json findings = Json::array();
  for (uint32_t index = 0; index < report.findings.size(); ++index)
    findings.push_back(full_finding_json(report, index));

  // An ordered object copies its values when it grows, so the large ones go in last.
  Json root = {{"schema", 1},
               {"source", report.source},
               {"cacheline_size", report.line_size},
               {"totals", std::move(totals)},
               {"notes", notes_json(report)},
               {"unlisted", estimate_json(report.unlisted)}};
  if (const auto& matrices = report.matrices) {
    root["matrix"] = {{"threads", matrix_json(matrices->threads)},
                      {"l3s", matrix_json(matrices->l3s)},
                      {"nodes", matrix_json(matrices->nodes)},
                      {"memory", matrix_json(matrices->memory)}};
  }
  root["findings"] = std::move(findings);
  root["cachelines"] = std::move(lines);
  print_json(root, out);
}

void print_diff_json(const FindingDiff& diff, Output& out) {
  Json kept = Json::array();
  for (const auto& [before, after] : diff.kept) {
    kept.push_back({{"before", full_finding_json(diff.before, before)},
                    {"after", full_finding_json(diff.after, after)}});
  }
  Json unclear = findings_json(diff.before, diff.unclear_before);
  for (Json& finding : unclear) finding["seen"] = "before";
  for (Json& finding : findings_json(diff.after, diff.unclear_after)) {
    finding["seen"] = "after";
    unclear.push_back(std::move(finding));
  }
  print_json({{"schema", 1},
              {"before", run_times_json(diff.before.seconds)},
              {"after", run_times_json(diff.after.seconds)},
              {"unclear", std::move(unclear)},
              {"gone", findings_json(diff.before, diff.gone)},
              {"new", findings_json(diff.after, diff.added)},
              {"kept", std::move(kept)}},
             out);
}

}  // namespace amdmem::render
