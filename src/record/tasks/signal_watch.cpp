#include "record/tasks/signal_watch.h"

#include <sys/resource.h>

#include <atomic>
#include <cerrno>
#include <ctime>
#include <utility>

namespace amdmem::record {
namespace {

constexpr uint64_t kSecond = 1'000'000'000;

std::atomic<pid_t> command_pid;
std::atomic<bool> owns_usr2, wants_switch, pipe_broke;
std::atomic<int> first_stop_signal;
const SignalWatch* innermost_watch = nullptr;

void on_signal(int number, siginfo_t* info, void* /*context*/) {
  if (number == SIGPIPE) pipe_broke = true;
  if (number == SIGCHLD || number == SIGPIPE || number == SIGXFSZ) return;
  if (number == SIGUSR2 && owns_usr2) {
    wants_switch = true;
    return;
  }
  if (number != SIGUSR1 && number != SIGUSR2 && first_stop_signal == 0) first_stop_signal = number;
  // The terminal's keys signal the whole process group, so the command has had those already.
  const bool from_terminal = info->si_code == SI_KERNEL && number != SIGHUP;
  if (command_pid == 0 || from_terminal || info->si_pid == command_pid) return;
  const int saved = errno;
  ::kill(command_pid, number);
  errno = saved;
}

uint64_t time_by(clockid_t clock) {
  timespec now{};
  ::clock_gettime(clock, &now);
  return now.tv_sec * kSecond + now.tv_nsec;
}

}  // namespace

SignalWatch::SignalWatch(pid_t command, bool switches)
    : outer_(std::exchange(innermost_watch, this)), outer_command_(command_pid.exchange(command)) {
  owns_usr2 = switches;
  wants_switch = pipe_broke = false;
  struct sigaction action {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  // Catching SIGPIPE and SIGXFSZ turns them into failed writes.
  for (const int number :
       {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD, SIGPIPE, SIGXFSZ}) {
    struct sigaction& previous = previous_[number];
    ::sigaction(number, nullptr, &previous);
    const bool under_nohup = number == SIGHUP && previous.sa_handler == SIG_IGN;
    if (!under_nohup) ::sigaction(number, &action, nullptr);
  }
}

SignalWatch::~SignalWatch() {
  for (const auto& [number, action] : previous_) ::sigaction(number, &action, nullptr);
  innermost_watch = outer_;
  command_pid = outer_command_;
}

void SignalWatch::undo_in_child() {
  for (const SignalWatch* watch = innermost_watch; watch != nullptr; watch = watch->outer_)
    for (const auto& [number, action] : watch->previous_) ::sigaction(number, &action, nullptr);
}

int SignalWatch::stop_signal() { return first_stop_signal; }

bool SignalWatch::reader_left() { return pipe_broke; }

bool SignalWatch::take_switch_request() { return wants_switch.exchange(false); }

void pause_for(uint64_t nanoseconds) {
  const timespec span{static_cast<time_t>(nanoseconds / kSecond),
                      static_cast<long>(nanoseconds % kSecond)};
  ::nanosleep(&span, nullptr);
}

uint64_t monotonic_time() { return time_by(CLOCK_MONOTONIC); }

uint64_t own_cpu_time() { return time_by(CLOCK_THREAD_CPUTIME_ID); }

Precedence::Precedence() : usual_(::getpriority(PRIO_PROCESS, 0)) {
  ::setpriority(PRIO_PROCESS, 0, PRIO_MIN);
}

Precedence::~Precedence() { ::setpriority(PRIO_PROCESS, 0, usual_); }

std::thread background_thread(std::function<void()> work) {
  struct Blocked {
    sigset_t all, before;
    Blocked() {
      ::sigfillset(&all);
      ::sigdelset(&all, SIGBUS);  // from a mapped file that has shrunk; fatal if blocked
      ::pthread_sigmask(SIG_BLOCK, &all, &before);
    }
    ~Blocked() { ::pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  } const blocked;
  return std::thread(std::move(work));
}

}  // namespace amdmem::record
