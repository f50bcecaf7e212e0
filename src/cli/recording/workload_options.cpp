#include "recording/workload_options.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

#include "amdmem/base/error.h"
#include "amdmem/base/file.h"
#include "recording/record_command.h"

namespace amdmem::cli {
namespace {

// While it lives, what a workload prints goes to standard error and leaves the JSON whole.
class OutputAside {
 public:
  OutputAside() : saved_(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)) {
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
  }
  OutputAside(const OutputAside&) = delete;
  OutputAside& operator=(const OutputAside&) = delete;
  ~OutputAside() { ::dup2(saved_.get(), STDOUT_FILENO); }

 private:
  FileDescriptor saved_;
};

}  // namespace

WorkloadOptions::WorkloadOptions(Arguments* owner) : owner_(*owner) {
  // To perf c2c, -c is --coalesce and -N is --node-info.
  record.count.option.letter = record.no_buildid_cache.option.letter = 0;
  for (Field* field : std::initializer_list<Field*>{
           &record.freq, &record.count, &record.all_user, &record.all_kernel, &record.source,
           &record.heap, &record.no_confirm, &record.ldlat, &record.phys_data, &record.output,
           &record.delay, &record.duration, &record.mmap_pages, &record.no_buildid_cache}) {
    field->option.help.insert(0, "with a command: ");
    owner->fields.push_back(field);
    offered_.push_back(field);
  }
}

void WorkloadOptions::check(std::string_view command, const Text& input) const {
  if (records() && (input || record.output == "-")) {
    throw UsageError(
        fmt::format("with a program to record, {} reads the file that it records", command),
        "name that file with -o, or leave the program out");
  }
  for (const Field* field : offered_) {
    if (records() || !field->given()) continue;
    throw UsageError(
        fmt::format("--{} is for recording, but no command was given", field->option.name),
        "add -- COMMAND, or use amdmem record");
  }
}

bool WorkloadOptions::run(Text& input, bool keeps_stdout_clean, Console& console) {
  record.workload = owner_.workload;
  record.command_line = owner_.command_line;
  std::optional<OutputAside> aside;
  if (keeps_stdout_clean) aside.emplace();
  const int status = status_ = run_record(record, console);
  // Ctrl-C is a good way to end a workload.
  const bool ended_well = status == 0 || status == 128 + SIGINT;
  if (!ended_well && !record.workload.empty()) {
    console.diagnostics.warn(
        fmt::format("{} exited with status {}", record.workload.front(), status));
  }
  input.take(record.output.value_or("perf.data"));
  return ended_well;
}

}  // namespace amdmem::cli
