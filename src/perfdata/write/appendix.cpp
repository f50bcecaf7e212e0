#include "amdmem/perfdata/appendix.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "amdmem/base/error.h"
#include "amdmem/base/file.h"

namespace amdmem::perfdata {
namespace {

struct AppendixEnd {
  uint64_t size = 0;
  std::array<char, 8> magic{'A', 'M', 'D', 'M', 'R', 'U', 'N', 'S'};
};

}  // namespace

void write_appendix(const std::string& path, Bytes contents) {
  const FileDescriptor file(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NONBLOCK));
  if (!file) throw system_error("cannot add to " + path, errno);
  const auto size = static_cast<off_t>(file_size(file.get()));
  try {
    write_all(file.get(),
              ByteBuffer().put_bytes(contents).put(AppendixEnd{contents.size()}).bytes(), path);
  } catch (const Error&) {
    if (::ftruncate(file.get(), size) != 0) throw system_error("cannot restore " + path, errno);
    throw;
  }
}

std::string read_appendix(const std::string& path) {
  const FileDescriptor file =
      path == "-" ? FileDescriptor(::dup(STDIN_FILENO)) : open_regular_file(path);
  const uint64_t size = file ? file_size(file.get()) : 0;
  AppendixEnd end;
  if (size < sizeof end) return "";
  read_at(file.get(), size - sizeof end, std::as_writable_bytes(std::span(&end, 1)), path);
  if (end.magic != AppendixEnd().magic || end.size > size - sizeof end) return "";
  std::string contents(end.size, '\0');
  read_at(file.get(), size - sizeof end - end.size, std::as_writable_bytes(std::span(contents)),
          path);
  return contents;
}

}  // namespace amdmem::perfdata
