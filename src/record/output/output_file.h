#pragma once

#include "amdmem/base/file.h"

namespace amdmem::record {

// Where a recording goes. A file is made under another name, so that until commit() an earlier
// recording is untouched, and is locked while it is written. A symbolic link is followed. Throws
// Error.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  [[nodiscard]] int fd() const { return file_.get(); }
  [[nodiscard]] std::string name() const { return path_ == "-" ? "standard output" : path_; }
  // Standard output, a FIFO or a device.
  [[nodiscard]] bool is_stream() const { return is_stream_; }

  // For a stream. Gives up on one that stays blocked after a signal to stop.
  void send(Bytes bytes) const;
  // Takes the real name; what had it becomes NAME.old.
  void commit();
  // Appends the date and time to the name, as perf does.
  void add_timestamp();

 private:
  void check_not_being_written() const;

  std::string path_, target_, temporary_path_;  // the second is the first with links followed
  FileDescriptor file_;
  bool is_stream_ = false;
};

}  // namespace amdmem::record
