#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace amdmem {

// Buffered text for a descriptor, or for memory. A failed write throws Error; a closed pipe
// ends the process through SIGPIPE. Nothing is flushed on destruction.
class Output {
 public:
  // Collects everything, for text().
  Output() = default;
  Output(int fd, std::string name) : fd_(fd), name_(std::move(name)) {}

  void write(std::string_view text);
  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    write(fmt::format(format, std::forward<Args>(args)...));
  }
  void flush();
  // Sends later text elsewhere, such as to a pager.
  void redirect(int fd);

  [[nodiscard]] const std::string& text() const { return buffer_; }

 private:
  int fd_ = -1;
  std::string name_;
  std::string buffer_;
};

}  // namespace amdmem
