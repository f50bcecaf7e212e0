#pragma once

#include <sys/types.h>

#include "amdmem/base/file.h"
#include "amdmem/record/target.h"

namespace amdmem::record {

// The user's command, forked but held until its events are open. Create it before changing any
// signal or limit, so that it inherits them as they were.
class Workload {
 public:
  struct Setup {
    std::vector<std::pair<std::string, std::string>> environment;  // added
    bool stdout_to_stderr = false;
    // In a process group of its own, with no output, and killed if amdmem is. Its input is the file
    // on standard input from that offset, or none.
    bool is_aside = false;
    std::optional<int64_t> input_offset;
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

}  // namespace amdmem::record
