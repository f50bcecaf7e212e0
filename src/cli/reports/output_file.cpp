#include "output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "amdmem/base/error.h"
#include "amdmem/base/file.h"
#include "amdmem/perfdata/format.h"
#include "amdmem/symbols/open_binaries.h"

namespace amdmem::cli {
namespace {

bool is_recording(const std::string& path) {
  const FileDescriptor file = open_regular_file(path);
  uint64_t magic = 0;
  if (file) read_at(file.get(), 0, std::as_writable_bytes(std::span(&magic, 1)), path);
  return magic == perfdata::kMagic || magic == byte_swapped(perfdata::kMagic) ||
         magic == perfdata::kLegacyMagic;
}

void write_into(const FileDescriptor& file, const std::string& name,
                const std::function<void(Output&)>& write) {
  Output out(file.get(), name);
  write(out);
  out.flush();
}

// Even a link to a file that does not exist yet stays a link.
std::filesystem::path without_links(std::filesystem::path path) {
  constexpr int kMaxLinks = 40;
  std::error_code ignored;
  for (int links = 0; links < kMaxLinks && std::filesystem::is_symlink(path, ignored); ++links) {
    path = path.parent_path() / std::filesystem::read_symlink(path, ignored);
  }
  return path;
}

void replace_file(const std::string& path, mode_t mode, const std::function<void(Output&)>& write) {
  const std::filesystem::path target = without_links(path);
  std::string unfinished = target.parent_path() / ".amdmem-XXXXXX";
  const FileDescriptor file(mkostemp(unfinished.data(), O_CLOEXEC));
  if (!file) throw system_error("cannot create " + path, errno);
  try {
    write_into(file, path, write);
    symbols::check_binaries_unchanged();
    fchmod(file.get(), mode);
    if (rename(unfinished.c_str(), target.c_str()) != 0)
      throw system_error("cannot create " + path, errno);
  } catch (...) {
    unlink(unfinished.c_str());
    throw;
  }
}

mode_t mode_of_a_new_file() {
  const mode_t mask = umask(0);
  umask(mask);
  return DEFFILEMODE & ~mask;
}

}  // namespace

bool output_is_a_file() {
  struct stat output {};
  return fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode);
}

void write_output_file(const std::string& path, Console& console,
                       const std::function<void(Output&)>& write) {
  if (path == "-") return write(console.out);
  if (is_recording(path)) {
    throw UsageError(fmt::format("will not write over the recording {}", path),
                     "name another file for the output; -i names the recording to read");
  }
  std::signal(SIGXFSZ, SIG_IGN);  // so that a limit on file size is an error like any other
  struct stat older {};
  if (stat(path.c_str(), &older) != 0) return replace_file(path, mode_of_a_new_file(), write);
  // A device, a pipe, or a name such as /dev/stdout for a file that someone else has open.
  if (!S_ISREG(older.st_mode) || path.starts_with("/dev/fd/") || path.starts_with("/dev/std") ||
      path.starts_with("/proc/"))
    return write_into(create_file(path), path, write);
  if (access(path.c_str(), W_OK) != 0) throw system_error("cannot create " + path, errno);
  replace_file(path, older.st_mode & ACCESSPERMS, write);
}

}  // namespace amdmem::cli
