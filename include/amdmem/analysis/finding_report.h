#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "amdmem/analysis/account.h"
#include "amdmem/analysis/finding.h"
#include "amdmem/analysis/note.h"
#include "amdmem/analysis/run_seconds.h"
#include "amdmem/analysis/sharing.h"

// What is worth changing in a recording, and what the recording cannot show.
namespace amdmem::analysis {

class Session;

struct FindingReport {
  std::string source;                // "ibs", "software", ...
  std::vector<std::string> command;  // that was recorded; empty if unknown
  uint32_t line_size = 64;
  bool sees_hitm = false, sees_latency = false;  // if not, those counts are N/A
  uint64_t samples = 0, lost = 0;
  uint64_t time_samples = 0;  // those, or as many even ticks as would tell as much
  RunSeconds seconds;
  bool was_watched = false;  // breakpoints were on, and not refused
  // Why the lack of a finding would mean nothing: of any kind, or else of contention.
  std::optional<Note> undecided;
  double unseen_saving = 0;  // percent: a finding that surely saves so much could have been missed
  AccessCounts totals;
  std::vector<CacheLine> lines;    // worst first
  std::vector<Finding> findings;   // worst first
  Estimate unlisted;               // all the contention that is too slight for a finding, summed
  std::optional<Account> account;  // with FindingOptions::loops
  std::vector<Note> notes;
  std::optional<SharingMatrices> matrices;

  // Whether a lack of findings would mean anything.
  [[nodiscard]] bool can_clear() const {
    return !undecided || (account && undecided->hides_only_contention());
  }
};

struct FindingOptions {
  bool loops = false;      // else contention alone
  uint32_t line_size = 0;  // 0: the recorded machine's; else 32, 64 or 128
  bool double_line = false;
  std::optional<HitKind> rank_by;  // else by saving
  bool show_all = false;           // also list what is too rare to matter
  bool source_lines = true, call_graphs = true, matrices = false;
};

// Throws Error if the recording has no memory samples.
FindingReport find_problems(Session& session, const FindingOptions& options);
// Several recordings rank together; findings with one cause become one.
FindingReport find_problems(const std::vector<std::unique_ptr<Session>>& sessions,
                            const FindingOptions& options);

// Puts lines and findings worst first.
void rank(FindingReport& report, std::optional<HitKind> rank_by = {});

struct FindingDiff {
  FindingReport before, after;
  std::vector<uint32_t> gone, added;                // findings of `before`, and of `after`
  std::vector<std::pair<uint32_t, uint32_t>> kept;  // of both
  // Findings that one recording has, and that the other is too thin to rule out.
  std::vector<uint32_t> unclear_before, unclear_after;
};
FindingDiff compare_findings(FindingReport before, FindingReport after);

}  // namespace amdmem::analysis
