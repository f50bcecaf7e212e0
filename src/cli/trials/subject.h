#pragma once

#include "amdmem/analysis/finding_report.h"
#include "amdmem/base/diagnostics.h"
#include "amdmem/base/error.h"
#include "trials/copies.h"

namespace amdmem::cli {

// Thrown once a signal has asked amdmem to stop.
struct Interrupted {};

// One way to run the program. The default is the unchanged one.
struct Variant {
  size_t copy = 0;
  record::Environment environment;
  std::vector<uint32_t> cpus;  // empty: any
};

// The user's program, and with a build command the copies in which it is built. Any function may
// throw Error or Interrupted.
class Subject {
 public:
  Subject(std::vector<std::string> command, std::optional<std::string> build, double timeout,
          Diagnostics& diagnostics);

  [[nodiscard]] const std::string& name() const { return command_.front(); }
  [[nodiscard]] double timeout() const { return timeout_; }
  // Null without a build command.
  Copies* copies() { return copies_ ? &*copies_ : nullptr; }

  // A tool, in some folder.
  record::Run run_tool(std::vector<std::string> command, const std::string& directory);
  record::Run build(size_t copy, std::string_view what);
  record::Run run(const Variant& variant, double limit_seconds, bool is_inspected = false);
  record::Run run_shell(const std::string& command, const Variant& variant);
  // Whether a run of the program ended as the unchanged one does.
  [[nodiscard]] bool ended_as_usual(const record::Run& run) const {
    return run.end == record::Run::End::kEnded && run.ending.signal == 0 &&
           run.ending.status == usual_status;
  }
  // Records one run.
  analysis::FindingReport find_problems(const Variant& variant);

  // "exited with status 2", then the lines of its output that best say why.
  [[nodiscard]] std::string failure_text(const record::Run& run) const;
  [[nodiscard]] size_t left_running() const { return left_running_; }

  int usual_status = 0;

 private:
  record::Run run_as(const Variant& variant, record::RunOptions options);
  record::Run run_checked(const record::RunOptions& options);

  std::vector<std::string> command_;
  std::optional<std::string> build_;
  double timeout_;
  Diagnostics& diagnostics_;
  record::Runner runner_{record::input_position()};
  std::optional<Copies> copies_;
  size_t left_running_ = 0;
};

}  // namespace amdmem::cli
