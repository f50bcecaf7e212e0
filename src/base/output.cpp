#include "amdmem/base/output.h"

#include <utility>

#include "amdmem/base/file.h"

namespace amdmem {

void Output::write(std::string_view text) {
  constexpr size_t kBlockSize = 1 << 16;
  if (fd_ >= 0 && text.size() >= kBlockSize) {
    flush();
    write_all(fd_, bytes_of(text), name_);
    return;
  }
  buffer_ += text;
  if (buffer_.size() >= kBlockSize) flush();
}

void Output::flush() {
  if (fd_ < 0) return;
  write_all(fd_, bytes_of(buffer_), name_);
  buffer_.clear();
}

void Output::redirect(int fd) {
  flush();
  fd_ = fd;
}

}  // namespace amdmem
