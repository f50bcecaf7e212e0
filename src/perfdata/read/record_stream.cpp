#include "record_stream.h"

#include <fmt/core.h>
#include <zstd.h>

#include <optional>

#include "amdmem/perfdata/format.h"
#include "byte_order.h"

namespace amdmem::perfdata {
namespace {

// Fits the L2 cache, and several of the largest records.
constexpr size_t kBlockSize = 256 << 10;
// Saved stacks, the most repetitive real data, reach about half this ratio.
constexpr uint64_t kMaxInflationRatio = 4096;
constexpr uint64_t kFreeInflation = 64 << 20;

// Cuts bytes that arrive in arbitrary pieces into whole records.
class RecordSplitter {
 public:
  RecordSplitter(uint64_t offset, const EventTable& table, bool swapped)
      : offset_(offset), table_(table), swapped_(swapped) {}

  std::span<std::byte> space() { return std::span(buffer_).subspan(filled_); }

  // `added` bytes were put in space(). `done` is called while the records' bytes still stand.
  template <class Visit, class Done>
  void split(size_t added, Visit visit, Done done) {
    filled_ += added;
    size_t at = 0;
    while (true) {
      if (payload_left_ > 0) {
        const uint64_t skipped = std::min<uint64_t>(payload_left_, filled_ - at);
        payload_left_ -= skipped;
        at += skipped;
      }
      const size_t size = whole_record_size(at);
      if (size == 0) break;
      const std::span<std::byte> bytes = std::span(buffer_).subspan(at, size);
      if (swapped_) {
        swap_record_header(bytes);
        swap_record_body(table_.trailer_attr({bytes}, true), bytes);
      }
      payload_left_ = trailing_payload({bytes});
      visit(Record{bytes}, offset_ + at);
      at += size;
    }
    done();
    std::memmove(buffer_.data(), buffer_.data() + at, filled_ - at);
    filled_ -= at;
    offset_ += at;
  }

  [[nodiscard]] bool ended_cleanly() const { return filled_ == 0 && payload_left_ == 0; }

 private:
  [[nodiscard]] size_t whole_record_size(size_t at) const {
    if (filled_ - at < sizeof(perf_event_header)) return 0;
    auto size = load<uint16_t>(&buffer_[at + offsetof(perf_event_header, size)]);
    if (swapped_) size = byte_swapped(size);
    if (size < sizeof(perf_event_header)) [[unlikely]] {
      throw FormatError(fmt::format("the record at byte {} has size {}", offset_ + at, size));
    }
    return size <= filled_ - at ? size : 0;
  }

  // Two record types are followed by bytes that their size leaves out.
  static uint64_t trailing_payload(Record record) {
    if (record.type() < kFirstUserRecord) return 0;
    ByteCursor in(record.body(), "a trace record");
    if (record.type() == kRecordAuxtrace) return in.u64();
    return record.type() == kRecordTracingData ? round_up(in.u32(), 8) : 0;
  }

  std::vector<std::byte> buffer_ = std::vector<std::byte>(kBlockSize);
  size_t filled_ = 0;
  uint64_t offset_, payload_left_ = 0;
  const EventTable& table_;
  bool swapped_;
};

bool is_compressed(Record record) {
  return record.type() == kRecordCompressed || record.type() == kRecordCompressed2;
}

// A file's compressed records form one zstd stream, and inner records straddle outer ones.
class Inflater {
 public:
  Inflater(const EventTable& table, bool swapped, Spool& spool)
      : splitter_(0, table, swapped), spool_(spool) {
    if (!context_) throw std::bad_alloc();
  }

  void add(Record record) {
    ByteCursor body(record.body(), "a compressed record");
    const Bytes payload = record.type() == kRecordCompressed2 ? body.take(body.u64()) : body.rest();
    compressed_ += payload.size();
    ZSTD_inBuffer in{payload.data(), payload.size(), 0};
    for (bool more = true; more;) {
      const std::span<std::byte> space = splitter_.space();
      ZSTD_outBuffer out{space.data(), space.size(), 0};
      const size_t status = ZSTD_decompressStream(context_.get(), &out, &in);
      if (ZSTD_isError(status) != 0) {
        throw FormatError(fmt::format("zstd says: {}", ZSTD_getErrorName(status)));
      }
      inflated_ += out.pos;
      if (inflated_ > kFreeInflation + compressed_ * kMaxInflationRatio) {
        throw FormatError(fmt::format("it inflates over {} times", kMaxInflationRatio));
      }
      splitter_.split(
          out.pos, [&](Record inner, uint64_t) { spool_.add(inner); }, [&] { spool_.flush(); });
      more = in.pos < in.size || out.pos == out.size;
    }
  }

  [[nodiscard]] bool ended_cleanly() const { return splitter_.ended_cleanly(); }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  RecordSplitter splitter_;
  Spool& spool_;
  uint64_t compressed_ = 0, inflated_ = 0;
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
  const uint64_t total =
      source.seekable ? std::min(layout.data_size, file_size(fd) - layout.data_offset) : UINT64_MAX;
  RecordSplitter splitter(layout.data_offset, contents.table, layout.swapped);
  std::optional<Inflater> inflater;
  const bool in_place = source.seekable && !layout.swapped;
  const auto take = [&](Record record, uint64_t offset) {
    if (is_compressed(record)) {
      if (!inflater) inflater.emplace(contents.table, layout.swapped, spool);
      indexer.count(record.type());
      inflater->add(record);
    } else if (in_place && !spool.in_use()) {
      indexer.add(record, source.stream, offset);
    } else {
      spool.add(record);
    }
  };
  for (uint64_t done = 0; done < total;) {
    std::span<std::byte> space = splitter.space();
    space = space.first(std::min<uint64_t>(space.size(), total - done));
    const size_t added = source.seekable
                             ? read_at(fd, layout.data_offset + done, space, contents.path)
                             : read_next(fd, space, contents.path);
    if (added == 0) break;
    done += added;
    indexer.note_input(added);
    splitter.split(added, take, [&] { spool.flush(); });
    if (source.seekable) diagnostics.progress("Reading", done, total);
  }
  return splitter.ended_cleanly() && (!inflater || inflater->ended_cleanly());
}

}  // namespace amdmem::perfdata
