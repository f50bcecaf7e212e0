#include "trials/subject.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "amdmem/analysis/session.h"
#include "amdmem/base/text.h"

namespace amdmem::cli {
namespace {

namespace fs = std::filesystem;

// Patches are made from the sources below the current directory.
class InDirectory {
 public:
  explicit InDirectory(const std::string& directory) { fs::current_path(directory); }
  InDirectory(const InDirectory&) = delete;
  InDirectory& operator=(const InDirectory&) = delete;
  ~InDirectory() {
    std::error_code gone;
    fs::current_path(before_, gone);
  }

 private:
  fs::path before_ = fs::current_path();
};

}  // namespace

Subject::Subject(std::vector<std::string> command, std::optional<std::string> build, double timeout,
                 Diagnostics& diagnostics)
    : command_(std::move(command)),
      build_(std::move(build)),
      timeout_(timeout),
      diagnostics_(diagnostics) {
  // A build may yet make a program that is named by its path.
  const bool is_path = name().find('/') != std::string::npos;
  if (is_path ? !build_ && ::access(name().c_str(), X_OK) != 0 : find_program(name()).empty()) {
    throw Error(fmt::format("cannot run {}: there is no such program", name()),
                "check the name and PATH; a program in this directory needs ./");
  }
  if (build_) copies_.emplace(find_user_tree(runner_, {command_.begin() + 1, command_.end()}));
  if (record::stop_signal() != 0) throw Interrupted();
}

record::Run Subject::run_checked(const record::RunOptions& options) {
  record::Run run = runner_.run(options);
  left_running_ += run.left_running;
  if (run.end == record::Run::End::kInterrupted) throw Interrupted();
  return run;
}

record::Run Subject::run_tool(std::vector<std::string> command, const std::string& directory) {
  return run_checked({.command = std::move(command),
                      .limit_seconds = timeout_,
                      .directory = directory,
                      .takes_input = false});
}

record::Run Subject::run_as(const Variant& variant, record::RunOptions options) {
  options.environment = variant.environment;
  options.cpus = variant.cpus;
  if (copies_) {
    copies_->use(variant.copy);
    options.directory = copies_->directory();
    for (std::string& word : options.command) word = copies_->redirected(word);
    for (auto& [variable, value] : options.environment) value = copies_->redirected(value);
  }
  return run_checked(options);
}

record::Run Subject::build(size_t copy, std::string_view what) {
  diagnostics_.note(fmt::format("try: building {}", what));
  return run_shell(build_.value_or(""), {copy});
}

record::Run Subject::run_shell(const std::string& command, const Variant& variant) {
  return run_as(
      variant, {.command = {"sh", "-c", command}, .limit_seconds = timeout_, .takes_input = false});
}

record::Run Subject::run(const Variant& variant, double limit_seconds, bool is_inspected) {
  return run_as(
      variant, {.command = command_, .limit_seconds = limit_seconds, .is_inspected = is_inspected});
}

analysis::FindingReport Subject::find_problems(const Variant& variant) {
  diagnostics_.note(fmt::format("try: recording {}", name()));
  const ScratchDirectory scratch;
  const std::string path = scratch.path() + "/perf.data";
  const auto record_with = [&](std::vector<std::string> words) {
    // By this name, amdmem is found even if it lies in the user's tree.
    words.insert(words.begin(),
                 {"/proc/self/exe", "record", "-q", "--no-buildid-cache", "-o", path});
    words.insert(words.end(), command_.begin(), command_.end());
    return run_as(variant, {.command = std::move(words), .limit_seconds = timeout_});
  };
  record::Run run = record_with({"--heap", "--"});
  if (!ended_as_usual(run) || !fs::exists(path)) run = record_with({"--"});
  if (!ended_as_usual(run) || !fs::exists(path))
    throw Error("the recording " + failure_text(run), "see amdmem doctor");
  const InDirectory inside(copies_ ? copies_->directory() : ".");
  Diagnostics silent;
  analysis::Session session(path, {}, silent);
  return analysis::find_problems(session, {.loops = true});
}

std::string Subject::failure_text(const record::Run& run) const {
  constexpr size_t kLinesShown = 3, kLongestLine = 300;
  if (run.end == record::Run::End::kOutOfTime)
    return fmt::format("had not ended after {:.3g} s, and was stopped", run.wall_seconds);
  std::string text = run.ending.signal != 0
                         ? fmt::format("was killed by signal {} ({})", run.ending.signal,
                                       ::strsignal(run.ending.signal))
                         : fmt::format("exited with status {}", run.ending.status);
  // A compiler's first error says most; failing that, the last words do.
  const std::string all = run.output + "\n" + run.errors;
  const std::vector<std::string_view> lines = split(all, '\n');
  auto first = std::ranges::find_if(
      lines, [](std::string_view line) { return line.find("error:") != line.npos; });
  const bool has_error = first != lines.end();
  if (!has_error) first = lines.end() - std::ptrdiff_t(std::min(lines.size(), kLinesShown));
  for (auto line = first; line != (has_error ? first + 1 : lines.end()); ++line)
    text.append(line == first ? ": " : " / ").append(line->substr(0, kLongestLine));
  return copies_ ? copies_->as_the_users(text) : text;
}

}  // namespace amdmem::cli
