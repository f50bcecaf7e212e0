#pragma once

#include "amdmem/cli/command.h"
#include "recording/record_arguments.h"

namespace amdmem::cli {

// For a command that can record first and then analyse: those of record's options that it offers.
class WorkloadOptions {
 public:
  explicit WorkloadOptions(Arguments* owner);

  // Whether there is a command to run, or a process to attach to.
  [[nodiscard]] bool records() const { return !owner_.workload.empty() || record.target.pid; }

  // Refuses these options without a workload, and `input` with one.
  void check(std::string_view command, const Text& input) const;
  // Records the workload, and makes `input` name the file. With `keeps_stdout_clean`, what the
  // workload prints goes to standard error. Returns whether it ended well.
  bool run(Text& input, bool keeps_stdout_clean, Console& console);
  // The workload's, as a shell would give it, after run().
  [[nodiscard]] int status() const { return status_; }

  // The command may set more of these before run().
  RecordArguments record;

 private:
  const Arguments& owner_;
  std::vector<const Field*> offered_;
  int status_ = 0;
};

}  // namespace amdmem::cli
