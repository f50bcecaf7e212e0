#pragma once

#include <concepts>
#include <string_view>

#include "amdmem/base/bytes.h"
#include "amdmem/base/error.h"

namespace amdmem {

// The input contradicts its own format.
class FormatError : public Error {
 public:
  explicit FormatError(const std::string& cause);
};

// Reads untrusted bytes front to back. Throws FormatError, naming `what`, rather than overrun.
class ByteCursor {
 public:
  ByteCursor(Bytes bytes, const char* what, bool swapped = false)
      : rest_(bytes), what_(what), swapped_(swapped) {}

  template <std::integral T>
  T read() {
    const T value = load<T>(take(sizeof(T)).data());
    return swapped_ ? byte_swapped(value) : value;
  }
  uint8_t u8() { return read<uint8_t>(); }
  uint16_t u16() { return read<uint16_t>(); }
  uint32_t u32() { return read<uint32_t>(); }
  uint64_t u64() { return read<uint64_t>(); }

  Bytes take(uint64_t size) {
    if (size > rest_.size()) [[unlikely]]
      overrun(what_);
    const Bytes taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }
  // Checks the count before multiplying, so that it cannot wrap.
  Bytes take_array(uint64_t count, size_t element_size) {
    if (count > rest_.size() / element_size) [[unlikely]]
      overrun(what_);
    return take(count * element_size);
  }
  Words words(uint64_t count) { return Words(take_array(count, 8)); }
  // A field of `size` bytes, cut at its first NUL.
  std::string_view text(uint64_t size);
  void skip(uint64_t size) { take(size); }

  [[nodiscard]] Bytes rest() const { return rest_; }
  [[nodiscard]] size_t remaining() const { return rest_.size(); }
  [[nodiscard]] bool empty() const { return rest_.empty(); }
  [[nodiscard]] bool swapped() const { return swapped_; }

 private:
  // Static, so that a cursor can live in registers.
  [[noreturn]] static void overrun(const char* what);

  Bytes rest_;
  const char* what_;
  bool swapped_;
};

}  // namespace amdmem
