#pragma once

#include <cstdio>

#include "amdmem/cli/command.h"
#include "amdmem/render/terminal.h"

namespace amdmem::cli {

// While it lives, text for a terminal goes through $PAGER (less by default; empty or "cat" for
// none). Make one once the analysis is done, so that warnings and progress come first.
class Pager {
 public:
  explicit Pager(Console& console);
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
