#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace amdmem {

// A failure that the user can act on. Only the cli layer prints it.
class Error : public std::runtime_error {
 public:
  Error(const std::string& cause, std::string remedy);
  [[nodiscard]] const std::string& remedy() const { return remedy_; }

 private:
  std::string remedy_;
};

// The command line is wrong: exit status 2 rather than 1.
class UsageError : public Error {
 public:
  using Error::Error;
};

// "<action>: <strerror>", with the usual remedy for that errno.
Error system_error(std::string_view action, int error_number);

}  // namespace amdmem
