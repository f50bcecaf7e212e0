#pragma once

#include <sys/types.h>

#include "amdmem/base/file.h"
#include "amdmem/record/target.h"

namespace amdmem::record {

// The user's command, forked but held until its events are open. Create it before changing any
// limit, so that it inherits them as they were.
class Workload {
 public:
  // For a run that nobody watches. It is asked to end if amdmem is killed.
  struct Aside {
    std::optional<int64_t> input_position;  // in the file on standard input; else it has none
    int output = -1, errors = -1;
    std::string directory;  // empty: the current one
  };
  struct Setup {
    std::vector<std::pair<std::string, std::string>> environment;  // added
    bool stdout_to_stderr = false;
    std::optional<Aside> aside;
  };

  Workload(std::vector<std::string> command, const Setup& setup);
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  // A command that was never started never runs; one that was is waited for.
  ~Workload();

  [[nodiscard]] pid_t pid() const { return pid_; }
  // Returns once the command has been executed; throws Error if it could not be.
  void start();
  // Leaves the process in /proc until wait().
  [[nodiscard]] bool has_ended() const;
  Ending wait();

 private:
  std::vector<std::string> command_;
  pid_t pid_ = -1;
  FileDescriptor gate_;
  bool reaped_ = false;
};

// Does not reap it.
bool child_has_ended(pid_t pid);

}  // namespace amdmem::record
