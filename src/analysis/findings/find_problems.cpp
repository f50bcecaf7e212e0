#include <algorithm>

#include "amdmem/analysis/pricing.h"
#include "amdmem/analysis/session.h"
#include "analysis/account/take_account.h"
#include "analysis/contention/find_contention.h"
#include "analysis/findings/ranking.h"
#include "analysis/fixes/patch/patcher.h"

namespace amdmem::analysis {
namespace {

// Shares of different things cannot be added.
bool can_merge(const Finding& a, const Finding& b) {
  return a.kind() == b.kind() && a.share.basis == b.share.basis && same_cause(a, b);
}

bool samples_time(const FindingReport& report) {
  return report.source == source_name(SourceKind::kSoftware);
}

// How much a recording has of what such a share is of.
double weight_of(const FindingReport& report, CostBasis basis) {
  if (basis == CostBasis::kLoadLatency) return double(report.totals.latency);
  if (samples_time(report) != (basis == CostBasis::kCpuTime)) return 0;
  return samples_time(report) ? report.seconds.sampled : double(report.time_samples);
}

double share_of(const FindingReport& part, const std::vector<FindingReport>& parts,
                CostBasis basis) {
  double total = 0;
  for (const FindingReport& other : parts) total += weight_of(other, basis);
  return weight_of(part, basis) > 0 ? weight_of(part, basis) / total : 1;
}

void add_totals(const FindingReport& part, FindingReport& merged) {
  if (part.source != merged.source) merged.source = "other";
  merged.line_size = std::max(merged.line_size, part.line_size);
  merged.sees_hitm = merged.sees_hitm || part.sees_hitm;
  merged.sees_latency = merged.sees_latency || part.sees_latency;
  merged.samples += part.samples;
  merged.lost += part.lost;
  merged.time_samples += part.time_samples;
  // One recording that can decide is enough to say that something was looked for.
  if (!part.undecided) merged.undecided.reset();
  merged.unseen_saving = std::max(merged.unseen_saving, part.unseen_saving);
  merged.totals += part.totals;
  for (const Note& note : part.notes) {
    if (std::count(merged.notes.begin(), merged.notes.end(), note) == 0)
      merged.notes.push_back(note);
  }
}

// Makes each part's findings point at the rows of the merged account.
std::optional<Account> merge_accounts_of(std::vector<FindingReport>& parts) {
  if (!parts.front().account) return std::nullopt;
  std::vector<Account> accounts;
  for (FindingReport& part : parts) accounts.push_back(std::move(*part.account));
  std::vector<std::vector<uint32_t>> new_rows;
  Account merged = merge_accounts(accounts, new_rows);
  for (size_t input = 0; input < parts.size(); ++input) {
    for (Finding& finding : parts[input].findings) {
      if (new_rows[input].empty()) finding.rows.clear();
      for (uint32_t& row : finding.rows) row = new_rows[input][row];
    }
  }
  return merged;
}

FindingReport merge(std::vector<FindingReport> parts) {
  FindingReport merged{.source = parts.front().source, .line_size = parts.front().line_size};
  merged.undecided = parts.front().undecided;
  merged.account = merge_accounts_of(parts);
  merged.matrices = parts.front().matrices;
  if (merged.matrices) merged.notes.push_back({Note::Kind::kMatricesOfFirstInput});
  for (uint32_t input = 0; input < parts.size(); ++input) {
    FindingReport& part = parts[input];
    add_totals(part, merged);
    merged.unlisted += part.unlisted.scaled(
        share_of(part, parts, samples_time(part) ? CostBasis::kCpuTime : CostBasis::kSamples));
    for (Finding& finding : part.findings) {
      const double share = share_of(part, parts, finding.share.basis);
      if (Contention* contention = finding.contention()) {
        for (uint32_t& line : contention->lines) {
          part.lines[line].cost_percent *= share;
          line += merged.lines.size();
        }
      }
      finding.share.percent *= share;
      if (finding.estimate) finding.estimate = finding.estimate->scaled(share);
      finding.measured.reset();
      finding.inputs = {input};
      merged.findings.push_back(std::move(finding));
    }
    for (CacheLine& line : part.lines) {
      line.input = input;
      merged.lines.push_back(std::move(line));
    }
  }
  join_findings(merged.findings, can_merge);
  return merged;
}

}  // namespace

FindingReport find_problems(Session& session, const FindingOptions& options) {
  FindingReport report = find_contention(session, options);
  if (options.loops) take_account(session, report);
  price_as_kept(session, report);
  rank(report, options.rank_by);
  if (options.source_lines) add_patches(report);
  return report;
}

FindingReport find_problems(const Sessions& sessions, const FindingOptions& options) {
  if (sessions.size() == 1) return find_problems(*sessions.front(), options);
  std::vector<FindingReport> parts;
  for (const auto& session : sessions) parts.push_back(find_problems(*session, options));
  FindingReport merged = merge(std::move(parts));
  rank(merged, options.rank_by);
  return merged;
}

}  // namespace amdmem::analysis
