#pragma once

#include <fmt/format.h>
#include "amdmem/analysis/sharing.h"
#include "amdmem/cli/command.h"

namespace amdmem::cli {

Command c2c_command();
Command diff_command();

struct GateOptions {
  Arguments* owner;
  std::string_view which_findings;

  Text fail_on{
      owner,
      {"fail-on",
       0,
       "KIND",
       fmt::format(
           "exit 3 on {} of this kind (a mixed one is of both), or 4 if the recording cannot tell",
           which_findings),
       Completion::kChoice,
       {"false-sharing", "true-sharing", "any"}}};
  Decimal min_cost{owner,
                   {"min-cost", 0, "PERCENT",
                    "with --fail-on, overlook findings that cost less: as measured, if they were"}};
};

struct GateEvidence {
  std::vector<analysis::Finding> findings;
  std::optional<analysis::Note> undecided;
  std::vector<analysis::Finding> unclear;  // they count if they are new, which cannot be told
};

class Gate {
 public:
  explicit Gate(const GateOptions& options);
  [[nodiscard]] bool is_set() const { return kind_.has_value(); }
  // Says on standard error why it trips, or cannot decide.
  [[nodiscard]] ExitStatus check(const GateEvidence& evidence, Console& console) const;

 private:
  // Those of the gate's kind and cost, where a verdict of `also` is of any kind.
  [[nodiscard]] size_t count(const std::vector<analysis::Finding>& findings,
                             analysis::Verdict also) const;

  std::optional<std::string> kind_;
  double min_cost_;
};

struct LineSizeOptions {
  Arguments* owner;

  Integer cacheline_size{owner,
                         {"cacheline-size",
                          0,
                          "BYTES",
                          "judge by lines of this size rather than the recorded machine's",
                          Completion::kChoice,
                          {"32", "64", "128"}}};
  Flag double_cl{
      owner,
      {"double-cl", 0, "", "judge by pairs of lines, which adjacent-line prefetch moves together"}};
};

analysis::SharingOptions line_size_from(const LineSizeOptions& options);

}  // namespace amdmem::cli
