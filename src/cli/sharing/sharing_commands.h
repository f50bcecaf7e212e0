#pragma once

#include <fmt/format.h>
#include "amdmem/analysis/gate.h"
#include "amdmem/cli/command.h"

namespace amdmem::cli {

Command c2c_command();
Command diff_command();

// What --fail-on takes.
std::vector<std::string> gate_kinds(bool with_loops);

struct GateOptions {
  Arguments* owner;
  std::string_view which_findings;
  bool with_loops = true;

  Text fail_on{
      owner,
      {"fail-on", 0, "KIND",
       fmt::format(
           "exit 3 on {} of this kind (a mixed one is of both), or 4 if the recording cannot tell",
           which_findings),
       Completion::kChoice, gate_kinds(with_loops)}};
  Decimal min_cost{
      owner,
      {"min-cost", 0, "PERCENT",
       "with --fail-on, overlook findings whose fix saves less: as measured, else as estimated"}};
};

class Gate {
 public:
  explicit Gate(const GateOptions& options);
  // Of a report or a diff. Says on standard error why it trips, or cannot decide.
  template <class Findings>
  [[nodiscard]] ExitStatus check(const Findings& findings, Console& console) const {
    return rule_ ? tell(analysis::apply_gate(*rule_, findings), console) : kSuccess;
  }

 private:
  ExitStatus tell(const analysis::GateResult& result, Console& console) const;

  std::optional<analysis::GateRule> rule_;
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

analysis::FindingOptions line_size_from(const LineSizeOptions& options);

}  // namespace amdmem::cli
