#pragma once

#include <map>

#include "amdmem/base/file.h"

// As much of the tar format as archives use: regular files with short names.
namespace amdmem::symbols {

class TarWriter {
 public:
  TarWriter(int fd, std::string path) : fd_(fd), path_(std::move(path)) {}

  void add(const std::string& name, Bytes contents);
  void add_file(const std::string& name, const std::string& source);
  // Returns the size.
  uint64_t finish();

 private:
  void write_header(const std::string& name, uint64_t size);
  void pad(uint64_t size);

  int fd_;
  std::string path_;
};

class TarReader {
 public:
  static bool has_magic(const std::string& path);
  // Throws Error if the file is cut short or damaged.
  explicit TarReader(const std::string& path);

  [[nodiscard]] std::optional<std::string> read(const std::string& name) const;
  // False if there is no such member.
  bool copy(const std::string& name, int to) const;

 private:
  struct Extent {
    uint64_t offset = 0, size = 0;
  };

  std::string path_;
  FileDescriptor file_;
  std::map<std::string, Extent> members_;
};

}  // namespace amdmem::symbols
