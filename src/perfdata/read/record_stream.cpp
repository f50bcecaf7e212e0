#include "record_stream.h"

#include <fmt/format.h>
#include <zstd.h>

#include <optional>

#include "amdmem/base/parallel.h"
#include "amdmem/perfdata/format.h"
#include "byte_order.h"
#include "frame_batch.h"

namespace amdmem::perfdata {
namespace {

// Fits the L2 cache, and keeps a reader busy for longer than it takes to wake one.
constexpr size_t kBlockSize = 512 << 10;
// Indexing takes a third of the time that reading does, so more would only wait.
constexpr unsigned kMostReaders = 4;
// Saved stacks, the most repetitive real data, reach about half this ratio.
constexpr uint64_t kMaxInflationRatio = 4096;
constexpr uint64_t kFreeInflation = 64 << 20;

// Bytes of a stream, with room before them for the start of a record that the last block cut.
class Block {
 public:
  std::span<std::byte> space() { return std::span(*bytes_).subspan(kRoom); }
  // `head`, then the first `size` bytes of space().
  std::span<std::byte> after(Bytes head, size_t size) {
    const auto joined = std::span(*bytes_).subspan(kRoom - head.size(), head.size() + size);
    std::copy(head.begin(), head.end(), joined.begin());
    return joined;
  }

 private:
  static constexpr size_t kRoom = 1 << 16;
  using Storage = std::array<std::byte, kRoom + kBlockSize>;

  std::unique_ptr<Storage> bytes_ = std::make_unique_for_overwrite<Storage>();
};

// Cuts bytes that arrive in arbitrary pieces into whole records.
class RecordSplitter {
 public:
  RecordSplitter(uint64_t offset, const EventTable& table, bool swapped)
      : offset_(offset), table_(table), swapped_(swapped) {}

  // `added` bytes were put in the block's space(). `done` is called while the records' bytes still
  // stand.
  template <class Visit, class Done>
  void split(Block& block, size_t added, Visit visit, Done done) {
    const std::span<std::byte> all = block.after(left_over_, added);
    size_t at = 0;
    while (true) {
      if (payload_left_ > 0) {
        const uint64_t skipped = std::min<uint64_t>(payload_left_, all.size() - at);
        payload_left_ -= skipped;
        at += skipped;
      }
      const size_t size = whole_record_size(all, at);
      if (size == 0) break;
      const std::span<std::byte> bytes = all.subspan(at, size);
      if (swapped_) {
        swap_record_header(bytes);
        swap_record_body(table_.trailer_attr({bytes}, true), bytes);
      }
      payload_left_ = trailing_payload({bytes});
      visit(Record{bytes}, offset_ + at);
      at += size;
    }
    done();
    left_over_.assign(all.data() + at, all.data() + all.size());
    offset_ += at;
  }

  [[nodiscard]] bool ended_cleanly() const { return left_over_.empty() && payload_left_ == 0; }

 private:
  [[nodiscard]] size_t whole_record_size(Bytes all, size_t at) const {
    if (all.size() - at < sizeof(perf_event_header)) return 0;
    auto size = load<uint16_t>(&all[at + offsetof(perf_event_header, size)]);
    if (swapped_) size = byte_swapped(size);
    if (size < sizeof(perf_event_header)) [[unlikely]] {
      throw FormatError(fmt::format("the record at byte {} has size {}", offset_ + at, size));
    }
    return size <= all.size() - at ? size : 0;
  }

  // Two record types are followed by bytes that their size leaves out.
  static uint64_t trailing_payload(Record record) {
    if (record.type() < kFirstUserRecord) return 0;
    ByteCursor in(record.body(), "a trace record");
    if (record.type() == kRecordAuxtrace) return in.u64();
    return record.type() == kRecordTracingData ? round_up(in.u32(), 8) : 0;
  }

  std::vector<std::byte> left_over_;
  uint64_t offset_, payload_left_ = 0;
  const EventTable& table_;
  bool swapped_;
};

// Takes a file's records from its first compressed one on. Those form one zstd stream, and inner
// records straddle outer ones.
class Inflater {
 public:
  Inflater(const EventTable& table, bool swapped, unsigned jobs, Spool& spool)
      : splitter_(0, table, swapped), batch_(jobs), spool_(spool) {
    if (!context_) throw std::bad_alloc();
  }

  void add(Record record) {
    batch_.add(record);
    if (batch_.is_full()) flush();
  }

  void flush() {
    batch_.drain([&](Record record, Bytes inflated) {
      if (!is_compressed(record)) {
        spool_.add(record);
        return spool_.flush();
      }
      const Bytes payload = compressed_payload(record);
      compressed_ += payload.size();
      is_between_frames_ && !inflated.empty() ? copy(inflated) : inflate(payload);
    });
  }

  [[nodiscard]] bool ended_cleanly() const { return splitter_.ended_cleanly(); }

 private:
  void copy(Bytes plain) {
    while (!plain.empty()) {
      const size_t size = std::min(plain.size(), block_.space().size());
      std::memcpy(block_.space().data(), plain.data(), size);
      plain = plain.subspan(size);
      split(size);
    }
  }

  void inflate(Bytes payload) {
    ZSTD_inBuffer in{payload.data(), payload.size(), 0};
    for (bool more = true; more;) {
      const std::span<std::byte> space = block_.space();
      ZSTD_outBuffer out{space.data(), space.size(), 0};
      const size_t status = ZSTD_decompressStream(context_.get(), &out, &in);
      if (ZSTD_isError(status) != 0) {
        throw FormatError(fmt::format("zstd says: {}", ZSTD_getErrorName(status)));
      }
      is_between_frames_ = status == 0;
      split(out.pos);
      more = in.pos < in.size || out.pos == out.size;
    }
  }

  void split(size_t added) {
    inflated_ += added;
    if (inflated_ > kFreeInflation + compressed_ * kMaxInflationRatio) {
      throw FormatError(fmt::format("it inflates over {} times", kMaxInflationRatio));
    }
    splitter_.split(
        block_, added, [&](Record inner, uint64_t) { spool_.add(inner); }, [&] { spool_.flush(); });
  }

  ZstdReader context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  Block block_;
  RecordSplitter splitter_;
  FrameBatch batch_;
  Spool& spool_;
  uint64_t compressed_ = 0, inflated_ = 0;
  bool is_between_frames_ = true;
};

}  // namespace

void Spool::add(Record record) {
  if (!in_use()) {
    stream_ = contents_.streams.size();
    contents_.streams.push_back(create_scratch_file());
  }
  if (record.bytes.data() != unwritten_.data() + unwritten_.size()) {
    flush();
    unwritten_ = record.bytes.first(0);
  }
  unwritten_ = {unwritten_.data(), unwritten_.size() + record.bytes.size()};
  indexer_.add(record, stream_, size_);
  size_ += record.bytes.size();
}

void Spool::flush() {
  if (unwritten_.empty()) return;
  write_all(contents_.streams[stream_].get(), std::exchange(unwritten_, {}),
            "a scratch file (in $TMPDIR, else /var/tmp)");
}

bool index_stream(const StreamSource& source, Recording::Contents& contents, Indexer& indexer,
                  Spool& spool, Diagnostics& diagnostics) {
  const FileLayout& layout = source.layout;
  const int fd = contents.streams[source.stream].get();
  RecordSplitter splitter(layout.data_offset, contents.table, layout.swapped);
  std::optional<Inflater> inflater;
  const bool in_place = source.seekable && !layout.swapped;
  const auto take = [&](Record record, uint64_t offset) {
    if (is_compressed(record)) {
      if (!inflater) inflater.emplace(contents.table, layout.swapped, indexer.jobs(), spool);
      indexer.count(record.type());
    }
    if (inflater) {
      inflater->add(record);
    } else if (in_place && !spool.in_use()) {
      indexer.add(record, source.stream, offset);
    } else {
      spool.add(record);
    }
  };
  std::vector<Block> blocks(source.seekable ? std::min(indexer.jobs(), kMostReaders) : 1);
  const auto split = [&](Block& block, size_t size) {
    indexer.note_input(size);
    splitter.split(block, size, take, [&] { spool.flush(); });
  };
  if (source.seekable) {
    const uint64_t total = std::min(layout.data_size, file_size(fd) - layout.data_offset);
    std::vector<size_t> sizes(blocks.size());
    parallel_in_order((total + kBlockSize - 1) / kBlockSize, blocks.size(),
                      [&](size_t index, unsigned worker) {
                        const uint64_t at = index * kBlockSize;
                        const auto space = blocks[worker].space().first(
                            std::min<uint64_t>(kBlockSize, total - at));
                        sizes[worker] = read_at(fd, layout.data_offset + at, space, contents.path);
                      },
                      [&](size_t index, unsigned worker) {
                        split(blocks[worker], sizes[worker]);
                        diagnostics.progress("Reading", index * kBlockSize + sizes[worker], total);
                      });
  } else {
    while (const size_t size = read_next(fd, blocks[0].space(), contents.path))
      split(blocks[0], size);
  }
  if (inflater) inflater->flush();
  return splitter.ended_cleanly() && (!inflater || inflater->ended_cleanly());
}

}  // namespace amdmem::perfdata
