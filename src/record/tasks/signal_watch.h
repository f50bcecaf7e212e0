#pragma once

#include <csignal>
#include <cstdint>
#include <functional>
#include <map>
#include <thread>

namespace amdmem::record {

// While it lives, signals that would end amdmem are noted instead, and reach the command as if
// they had been sent to it. Of nested ones, the innermost has the command.
class SignalWatch {
 public:
  // `command` may be 0. With `switches`, SIGUSR2 is amdmem's own.
  SignalWatch(pid_t command, bool switches);
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;
  ~SignalWatch();

  // The first that asked amdmem to stop, under any watch so far; else 0.
  [[nodiscard]] static int stop_signal();
  [[nodiscard]] static bool stop_requested() { return stop_signal() != 0; }
  [[nodiscard]] static bool reader_left();  // of a pipe that was written to
  [[nodiscard]] static bool take_switch_request();
  // After a fork: ignores again what amdmem was started ignoring, and catches nothing.
  static void undo_in_child();

 private:
  const SignalWatch* outer_;
  pid_t outer_command_;
  std::map<int, struct sigaction> previous_;
};

// Returns early on a signal, the command's end included.
void pause_for(uint64_t nanoseconds);
uint64_t monotonic_time();
// The calling thread's, in nanoseconds.
uint64_t own_cpu_time();

// While it lives, this thread and those that it starts run ahead of the workload, if this user may
// ask for that. Among a thousand busy threads, a fair share is too little to keep up.
class Precedence {
 public:
  Precedence();
  Precedence(const Precedence&) = delete;
  Precedence& operator=(const Precedence&) = delete;
  ~Precedence();

 private:
  int usual_;
};

// A thread that leaves all signals to the others.
std::thread background_thread(std::function<void()> work);

}  // namespace amdmem::record
