#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string_view>

namespace amdmem::render {

// For output of millions of lines, where parsing a format string for each field would dominate.
class TextBuffer {
 public:
  // Write at most `bytes` from the result, then call commit().
  char* reserve(size_t bytes) {
    if (bytes + kSlack > static_cast<size_t>(limit_ - end_)) [[unlikely]]
      grow(bytes);
    return end_;
  }
  void commit(char* end) { end_ = end; }

  TextBuffer& put(std::string_view text) {
    end_ = std::copy(text.begin(), text.end(), reserve(text.size()));
    return *this;
  }
  TextBuffer& put(char letter) {
    *reserve(1) = letter;
    ++end_;
    return *this;
  }
  // Enough of `fill` to make `used` bytes into `width`.
  TextBuffer& pad(size_t used, size_t width, char fill = ' ') {
    if (used >= width) return *this;
    const size_t count = width - used;
    char* const start = reserve(count);
    // Fills of a fixed size are a few instructions rather than a call.
    std::memset(start, fill, kSlack);
    end_ = start + count;
    for (char* at = start + kSlack; at < end_; at += kSlack) std::memset(at, fill, kSlack);
    return *this;
  }
  TextBuffer& right(std::string_view text, size_t width) {
    return pad(text.size(), width).put(text);
  }
  // The lowest `count` decimal digits.
  TextBuffer& digits(uint64_t value, size_t count) {
    char* const start = reserve(count);
    for (size_t i = count; i-- > 0; value /= 10) start[i] = static_cast<char>('0' + value % 10);
    end_ = start + count;
    return *this;
  }
  [[gnu::always_inline]] TextBuffer& decimal(uint64_t value, size_t width = 0, char fill = ' ') {
    size_t count = 1;
    for (uint64_t power = 10; count < 20 && value >= power; power *= 10) ++count;
    return pad(count, width, fill).digits(value, count);
  }
  // A pid or the like, where all ones is -1.
  TextBuffer& id(uint32_t value, size_t width = 0) {
    return value == UINT32_MAX ? right("-1", width) : decimal(value, width);
  }
  TextBuffer& hex(uint64_t value, size_t width = 0, char fill = ' ') {
    const size_t count = (std::bit_width(value | 1) + 3) / 4;
    char* const start = pad(count, width, fill).reserve(count);
    for (size_t i = count; i-- > 0; value >>= 4) start[i] = "0123456789abcdef"[value & 15];
    end_ = start + count;
    return *this;
  }

  void clear() { end_ = bytes_.get(); }
  [[nodiscard]] size_t size() const { return end_ - bytes_.get(); }
  [[nodiscard]] std::string_view text() const { return {bytes_.get(), size()}; }

 private:
  static constexpr size_t kSlack = 32;

  struct Free {
    void operator()(char* bytes) const { std::free(bytes); }
  };

  // realloc moves a large block without copying it, and touches none of the new room.
  [[gnu::noinline]] void grow(size_t bytes) {
    const size_t used = size(), capacity = 2 * (used + bytes + kSlack);
    char* const old = bytes_.release();
    char* const moved = static_cast<char*>(std::realloc(old, capacity));
    bytes_.reset(moved == nullptr ? old : moved);
    if (moved == nullptr) throw std::bad_alloc();
    end_ = moved + used;
    limit_ = moved + capacity;
  }

  std::unique_ptr<char, Free> bytes_;
  char *end_ = nullptr, *limit_ = nullptr;
};

}  // namespace amdmem::render
