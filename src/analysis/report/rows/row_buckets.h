#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "amdmem/base/file.h"

namespace amdmem::analysis {

// Fixed-width rows, dealt into buckets by many threads and later gathered a bucket at a time.
// Rows beyond `memory_bytes` go to a scratch file, so memory does not follow the row count.
class RowBuckets {
 public:
  RowBuckets(size_t row_words, size_t bucket_count, size_t memory_bytes);

  // Row i goes to bucket `buckets[i]`. Safe to call from any thread.
  void deal(std::span<const uint64_t> rows, std::span<const uint32_t> buckets);

  // These are for after the last deal().
  [[nodiscard]] uint64_t row_count(size_t bucket) const;
  void gather(size_t bucket, std::vector<uint64_t>& rows) const;

 private:
  // One call's rows, in bucket order.
  struct Block {
    std::unique_ptr<uint64_t[]> words;  // null if in the file
    uint64_t file_offset = 0;
    std::vector<uint32_t> first_row;  // by bucket, and one more
  };

  size_t row_words_, bucket_count_, memory_left_;
  std::mutex mutex_;
  std::vector<Block> blocks_;
  FileDescriptor file_;
  uint64_t file_size_ = 0;
};

}  // namespace amdmem::analysis
