#include "frame_batch.h"

#include "amdmem/base/byte_cursor.h"
#include "amdmem/base/parallel.h"
#include "amdmem/perfdata/format.h"

namespace amdmem::perfdata {
namespace {

constexpr size_t kBatchBytes = 4 << 20, kLargestFrame = 1 << 20;
// More would take longer to start than a batch takes them.
constexpr unsigned kMostInflaters = 8;

// 0 unless the payload is one small frame that states its size, which perf's never are.
size_t frame_content_size(Bytes payload) {
  const uint64_t size = ZSTD_getFrameContentSize(payload.data(), payload.size());
  const bool is_whole =
      size <= kLargestFrame &&
      ZSTD_findFrameCompressedSize(payload.data(), payload.size()) == payload.size();
  return is_whole ? size : 0;
}

}  // namespace

bool is_compressed(Record record) {
  return record.type() == kRecordCompressed || record.type() == kRecordCompressed2;
}

Bytes compressed_payload(Record record) {
  ByteCursor body(record.body(), "a compressed record");
  return record.type() == kRecordCompressed2 ? body.take(body.u64()) : body.rest();
}

FrameBatch::FrameBatch(unsigned jobs) {
  while (contexts_.size() < std::min(jobs, kMostInflaters)) {
    if (!contexts_.emplace_back(ZSTD_createDCtx(), ZSTD_freeDCtx)) throw std::bad_alloc();
  }
}

void FrameBatch::add(Record record) {
  const size_t plain_size =
      is_compressed(record) ? frame_content_size(compressed_payload(record)) : 0;
  entries_.push_back({records_.size(), record.bytes.size(), plain_size_, plain_size});
  append_bytes(records_, record.bytes);
  plain_size_ += plain_size;
}

bool FrameBatch::is_full() const { return records_.size() + plain_size_ >= kBatchBytes; }

void FrameBatch::drain(const std::function<void(Record, Bytes)>& visit) {
  plain_.resize(std::max(plain_.size(), plain_size_));
  parallel_for(entries_.size(), contexts_.size(), [&](size_t index, unsigned worker) {
    Entry& entry = entries_[index];
    if (entry.plain_size == 0) return;
    const Bytes frame = compressed_payload(record_of(entry));
    if (ZSTD_decompressDCtx(contexts_[worker].get(), &plain_[entry.plain_start], entry.plain_size,
                            frame.data(), frame.size()) != entry.plain_size)
      entry.plain_size = 0;
  });
  for (const Entry& entry : entries_)
    visit(record_of(entry), Bytes(plain_).subspan(entry.plain_start, entry.plain_size));
  entries_.clear();
  records_.clear();
  plain_size_ = 0;
}

}  // namespace amdmem::perfdata
