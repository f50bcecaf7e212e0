#include "output_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include "amdmem/base/error.h"
#include "amdmem/base/file.h"
#include "amdmem/perfdata/format.h"

namespace amdmem::cli {
namespace {

bool is_recording(const std::string& path) {
  const FileDescriptor file = open_regular_file(path);
  uint64_t magic = 0;
  if (file) read_at(file.get(), 0, std::as_writable_bytes(std::span(&magic, 1)), path);
  return magic == perfdata::kMagic || magic == byte_swapped(perfdata::kMagic) ||
         magic == perfdata::kLegacyMagic;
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
  const FileDescriptor file = create_file(path);
  Output out(file.get(), path);
  write(out);
  out.flush();
}

}  // namespace amdmem::cli
