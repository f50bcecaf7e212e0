#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>

#include "amdmem/base/diagnostics.h"
#include "amdmem/base/text.h"

namespace amdmem::cli {

class StderrDiagnostics : public Diagnostics {
 public:
  // Messages quote names from recordings, so all of them are made printable here.
  void print_line(std::string_view prefix, std::string_view message) {
    erase_progress();
    std::fputs(fmt::format("{}{}\n", prefix, printable(message)).c_str(), stderr);
  }

 protected:
  void show_warning(const std::string& message) override {
    print_line("amdmem: warning: ", message);
  }
  void show_note(const std::string& message) override { print_line("amdmem: ", message); }
  void show_progress(std::string_view step, uint64_t done, uint64_t total) override {
    if (done >= total) return erase_progress();
    if (!on_terminal_ || Clock::now() < next_progress_) return;
    next_progress_ = Clock::now() + std::chrono::milliseconds(100);
    std::fputs(fmt::format("\r{}: {}%\x1b[K", step, done * 100 / total).c_str(), stderr);
    progress_shown_ = true;
  }

 private:
  using Clock = std::chrono::steady_clock;

  void erase_progress() {
    if (progress_shown_) std::fputs("\r\x1b[K", stderr);
    progress_shown_ = false;
  }

  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool progress_shown_ = false;
  // Short runs stay quiet.
  Clock::time_point next_progress_ = Clock::now() + std::chrono::milliseconds(500);
};

}  // namespace amdmem::cli
