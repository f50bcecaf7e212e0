#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace amdmem::analysis {

// A flat hash table whose rows' width is known only at run time: some words of key, then words
// that are summed over the rows with that key. It never grows.
class RowTable {
 public:
  static constexpr size_t kAbsent = SIZE_MAX;

  RowTable(size_t key_words, size_t row_words) : key_words_(key_words), row_words_(row_words) {}

  // Empties the table.
  void reset(size_t capacity) {
    capacity_ = capacity;
    size_ = 0;
    rows_.resize(std::max(rows_.size(), capacity * row_words_));
    slots_.assign(std::bit_ceil(capacity + capacity / 2 + 1), {});
  }

  [[nodiscard]] uint64_t hash(const uint64_t* key) const {
    uint64_t hash = 0;
    for (size_t i = 0; i < key_words_; ++i) {
      const auto product = static_cast<__uint128_t>(hash ^ key[i] ^ 0x243f6a8885a308d3) * kMixer;
      hash = static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
    }
    return (hash ^ hash >> 32) * kMixer;
  }

  // The table must not be full.
  void add(const uint64_t* row) {
    const uint32_t tag = tag_of(row);
    Slot& slot = slots_[slot_of(row, tag)];
    if (slot.row_number == 0) {
      uint64_t* added = &rows_[size_ * row_words_];
      for (size_t i = 0; i < row_words_; ++i) added[i] = row[i];
      slot = {tag, static_cast<uint32_t>(++size_)};
      return;
    }
    uint64_t* sums = &rows_[(slot.row_number - 1) * row_words_];
    for (size_t i = key_words_; i < row_words_; ++i) sums[i] += row[i];
  }

  // Rows are numbered in the order of their arrival.
  [[nodiscard]] size_t find(const uint64_t* key) const {
    return size_t{slots_[slot_of(key, tag_of(key))].row_number} - 1;
  }

  [[nodiscard]] bool full() const { return size_ == capacity_; }
  [[nodiscard]] std::span<uint64_t> rows() { return {rows_.data(), size_ * row_words_}; }

 private:
  static constexpr uint64_t kMixer = 0x9e3779b97f4a7c15;

  struct Slot {
    uint32_t tag = 0;
    uint32_t row_number = 0;  // from 1; 0 is free
  };

  // The hash's highest bits are left for the caller to partition by.
  [[nodiscard]] uint32_t tag_of(const uint64_t* key) const { return hash(key) >> 20; }

  [[nodiscard]] bool has_key(const Slot& slot, const uint64_t* key) const {
    const uint64_t* row = &rows_[(slot.row_number - 1) * row_words_];
    uint64_t difference = 0;
    for (size_t i = 0; i < key_words_; ++i) difference |= row[i] ^ key[i];
    return difference == 0;
  }

  [[nodiscard]] size_t slot_of(const uint64_t* key, uint32_t tag) const {
    const size_t mask = slots_.size() - 1;
    for (size_t at = tag & mask;; at = (at + 1) & mask) {
      const Slot& slot = slots_[at];
      if (slot.row_number == 0 || (slot.tag == tag && has_key(slot, key))) return at;
    }
  }

  size_t key_words_, row_words_;
  size_t capacity_ = 0, size_ = 0;
  std::vector<uint64_t> rows_;
  std::vector<Slot> slots_;
};

}  // namespace amdmem::analysis
