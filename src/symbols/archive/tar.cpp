#include "symbols/archive/tar.h"

#include <fmt/format.h>
#include <sys/sendfile.h>

#include <charconv>
#include <ctime>
#include <numeric>

#include "amdmem/base/error.h"

namespace amdmem::symbols {
namespace {

constexpr size_t kBlock = 512, kNameSize = 100;
constexpr size_t kSizeAt = 124, kSizeDigits = 11, kChecksumAt = 148, kTypeAt = 156, kMagicAt = 257;
constexpr std::string_view kMagic = "ustar";
constexpr uint8_t kBinarySize = 0x80;  // GNU's mark on a size too large for its octal digits

std::string read_block(int fd, uint64_t offset, const std::string& path) {
  std::string block(kBlock, '\0');
  block.resize(read_at(fd, offset, std::as_writable_bytes(std::span(block)), path));
  return block;
}

bool is_header(std::string_view block) {
  return block.size() == kBlock && block.substr(kMagicAt).starts_with(kMagic) &&
         !block.starts_with("PERF");
}

uint64_t size_in(const std::string& header) {
  uint64_t size = 0;
  if (static_cast<uint8_t>(header[kSizeAt]) != kBinarySize) {
    std::from_chars(&header[kSizeAt], &header[kSizeAt + kSizeDigits], size, 8);
    return size;
  }
  for (size_t i = 1; i <= kSizeDigits; ++i)
    size = size << 8 | static_cast<uint8_t>(header[kSizeAt + i]);
  return size;
}

void copy_bytes(int from, uint64_t offset, uint64_t size, int to, const std::string& action) {
  for (auto at = static_cast<off_t>(offset); size > 0;) {
    const ssize_t count = sendfile(to, from, &at, size);
    if (count <= 0) throw system_error(action, count < 0 ? errno : EIO);
    size -= count;
  }
}

}  // namespace

void TarWriter::write_header(const std::string& name, uint64_t size) {
  if (name.size() >= kNameSize) throw Error(name + " is too long a name to archive", "rename it");
  std::string header(kBlock, '\0');
  const auto put = [&](size_t at, std::string_view text) { header.replace(at, text.size(), text); };
  put(0, name);
  // Mode, owner, group, size, time and a blank checksum.
  put(kNameSize, fmt::format("0000600{0}0000000{0}0000000{0}{1:011o}{0}{2:011o}{0}        0", '\0',
                             size % (uint64_t{1} << 3 * kSizeDigits), std::time(nullptr)));
  if (size >> 3 * kSizeDigits != 0) {
    header[kSizeAt] = static_cast<char>(kBinarySize);
    for (size_t i = kSizeDigits; i > 0; --i, size >>= 8)
      header[kSizeAt + i] = static_cast<char>(size);
  }
  put(kMagicAt, fmt::format("{}{}00", kMagic, '\0'));
  const unsigned sum =
      std::accumulate(header.begin(), header.end(), 0U,
                      [](unsigned total, char c) { return total + static_cast<uint8_t>(c); });
  put(kChecksumAt, fmt::format("{:06o}{}", sum, '\0'));
  write_all(fd_, bytes_of(header), path_);
}

void TarWriter::pad(uint64_t size) {
  write_all(fd_, bytes_of(std::string(round_up(size, kBlock) - size, '\0')), path_);
}

void TarWriter::add(const std::string& name, Bytes contents) {
  write_header(name, contents.size());
  write_all(fd_, contents, path_);
  pad(contents.size());
}

void TarWriter::add_file(const std::string& name, const std::string& source) {
  const FileDescriptor file = open_regular_file(source);
  if (!file) throw system_error("cannot open " + source, errno);
  const uint64_t size = file_size(file.get());
  write_header(name, size);
  copy_bytes(file.get(), 0, size, fd_, "cannot write " + path_);
  pad(size);
}

uint64_t TarWriter::finish() {
  write_all(fd_, bytes_of(std::string(2 * kBlock, '\0')), path_);
  return file_size(fd_);
}

bool TarReader::has_magic(const std::string& path) {
  const FileDescriptor file = open_regular_file(path);
  return file && is_header(read_block(file.get(), 0, path));
}

TarReader::TarReader(const std::string& path) : path_(path), file_(open_regular_file(path)) {
  if (!file_) throw system_error("cannot open " + path, errno);
  const uint64_t total = file_size(file_.get());
  for (uint64_t offset = 0;;) {
    const std::string header = read_block(file_.get(), offset, path);
    if (header == std::string(kBlock, '\0')) return;
    offset += kBlock;
    if (!is_header(header) || size_in(header) > total - offset)
      throw Error(path + " is cut short or damaged",
                  "copy it again, or make it anew with amdmem archive");
    std::string name = header.substr(0, std::min(header.find('\0'), kNameSize));
    if (name.starts_with("./")) name.erase(0, 2);
    if (header[kTypeAt] == '0') members_[name] = {offset, size_in(header)};
    offset += round_up(size_in(header), kBlock);
  }
}

std::optional<std::string> TarReader::read(const std::string& name) const {
  const auto member = members_.find(name);
  if (member == members_.end()) return std::nullopt;
  std::string contents(member->second.size, '\0');
  read_at(file_.get(), member->second.offset, std::as_writable_bytes(std::span(contents)), path_);
  return contents;
}

bool TarReader::copy(const std::string& name, int to) const {
  const auto member = members_.find(name);
  if (member == members_.end()) return false;
  copy_bytes(file_.get(), member->second.offset, member->second.size, to, "cannot unpack " + path_);
  return true;
}

}  // namespace amdmem::symbols
