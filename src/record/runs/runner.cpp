#include "amdmem/record/runner.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "amdmem/base/error.h"
#include "record/capture.h"
#include "record/runs/family.h"
#include "record/runs/placements.h"
#include "record/tasks/procfs.h"
#include "record/tasks/workload.h"

namespace amdmem::record {
namespace {

constexpr uint64_t kShortestPoll = 1'000'000, kLongestPoll = 50'000'000;
// A longer pause between polls means that the job was suspended, which the limit does not count.
constexpr uint64_t kLongestCountedPause = 1'000'000'000;
constexpr uint64_t kMostOutput = 64 << 20;
constexpr double kSecondsAfterSignal = 3;

double cpu_seconds_of_children() {
  rusage usage{};
  ::getrusage(RUSAGE_CHILDREN, &usage);
  return double(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         double(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

std::string text_written_to(const FileDescriptor& file) {
  std::string text(std::min(file_size(file.get()), kMostOutput), '\0');
  text.resize(read_at(file.get(), 0, std::as_writable_bytes(std::span(text)), "a run's output"));
  return text;
}

// A command that is cut short may leave the terminal without echo.
class TerminalMode {
 public:
  TerminalMode() : terminal_(::open("/dev/tty", O_RDWR | O_CLOEXEC | O_NONBLOCK)) {
    if (!is_ours() || ::tcgetattr(terminal_.get(), &mode_) != 0) terminal_.close();
  }
  void restore() const {
    if (is_ours()) ::tcsetattr(terminal_.get(), TCSANOW, &mode_);
  }

 private:
  [[nodiscard]] bool is_ours() const { return ::tcgetpgrp(terminal_.get()) == ::getpgrp(); }

  FileDescriptor terminal_;
  termios mode_{};
};

// Sleeps until a child ends, however shortly before the call that was.
void wait_for_child(const Workload& command, uint64_t nanoseconds) {
  sigset_t child, before;
  ::sigemptyset(&child);
  ::sigaddset(&child, SIGCHLD);
  ::pthread_sigmask(SIG_BLOCK, &child, &before);
  const timespec span{0, static_cast<long>(nanoseconds)};
  if (!command.has_ended()) ::sigtimedwait(&child, nullptr, &span);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void inspect(const Family& family, const RunOptions& options, Run& run) {
  uint64_t kilobytes = 0;
  for (const uint32_t pid : family.processes()) {
    const std::string memory = read_file(proc_path(pid, "smaps_rollup")).value_or("");
    kilobytes +=
        std::strtoull(std::string(pmu::named_field(memory, "AnonHugePages")).c_str(), nullptr, 10);
  }
  run.huge_page_bytes = std::max(run.huge_page_bytes, kilobytes << 10);
  if (options.cpus.empty()) return;
  for (const uint32_t tid : family.threads()) {
    const std::vector<uint32_t> own = affinity_of(tid);
    run.left_its_cpus |= common_cpus(own, options.cpus) != own;
  }
}

void follow_to_end(const RunOptions& options, const Workload& command, Family& family,
                   Capture* capture, Run& run) {
  bool is_confined = false;
  for (uint64_t elapsed = 0, latest = monotonic_time(); !command.has_ended();) {
    if (double(elapsed) > options.limit_seconds * 1e9) {
      run.end = Run::End::kOutOfTime;
      return;
    }
    if (options.confines_late && !options.cpus.empty() && stop_signal() == 0) {
      is_confined = is_confined || std::ranges::count_if(family.threads(), wants_a_cpu) > 1;
      if (is_confined) family.confine(options.cpus);
    }
    if (options.is_inspected) inspect(family, options, run);
    if (capture != nullptr) capture->drain();
    // So what is polled for is late by a fiftieth of the run at most.
    const bool polls = options.confines_late || options.is_inspected;
    wait_for_child(command,
                   polls ? std::clamp(elapsed / 50, kShortestPoll, kLongestPoll) : kLongestPoll);
    const uint64_t before = std::exchange(latest, monotonic_time());
    elapsed += std::min(latest - before, kLongestCountedPause);
  }
}

}  // namespace

std::optional<int64_t> input_position() {
  const off_t offset = ::lseek(STDIN_FILENO, 0, SEEK_CUR);
  return offset >= 0 && !::isatty(STDIN_FILENO) ? std::optional<int64_t>(offset) : std::nullopt;
}

int stop_signal() { return SignalWatch::stop_signal(); }

Runner::Runner(std::optional<int64_t> input_position)
    : input_position_(input_position), signals_(std::make_unique<SignalWatch>(0, false)) {
  if (proc_is_foreign()) {
    throw Error(std::string(kForeignProc) + ", so the command's threads cannot be found",
                kForeignProcRemedy);
  }
}

Runner::~Runner() = default;

Run Runner::run(const RunOptions& options) {
  if (stop_signal() != 0) return {Run::End::kInterrupted};
  const FileDescriptor output = create_scratch_file(), errors = create_scratch_file();
  const TerminalMode terminal;
  const double cpu_before = cpu_seconds_of_children();
  Family family;
  const Workload::Aside aside{options.takes_input ? input_position_ : std::nullopt, output.get(),
                              errors.get(), options.directory};
  Workload command(options.command, {.environment = options.environment, .aside = aside});
  const SignalWatch signals(command.pid(), false);
  if (!options.confines_late && !options.cpus.empty()) set_affinity(command.pid(), options.cpus);

  const RecordOptions recording{.target = {.command = options.command},
                                .request = {.only_ticks = true},
                                .output = {.path = options.ticks_path, .caches_binaries = false},
                                .confirms = false};
  Diagnostics silent;
  std::optional<pmu::Capabilities> capabilities;
  std::optional<Capture> capture;
  if (!options.ticks_path.empty()) {
    capabilities = pmu::read_capabilities();
    capture.emplace(recording, resolve_scope(recording.target, command.pid(), *capabilities),
                    *capabilities, nullptr, silent);
    capture->prepare();
  }
  if (stop_signal() != 0) return {Run::End::kInterrupted};

  Run run;
  const uint64_t start = monotonic_time();
  try {
    command.start();
    if (capture) capture->begin();
    follow_to_end(options, command, family, capture ? &*capture : nullptr, run);
    run.wall_seconds = double(monotonic_time() - start) / 1e9;
    if (run.end == Run::End::kOutOfTime) family.end();
    if (capture) capture->finish();
  } catch (const std::exception&) {
    family.end();
    throw;
  }
  run.ending = command.wait();
  run.cpu_seconds = cpu_seconds_of_children() - cpu_before;
  if (stop_signal() != 0) {
    run.end = Run::End::kInterrupted;
    family.wait_for_end(kSecondsAfterSignal);
  }
  run.left_running = family.end();
  if (!run.succeeded()) terminal.restore();
  run.output = text_written_to(output);
  run.errors = text_written_to(errors);
  return run;
}

}  // namespace amdmem::record
