#pragma once

#include "amdmem/base/file.h"
#include "amdmem/symbols/symbolizer.h"

// A tar file of a recording and of the files that its names come from.
namespace amdmem::symbols {

class HeapIndex;

struct ArchiveSummary {
  size_t files = 0;  // besides the recording
  uint64_t bytes = 0;
};

// Throws Error, and then leaves any earlier file at `path` as it was.
ArchiveSummary write_archive(const std::string& path, const perfdata::Recording& recording,
                             const AddressSpaces& spaces, const HeapIndex& heap,
                             ObjectFiles& files);

bool is_archive(const std::string& path);
// A scratch copy of the recording in it. Throws Error.
FileDescriptor unpack_recording(const std::string& path);

}  // namespace amdmem::symbols
