#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace amdmem {

using Bytes = std::span<const std::byte>;

// Unchecked and unaligned: the caller has checked the bounds.
template <class T>
T load(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(std::byte* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
}

template <class T>
T byte_swapped(T value) {
  auto bytes = std::bit_cast<std::array<std::byte, sizeof(T)>>(value);
  std::reverse(bytes.begin(), bytes.end());
  return std::bit_cast<T>(bytes);
}

constexpr uint64_t bit_field(uint64_t word, unsigned first_bit, unsigned width) {
  return (word >> first_bit) & ((uint64_t{1} << width) - 1);
}

constexpr uint64_t round_up(uint64_t value, uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Bytes bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }

// Not insert(), which draws false overflow warnings from g++.
inline void append_bytes(std::vector<std::byte>& to, Bytes bytes) {
  const size_t at = to.size();
  to.resize(at + bytes.size());
  std::copy(bytes.begin(), bytes.end(), to.data() + at);
}

// 64-bit words that need not be aligned.
class Words {
 public:
  Words() = default;
  explicit Words(Bytes bytes) : bytes_(bytes) {}
  [[nodiscard]] size_t size() const { return bytes_.size() / 8; }
  [[nodiscard]] bool empty() const { return bytes_.empty(); }
  [[nodiscard]] Bytes bytes() const { return bytes_; }
  uint64_t operator[](size_t index) const { return load<uint64_t>(bytes_.data() + index * 8); }

 private:
  Bytes bytes_;
};

// Builds binary data in the host's byte order.
class ByteBuffer {
 public:
  template <class T>
  requires std::is_trivially_copyable_v<T> ByteBuffer& put(const T& value) {
    return put_bytes(std::as_bytes(std::span(&value, 1)));
  }
  ByteBuffer& put_bytes(Bytes bytes) {
    append_bytes(bytes_, bytes);
    return *this;
  }
  ByteBuffer& pad_to(size_t multiple) {
    bytes_.resize(round_up(bytes_.size(), multiple));
    return *this;
  }
  template <class T>
  void patch(size_t offset, const T& value) {
    store(bytes_.data() + offset, value);
  }
  void clear() { bytes_.clear(); }
  [[nodiscard]] size_t size() const { return bytes_.size(); }
  [[nodiscard]] Bytes bytes() const { return bytes_; }

 private:
  std::vector<std::byte> bytes_;
};

}  // namespace amdmem
