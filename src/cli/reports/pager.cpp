#include "pager.h"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "amdmem/base/error.h"

namespace amdmem::cli {
namespace {

// The user left the pager early. It may still be restoring the terminal, so outlive it.
void finish_after_pager(int /*signal*/) {
  wait(nullptr);
  _exit(kSuccess);
}

}  // namespace

Pager::Pager(Console& console, OnLeaving on_leaving)
    : out_(console.out), style_(render::style_for(STDOUT_FILENO)) {
  const char* chosen = std::getenv("PAGER");
  const std::string pager = chosen == nullptr ? "less" : chosen;
  if (isatty(STDOUT_FILENO) == 0 || pager.empty() || pager == "cat") return;
  // A pager that is not installed (status 127) must not swallow the report.
  const std::string script =
      fmt::format("export LESS=\"${{LESS-FRSX}}\"; {{ {}\n}} {}; [ $? != 127 ] || cat{}", pager,
                  chosen == nullptr ? "2>/dev/null" : "",
                  on_leaving == OnLeaving::kCarryOn ? "; cat >/dev/null" : "");
  pipe_ = popen(script.c_str(), "we");
  if (pipe_ == nullptr) return;
  on_closed_pipe_ = std::signal(SIGPIPE, finish_after_pager);
  out_.redirect(fileno(pipe_));
}

Pager::~Pager() {
  if (pipe_ == nullptr) return;
  try {
    out_.redirect(STDOUT_FILENO);
  } catch (const Error&) {
    // The text stays buffered, so the final flush meets the same error and reports it.
  }
  pclose(pipe_);
  std::signal(SIGPIPE, on_closed_pipe_);
}

}  // namespace amdmem::cli
