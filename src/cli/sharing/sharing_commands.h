#pragma once

#include "amdmem/analysis/sharing.h"
#include "amdmem/cli/command.h"

namespace amdmem::cli {

Command c2c_command();
int run_c2c(const Arguments& arguments, Console& console);
// The options that c2c hands on to record.
std::vector<Option> c2c_recording_options();

Command diff_command();

// --fail-on and --min-cost.
class Gate {
 public:
  static std::vector<Option> options(std::string_view which_findings);

  explicit Gate(const Arguments& arguments);
  [[nodiscard]] bool is_set() const { return kind_.has_value(); }
  // Says on standard error why it trips.
  [[nodiscard]] ExitStatus check(const std::vector<analysis::Finding>& findings,
                                 Console& console) const;

 private:
  std::optional<std::string> kind_;
  double min_cost_;
};

// --cacheline-size and --double-cl.
std::vector<Option> line_size_options();
analysis::SharingOptions line_size_from(const Arguments& arguments);

}  // namespace amdmem::cli
