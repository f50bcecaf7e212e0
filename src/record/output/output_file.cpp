#include "record/output/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <ctime>
#include <filesystem>

#include "amdmem/base/error.h"
#include "record/tasks/signal_watch.h"

namespace amdmem::record {
namespace {

constexpr int kWaitMilliseconds = 50;
// A reader gets this many waits to take more, once amdmem has been told to stop.
constexpr int kWaitsAfterStop = 40;

// The last link may lead to a file that does not exist yet.
std::string follow_links(const std::string& path) {
  std::filesystem::path target = path;
  for (std::error_code not_a_link;;) {
    const auto next = std::filesystem::read_symlink(target, not_a_link);
    if (not_a_link) return target;
    target = target.parent_path() / next;
  }
}

// A plain open of a FIFO would wait for its reader through any signal.
FileDescriptor open_stream(const std::string& path, bool is_fifo) {
  while (true) {
    FileDescriptor file(::open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
    if (file || errno != ENXIO || !is_fifo) return file;
    if (SignalWatch::stop_requested()) {
      throw Error(fmt::format("stopped while {} had no reader", path), "start its reader too");
    }
    pause_for(kWaitMilliseconds * 1'000'000ULL);
  }
}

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
  const bool exists = path_ != "-" && ::stat(path_.c_str(), &status) == 0;
  // Such as a loop of links, or one that the kernel will not follow for this user.
  if (path_ != "-" && !exists && errno != ENOENT) throw system_error(action, errno);
  // /dev/stdout is a link that must never be renamed, whatever it leads to.
  is_stream_ = path_ == "-" || path_.starts_with("/dev/std") || path_.starts_with("/dev/fd/") ||
               (exists && !S_ISREG(status.st_mode));
  if (path_ == "-") {
    file_ = FileDescriptor(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
    if ((::fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) == O_RDONLY) {
      throw Error("standard output is closed", "pipe it, or name a file with -o");
    }
  } else if (is_stream_) {
    file_ = open_stream(path_, S_ISFIFO(status.st_mode));
  } else {
    target_ = follow_links(path_);
    check_not_being_written();
    temporary_path_ = target_ + ".XXXXXX";
    file_ = FileDescriptor(::mkostemp(temporary_path_.data(), O_CLOEXEC));  // mode 0600
    if (file_) ::flock(file_.get(), LOCK_EX | LOCK_NB);
  }
  if (!file_) throw system_error(action, errno);
  if (::isatty(file_.get()) != 0) {
    throw UsageError("will not write a recording to a terminal", "pipe it, or name a file with -o");
  }
}

OutputFile::~OutputFile() {
  if (!temporary_path_.empty()) ::unlink(temporary_path_.c_str());
}

void OutputFile::check_not_being_written() const {
  const FileDescriptor earlier = open_regular_file(target_);
  if (earlier && ::flock(earlier.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error("another recorder is writing " + path_,
                "wait for it, or name another file with -o");
  }
}

void OutputFile::send(Bytes bytes) const {
  for (int waits = 0; !bytes.empty();) {
    pollfd stream{file_.get(), POLLOUT};
    // A pipe that is ready takes this much without blocking.
    const size_t size = std::min<size_t>(bytes.size(), PIPE_BUF);
    const ssize_t count =
        ::poll(&stream, 1, kWaitMilliseconds) > 0 ? ::write(file_.get(), bytes.data(), size) : 0;
    if (count > 0) {
      bytes = bytes.subspan(count);
      waits = 0;
    } else if (const int cause = errno; count < 0 && cause != EAGAIN && cause != EINTR) {
      throw system_error("cannot write " + name(), cause);
    } else if (SignalWatch::stop_requested() && ++waits > kWaitsAfterStop) {
      throw Error(fmt::format("stopped while {} was not being read", name()),
                  "keep its reader going, or name a file with -o");
    }
  }
}

void OutputFile::commit() {
  if (is_stream_) return;
  // Of two recorders that start together, only one finds the name free.
  const bool is_ours = ::renameat2(AT_FDCWD, temporary_path_.c_str(), AT_FDCWD, target_.c_str(),
                                   RENAME_NOREPLACE) == 0;
  if (!is_ours) {
    check_not_being_written();
    struct stat status {};
    if (::stat(target_.c_str(), &status) == 0 && status.st_size > 0) {
      rename_file(target_, target_ + ".old");
    }
    rename_file(temporary_path_, target_);
  }
  temporary_path_.clear();
}

void OutputFile::add_timestamp() {
  std::string stamped;
  uint64_t stamp = timestamp();
  do {
    stamped = fmt::format("{}.{}", target_, stamp++);
  } while (::access(stamped.c_str(), F_OK) == 0);
  rename_file(target_, stamped);
  path_ = target_ = stamped;
}

}  // namespace amdmem::record
