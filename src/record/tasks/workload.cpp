#include "record/tasks/workload.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "amdmem/base/error.h"
#include "record/tasks/signal_watch.h"

namespace amdmem::record {
namespace {

constexpr int kCannotExecute = 127, kKilledBase = 128;

// It stays in amdmem's process group, where the terminal's keys reach it and it may use the
// terminal.
bool step_aside(const Workload::Aside& aside) {
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (!aside.input_position || ::lseek(STDIN_FILENO, *aside.input_position, SEEK_SET) < 0)
    ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  ::dup2(aside.output, STDOUT_FILENO);
  ::dup2(aside.errors, STDERR_FILENO);
  if (aside.directory.empty()) return true;
  ::setenv("PWD", aside.directory.c_str(), 1);
  return ::chdir(aside.directory.c_str()) == 0;
}

[[noreturn]] void run_child(std::vector<std::string>& command, const Workload::Setup& setup,
                            int gate) {
  std::vector<char*> argv;
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  for (const auto& [name, value] : setup.environment) ::setenv(name.c_str(), value.c_str(), 1);
  if (setup.stdout_to_stderr) ::dup2(STDERR_FILENO, STDOUT_FILENO);
  SignalWatch::undo_in_child();
  const bool is_ready = !setup.aside || step_aside(*setup.aside);
  const int failure = errno;
  char go = 0;
  if (TEMP_FAILURE_RETRY(::read(gate, &go, 1)) == 1) {
    if (is_ready) ::execvp(argv[0], argv.data());
    const int cause = is_ready ? errno : failure;
    ::send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
  }
  ::_exit(kCannotExecute);
}

}  // namespace

Workload::Workload(std::vector<std::string> command, const Setup& setup)
    : command_(std::move(command)) {
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    throw system_error("cannot prepare to run " + command_[0], errno);
  }
  gate_ = FileDescriptor(ends[0]);
  const FileDescriptor child_end(ends[1]);
  pid_ = ::fork();
  if (pid_ < 0) throw system_error("cannot fork", errno);
  if (pid_ == 0) {
    gate_.close();
    run_child(command_, setup, child_end.get());
  }
}

Workload::~Workload() {
  gate_.close();
  if (!reaped_) wait();
}

void Workload::start() {
  const char go = 1;
  if (::send(gate_.get(), &go, 1, MSG_NOSIGNAL) != 1) {
    throw Error(command_[0] + " was killed before it started", "run it again");
  }
  // A successful exec closes the other end.
  int cause = 0;
  if (TEMP_FAILURE_RETRY(::read(gate_.get(), &cause, sizeof cause)) <= 0) return;
  throw Error(fmt::format("cannot run {}: {}", command_[0], std::strerror(cause)),
              cause == ENOENT ? "check the name and PATH; a program in this directory needs ./"
                              : "check that it is a program that you may execute");
}

bool child_has_ended(pid_t pid) {
  siginfo_t info{};
  return ::waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

bool Workload::has_ended() const { return child_has_ended(pid_); }

Ending Workload::wait() {
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(pid_, &status, 0));
  reaped_ = true;
  if (WIFSIGNALED(status)) return {kKilledBase + WTERMSIG(status), WTERMSIG(status)};
  return {WEXITSTATUS(status)};
}

}  // namespace amdmem::record
