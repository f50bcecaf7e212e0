#include "amdmem/base/startup.h"

#include <fcntl.h>
#include <unistd.h>

#include <initializer_list>

#include <csignal>

namespace amdmem {

void prepare_process() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(fd, F_GETFD) >= 0) continue;
    ::open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
  }
  // Unlike ignoring a signal, catching it ends at exec.
  if (std::signal(SIGXFSZ, [](int) {}) == SIG_IGN) std::signal(SIGXFSZ, SIG_IGN);
}

}  // namespace amdmem
