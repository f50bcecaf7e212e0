#include "analysis/report/rows/row_buckets.h"

#include <algorithm>
#include <numeric>

namespace amdmem::analysis {
namespace {

constexpr std::string_view kFileName = "the report's scratch file (in $TMPDIR)";

}  // namespace

RowBuckets::RowBuckets(size_t row_words, size_t bucket_count, size_t memory_bytes)
    : row_words_(row_words), bucket_count_(bucket_count), memory_left_(memory_bytes) {}

void RowBuckets::deal(std::span<const uint64_t> rows, std::span<const uint32_t> buckets) {
  if (rows.empty()) return;
  Block block{.words = std::make_unique_for_overwrite<uint64_t[]>(rows.size()),
              .first_row = std::vector<uint32_t>(bucket_count_ + 1)};
  for (const uint32_t bucket : buckets) ++block.first_row[bucket + 1];
  std::partial_sum(block.first_row.begin(), block.first_row.end(), block.first_row.begin());
  std::vector<uint32_t> next = block.first_row;
  for (size_t i = 0; i < buckets.size(); ++i) {
    std::copy_n(&rows[i * row_words_], row_words_, &block.words[next[buckets[i]]++ * row_words_]);
  }

  const std::scoped_lock lock(mutex_);
  if (rows.size_bytes() <= memory_left_) {
    memory_left_ -= rows.size_bytes();
  } else {
    if (!file_) file_ = create_scratch_file();
    write_all(file_.get(), std::as_bytes(std::span(block.words.get(), rows.size())), kFileName);
    block.words.reset();
    block.file_offset = file_size_;
    file_size_ += rows.size_bytes();
  }
  blocks_.push_back(std::move(block));
}

uint64_t RowBuckets::row_count(size_t bucket) const {
  uint64_t count = 0;
  for (const Block& block : blocks_) count += block.first_row[bucket + 1] - block.first_row[bucket];
  return count;
}

void RowBuckets::gather(size_t bucket, std::vector<uint64_t>& rows) const {
  rows.resize(row_count(bucket) * row_words_);
  std::span<uint64_t> rest(rows);
  for (const Block& block : blocks_) {
    const size_t first = block.first_row[bucket] * row_words_;
    const size_t count = block.first_row[bucket + 1] * row_words_ - first;
    if (block.words) {
      std::copy_n(block.words.get() + first, count, rest.data());
    } else if (count > 0) {
      read_at(file_.get(), block.file_offset + first * sizeof(uint64_t),
              std::as_writable_bytes(rest.first(count)), kFileName);
    }
    rest = rest.subspan(count);
  }
}

}  // namespace amdmem::analysis
