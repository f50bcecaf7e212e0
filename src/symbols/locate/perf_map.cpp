#include "amdmem/symbols/perf_map.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace amdmem::symbols {

FileDescriptor open_unless_linked(const std::string& path) {
  struct stat status {};
  const auto is_plain = [&] { return S_ISREG(status.st_mode) && status.st_nlink == 1; };
  // Opening a device can have effects. The name may change hands before it is opened, though.
  if (::lstat(path.c_str(), &status) != 0 || !is_plain()) return {};
  FileDescriptor file(
      ::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!file || ::fstat(file.get(), &status) != 0 || !is_plain()) return {};
  return file;
}

std::optional<PerfMap> read_perf_map(const std::string& path) {
  constexpr off_t kLargestPerfMap = 256 << 20;
  const FileDescriptor file = open_unless_linked(path);
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0 || status.st_size > kLargestPerfMap)
    return std::nullopt;
  PerfMap map{std::string(status.st_size, '\0'), status.st_mtime};
  map.text.resize(read_at(file.get(), 0, std::as_writable_bytes(std::span(map.text)), path));
  return map;
}

}  // namespace amdmem::symbols
