#include "amdmem/base/error.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>

namespace amdmem {
namespace {

const char* usual_remedy(int error_number) {
  switch (error_number) {
    case ENOENT:
    case ENOTDIR:
      return "check the path";
    case EISDIR:
      return "name a file, not a directory";
    case EACCES:
    case EPERM:
      return "check the permissions, or run as a user who has them";
    case ENOSPC:
    case EDQUOT:
      return "free some space, or write to another file system";
    case EFBIG:
      return "raise the limit on file size (ulimit -f), or write to another file system";
    case EROFS:
      return "write to another file system";
    case EMFILE:
      return "raise the limit on open files (ulimit -n)";
    case ENOMEM:
      return "free some memory, or raise the limit (ulimit -v)";
    default:
      return "remove the cause and try again";
  }
}

}  // namespace

Error::Error(const std::string& cause, std::string remedy)
    : std::runtime_error(cause), remedy_(std::move(remedy)) {}

Error system_error(std::string_view action, int error_number) {
  return {fmt::format("{}: {}", action, std::strerror(error_number)), usual_remedy(error_number)};
}

}  // namespace amdmem
