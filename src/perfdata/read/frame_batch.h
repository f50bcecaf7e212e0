#pragma once

#include <zstd.h>

#include <functional>
#include <memory>

#include "amdmem/perfdata/sample.h"

namespace amdmem::perfdata {

using ZstdReader = std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)>;

bool is_compressed(Record record);
Bytes compressed_payload(Record record);

// Consecutive records, held back so that those which are whole zstd frames can be inflated at once.
class FrameBatch {
 public:
  explicit FrameBatch(unsigned jobs);

  void add(Record record);
  [[nodiscard]] bool is_full() const;
  // Visits the records in order, and forgets them. `inflated` is empty unless the record reads as
  // a frame by itself.
  void drain(const std::function<void(Record, Bytes inflated)>& visit);

 private:
  struct Entry {
    size_t start, size, plain_start, plain_size;
  };

  [[nodiscard]] Record record_of(const Entry& entry) const {
    return {Bytes(records_).subspan(entry.start, entry.size)};
  }

  std::vector<ZstdReader> contexts_;  // by worker
  std::vector<Entry> entries_;
  std::vector<std::byte> records_, plain_;
  size_t plain_size_ = 0;
};

}  // namespace amdmem::perfdata
