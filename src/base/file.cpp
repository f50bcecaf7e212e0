#include "amdmem/base/file.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "amdmem/base/error.h"
#include "amdmem/base/text.h"

namespace amdmem {
namespace {

template <class ReadSome>
size_t fill(std::span<std::byte> into, std::string_view name, ReadSome read_some) {
  size_t done = 0;
  while (done < into.size()) {
    const ssize_t count = TEMP_FAILURE_RETRY(read_some(into.subspan(done), done));
    if (count < 0) {
      const int cause = errno;
      throw system_error(fmt::format("cannot read {}", name), cause);
    }
    if (count == 0) break;
    done += count;
  }
  return done;
}

}  // namespace

void FileDescriptor::close() {
  if (fd_ >= 0) ::close(release());
}

FileDescriptor open_regular_file(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return {};
  if (!S_ISREG(status.st_mode)) {
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    return {};
  }
  // O_NONBLOCK also covers files that wait for data, such as /proc/kmsg.
  return FileDescriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

FileDescriptor create_file(const std::string& path, unsigned mode) {
  const std::string action = "cannot create " + path;
  FileDescriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode));
  if (!file) throw system_error(action, errno);
  return file;
}

FileDescriptor create_scratch_file() {
  const char* chosen = std::getenv("TMPDIR");
  // /var/tmp, unlike /tmp, is not kept in memory.
  const std::string directory = chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
  std::string path = directory + "/amdmem-XXXXXX";
  FileDescriptor file(::mkostemp(path.data(), O_CLOEXEC));
  if (!file) {
    throw Error(
        fmt::format("cannot create a scratch file in {}: {}", directory, std::strerror(errno)),
        "set TMPDIR to a writable directory");
  }
  ::unlink(path.c_str());
  return file;
}

ScratchDirectory::ScratchDirectory() {
  const char* folder = std::getenv("TMPDIR");
  path_ = std::string(folder != nullptr && *folder != '\0' ? folder : "/tmp") + "/amdmem-XXXXXX";
  if (::mkdtemp(path_.data()) == nullptr) {
    throw Error(system_error("cannot create " + path_, errno).what(),
                "set TMPDIR to a writable directory");
  }
  path_ = std::filesystem::canonical(path_);
}

ScratchDirectory::~ScratchDirectory() { remove_tree(path_); }

void remove_tree(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error, ignored;
  for (fs::recursive_directory_iterator at(path, error), end; !error && at != end;
       at.increment(error)) {
    if (fs::is_directory(at->symlink_status(ignored)))
      fs::permissions(*at, fs::perms::owner_all, fs::perm_options::add, ignored);
  }
  fs::remove_all(path, ignored);
}

uint64_t file_size(int fd) {
  struct stat status {};
  if (::fstat(fd, &status) != 0) throw system_error("cannot find a file's size", errno);
  return status.st_size;
}

std::optional<std::string> read_file(const std::string& path, size_t max_size) {
  const FileDescriptor file = open_regular_file(path);
  if (!file || file_size(file.get()) > max_size) return std::nullopt;
  std::string content;
  std::array<char, 1 << 16> block;
  while (content.size() <= max_size) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(file.get(), block.data(), block.size()));
    if (count < 0) break;
    if (count == 0) return content;
    content.append(block.data(), count);
  }
  return std::nullopt;
}

std::optional<std::string> read_value(const std::string& path) {
  auto content = read_file(path);
  if (content) absl::StripAsciiWhitespace(&*content);
  return content;
}

size_t read_at(int fd, uint64_t offset, std::span<std::byte> into, std::string_view name) {
  return fill(into, name, [&](std::span<std::byte> rest, size_t done) {
    return ::pread(fd, rest.data(), rest.size(), static_cast<off_t>(offset + done));
  });
}

size_t read_next(int fd, std::span<std::byte> into, std::string_view name) {
  return fill(into, name, [&](std::span<std::byte> rest, size_t /*done*/) {
    return ::read(fd, rest.data(), rest.size());
  });
}

void write_all(int fd, Bytes bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(fd, bytes.data(), bytes.size()));
    if (count < 0) {
      const int cause = errno;
      throw system_error(fmt::format("cannot write {}", name), cause);
    }
    bytes = bytes.subspan(count);
  }
}

std::string find_program(const std::string& command) {
  if (command.find('/') != std::string::npos) return command;
  const char* folders = std::getenv("PATH");
  for (const std::string_view folder : split(folders != nullptr ? folders : "/bin:/usr/bin", ':')) {
    const std::string path = std::filesystem::path(folder) / command;
    if (::access(path.c_str(), X_OK) == 0) return path;
  }
  return {};
}

}  // namespace amdmem
