#pragma once

#include <cstdio>

#include "amdmem/cli/command.h"
#include "amdmem/render/terminal.h"

namespace amdmem::cli {

// While it lives, text for a terminal goes through $PAGER (less by default; empty or "cat" for
// none). Make one once the analysis is done, so that warnings and progress come first.
class Pager {
 public:
  // What happens when the user leaves the pager before the text ends.
  enum class OnLeaving {
    kCarryOn,  // the rest is thrown away, and the command still decides its exit status
    kExit,     // for text that may take long to finish
  };

  explicit Pager(Console& console, OnLeaving on_leaving = OnLeaving::kCarryOn);
  Pager(const Pager&) = delete;
  Pager& operator=(const Pager&) = delete;
  // Waits for the user to leave the pager.
  ~Pager();

  // Of the terminal or file behind the pager.
  [[nodiscard]] const render::Style& style() const { return style_; }

 private:
  Output& out_;
  render::Style style_;
  FILE* pipe_ = nullptr;
  void (*on_closed_pipe_)(int) = nullptr;
};

}  // namespace amdmem::cli
