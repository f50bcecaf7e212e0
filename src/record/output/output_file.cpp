#include "record/output/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

#include "amdmem/base/error.h"

namespace amdmem::record {
namespace {

void rename_file(const std::string& from, const std::string& to) {
  const std::string action = fmt::format("cannot rename {} to {}", from, to);
  if (::rename(from.c_str(), to.c_str()) != 0) throw system_error(action, errno);
}

// To a hundredth of a second.
uint64_t timestamp() {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  tm local{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y%m%d%H%M%S", ::localtime_r(&now.tv_sec, &local));
  return std::strtoull(text.data(), nullptr, 10) * 100 + now.tv_nsec / 10'000'000;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  const std::string action = "cannot create " + name();
  struct stat status {};
  // /dev/stdout is a link that must never be renamed, whatever it leads to.
  is_stream_ = path_ == "-" || path_.starts_with("/dev/std") || path_.starts_with("/dev/fd/") ||
               (::stat(path_.c_str(), &status) == 0 && !S_ISREG(status.st_mode));
  if (path_ == "-") {
    file_ = FileDescriptor(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else if (is_stream_) {
    file_ = FileDescriptor(::open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
  } else {
    temporary_path_ = path_ + ".XXXXXX";
    file_ = FileDescriptor(::mkostemp(temporary_path_.data(), O_CLOEXEC));  // mode 0600
  }
  if (!file_) throw system_error(action, errno);
  if (::isatty(file_.get()) != 0) {
    throw UsageError("will not write a recording to a terminal", "pipe it, or name a file with -o");
  }
}

OutputFile::~OutputFile() {
  if (!temporary_path_.empty()) ::unlink(temporary_path_.c_str());
}

void OutputFile::commit() {
  if (is_stream_) return;
  struct stat status {};
  if (::stat(path_.c_str(), &status) == 0 && status.st_size > 0) rename_file(path_, path_ + ".old");
  rename_file(temporary_path_, path_);
  temporary_path_.clear();
}

void OutputFile::add_timestamp() {
  std::string stamped;
  uint64_t stamp = timestamp();
  do {
    stamped = fmt::format("{}.{}", path_, stamp++);
  } while (::access(stamped.c_str(), F_OK) == 0);
  rename_file(path_, stamped);
  path_ = stamped;
}

}  // namespace amdmem::record
