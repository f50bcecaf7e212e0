#pragma once

#include "contents.h"

namespace amdmem::perfdata {

struct FileLayout {
  bool swapped = false;
  bool pipe_mode = false;
  bool unfinished = false;  // the recorder died: no data size and no feature sections
  bool cut_off = false;     // it was finished, and has lost its end since
  uint64_t data_offset = 0, data_size = UINT64_MAX;
};

// Checks the first kPipeHeaderSize bytes, or as many as there are.
FileLayout read_magic(Bytes start, const std::string& path);

// Reads the rest of a file-mode header, with its events and features.
void read_file_header(int fd, FileLayout& layout, Recording::Contents& contents,
                      Diagnostics& diagnostics);

}  // namespace amdmem::perfdata
