#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "amdmem/base/bytes.h"
#include "amdmem/perfdata/event.h"
#include "amdmem/perfdata/features.h"

namespace amdmem::perfdata {

struct WriteOptions {
  bool pipe = false;          // never seeks; features go first, as records
  int compression_level = 0;  // zstd's; 0 is none
  // If set, it does the writing in place of a plain write, which may block for good.
  std::function<void(Bytes)> send;
};

// Writes a perf.data to a descriptor that it does not own. Until finish(), a file is what perf
// calls unfinished: readable up to the last flush(), but without features. Throws Error.
class Writer {
 public:
  // With several events, each needs ids and PERF_SAMPLE_IDENTIFIER. `name` is for errors.
  Writer(int fd, std::string name, std::vector<Event> events, Features features,
         const WriteOptions& options = {});
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  // Whole records; see encode.h.
  void write(Bytes records);
  // Promises that nothing from now on is older than what came before the previous round's end.
  void end_round();
  void flush();
  void finish();

  // Changes to these count until finish(), except in a pipe, where they have gone out already.
  Features& features() { return features_; }
  perf_event_attr& attr(size_t event) { return events_[event].attr; }

  // Bytes so far, counting those that wait for compression at their full size.
  [[nodiscard]] uint64_t size() const { return written_ + ready_.size() + plain_.size(); }

 private:
  class Compressor;

  [[nodiscard]] ByteBuffer file_header(uint64_t data_size, const std::vector<uint32_t>& ids) const;
  void put_pipe_header();
  void compress_pending();
  void send(Bytes bytes);

  int fd_;
  std::string name_;
  std::vector<Event> events_;
  Features features_;
  WriteOptions options_;
  std::unique_ptr<Compressor> compressor_;
  ByteBuffer plain_, ready_;
  uint64_t data_offset_ = 0, written_ = 0;
};

}  // namespace amdmem::perfdata
