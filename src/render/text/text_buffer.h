#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace amdmem::render {

// For output of millions of lines, where parsing a format string for each field would dominate.
class TextBuffer {
 public:
  // Write at most `bytes` from the result, then call commit().
  char* reserve(size_t bytes) {
    if (size_ + bytes > bytes_.size()) bytes_.resize(2 * (size_ + bytes));
    return bytes_.data() + size_;
  }
  void commit(const char* end) { size_ = end - bytes_.data(); }

  TextBuffer& put(std::string_view text) {
    commit(std::copy(text.begin(), text.end(), reserve(text.size())));
    return *this;
  }
  TextBuffer& put(char letter) {
    *reserve(1) = letter;
    ++size_;
    return *this;
  }
  // Enough of `fill` to make `used` bytes into `width`.
  TextBuffer& pad(size_t used, size_t width, char fill = ' ') {
    if (used < width) commit(std::fill_n(reserve(width - used), width - used, fill));
    return *this;
  }
  TextBuffer& right(std::string_view text, size_t width, char fill = ' ') {
    return pad(text.size(), width, fill).put(text);
  }
  template <class Integer>
  TextBuffer& decimal(Integer value, size_t width = 0, char fill = ' ') {
    char digits[24];
    return right({digits, std::to_chars(digits, std::end(digits), value).ptr}, width, fill);
  }
  TextBuffer& hex(uint64_t value, size_t width = 0, char fill = ' ') {
    const size_t count = (std::bit_width(value | 1) + 3) / 4;
    char* const end = pad(count, width, fill).reserve(count) + count;
    for (char* at = end; at != end - count; value >>= 4) *--at = "0123456789abcdef"[value & 15];
    commit(end);
    return *this;
  }

  void clear() { size_ = 0; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] std::string_view text() const { return {bytes_.data(), size_}; }

 private:
  std::vector<char> bytes_;
  size_t size_ = 0;
};

}  // namespace amdmem::render
