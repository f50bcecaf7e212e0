#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "amdmem/base/bytes.h"

namespace amdmem {

// Owns a descriptor; -1 is none.
class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int fd) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(other.release()) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor() { close(); }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int release() { return std::exchange(fd_, -1); }
  void close();

 private:
  int fd_ = -1;
};

// For paths that come from a recording: a FIFO or a device is never opened.
// On failure the result is empty and errno says why.
FileDescriptor open_regular_file(const std::string& path);

// Creates or truncates; throws.
FileDescriptor create_file(const std::string& path, unsigned mode = 0666);

// A nameless file in $TMPDIR, else /var/tmp; throws.
FileDescriptor create_scratch_file();

// A private folder in $TMPDIR, else /tmp, that goes with all that is in it; throws.
class ScratchDirectory {
 public:
  ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// Removes a file or a folder of amdmem's own, even one that a build has made read-only.
void remove_tree(const std::string& path);

uint64_t file_size(int fd);

// A whole regular file (sysfs and procfs included); nothing if unreadable or over `max_size`.
std::optional<std::string> read_file(const std::string& path, size_t max_size = size_t{1} << 28);

// A one-value file, without surrounding white space.
std::optional<std::string> read_value(const std::string& path);

// These fill `into` unless the input ends first, and return the count. `name` is for errors.
size_t read_at(int fd, uint64_t offset, std::span<std::byte> into, std::string_view name);
size_t read_next(int fd, std::span<std::byte> into, std::string_view name);

void write_all(int fd, Bytes bytes, std::string_view name);

// The file that a shell would run for `command`; empty if there is none.
std::string find_program(const std::string& command);

}  // namespace amdmem
