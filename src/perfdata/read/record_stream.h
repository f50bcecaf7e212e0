#pragma once

#include "file_header.h"
#include "indexer.h"

namespace amdmem::perfdata {

// Records that cannot be read again where they came from, kept plain in a scratch file.
class Spool {
 public:
  Spool(Recording::Contents& contents, Indexer& indexer) : contents_(contents), indexer_(indexer) {}

  // The records lie back to back in one buffer, which must last until flush().
  void add(Record record);
  void flush();
  [[nodiscard]] bool in_use() const { return stream_ != kNone; }

 private:
  Recording::Contents& contents_;
  Indexer& indexer_;
  uint32_t stream_ = kNone;
  uint64_t size_ = 0;
  Bytes unwritten_;
};

struct StreamSource {
  uint32_t stream = 0;  // index into the contents' streams
  bool seekable = true;
  FileLayout layout;
};

// Hands one file's records to the indexer. False if the file ends inside a record.
bool index_stream(const StreamSource& source, Recording::Contents& contents, Indexer& indexer,
                  Spool& spool, Diagnostics& diagnostics);

}  // namespace amdmem::perfdata
