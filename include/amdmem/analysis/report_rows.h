#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

// A report may have a row for each sample, so rows are packed integers, read a page at a time.
namespace amdmem::analysis {

// How a key's number follows its label.
enum class NumberStyle : uint8_t {
  kNone,
  kOffset,   // "+0x1c"
  kAddress,  // "0x00007f0000001000"
  kDecimal,
  kTotal,    // decimal, times the row's samples
  kSeconds,  // from nanoseconds
};

// The part of a key's text that many rows share.
struct Label {
  std::string text;
  NumberStyle style = NumberStyle::kNone;
  std::string identity;  // keeps apart the things that read alike; never shown

  auto operator<=>(const Label&) const = default;
};

inline constexpr size_t kMaxNumberText = 24;
// Returns the end of the text.
char* write_number(char* to, NumberStyle style, uint64_t number);

// Some bits of a row.
struct BitSlot {
  uint32_t word = 0, shift = 0;
  uint64_t mask = 0;

  [[nodiscard]] uint64_t get(const uint64_t* row) const { return row[word] >> shift & mask; }
  void set(uint64_t* row, uint64_t value) const {
    row[word] = (row[word] & ~(mask << shift)) | (value & mask) << shift;
  }
};

// The sums that every row has; a query's other measures follow.
enum RowSum : size_t { kWeightSum, kSampleSum, kFirstExtraSum };

struct RowLayout {
  struct Key {
    BitSlot label, number;
  };

  BitSlot event;
  std::vector<Key> keys;
  BitSlot leading;  // orders an event's rows ahead of their weight; usually no bits
  size_t key_words = 0, row_words = 0;
};

struct KeyLabels {
  std::vector<Label> labels;  // sorted
  // By label: 0 if no row has it, else at least 1 and the largest number shown with it.
  std::vector<uint64_t> largest_numbers;
};

class RowBuckets;

struct RankedRows {
  RowLayout layout;
  std::vector<KeyLabels> keys;
  std::vector<uint64_t> page_sizes;
  std::shared_ptr<const RowBuckets> pages;
};

// A view that lasts until its page is loaded again.
class Row {
 public:
  Row(const RankedRows& rows, const uint64_t* words) : rows_(&rows), words_(words) {}

  [[nodiscard]] uint64_t sum(size_t index) const { return words_[rows_->layout.key_words + index]; }
  [[nodiscard]] size_t label_index(size_t key) const {
    return rows_->layout.keys[key].label.get(words_);
  }
  [[nodiscard]] const Label& label(size_t key) const {
    return rows_->keys[key].labels[label_index(key)];
  }
  [[nodiscard]] uint64_t number(size_t key) const {
    return rows_->layout.keys[key].number.get(words_);
  }
  [[nodiscard]] uint64_t shown_number(size_t key, NumberStyle style) const {
    return style == NumberStyle::kTotal ? number(key) * sum(kSampleSum) : number(key);
  }
  [[nodiscard]] std::string text(size_t key) const;
  [[nodiscard]] const uint64_t* words() const { return words_; }

 private:
  const RankedRows* rows_;
  const uint64_t* words_;
};

// Where a row stands in a report: enough to decide most comparisons without the row itself.
struct RowRank {
  uint32_t event = 0;
  uint32_t offset = 0;  // of the row's words
  uint64_t leading = 0, weight = 0, first_word = 0;
};

// Some thousands of consecutive rows of one event. Each thread needs its own.
class RowPage {
 public:
  explicit RowPage(const RankedRows& rows) : rows_(&rows) {}

  void load(size_t page);
  [[nodiscard]] size_t size() const { return order_.size(); }
  Row operator[](size_t index) const { return {*rows_, &words_[order_[index].offset]}; }

 private:
  const RankedRows* rows_;
  std::vector<uint64_t> words_;
  std::vector<RowRank> order_;
};

}  // namespace amdmem::analysis
