#include "amdmem/perfdata/writer.h"

#include <unistd.h>
#include <zstd.h>

#include <cerrno>

#include "amdmem/base/file.h"
#include "amdmem/perfdata/encode.h"
#include "amdmem/perfdata/format.h"
#include "feature_sections.h"

namespace amdmem::perfdata {
namespace {

constexpr size_t kFlushSize = 1 << 18, kUnbufferedSize = 1 << 16;
constexpr size_t kMaxBodySize = UINT16_MAX - sizeof(perf_event_header);
// Even if it does not compress at all, this much fits in one record.
constexpr size_t kCompressedPiece = 60000;
// An empty feature ends the list. perf 6.1 to 6.12 want just this number; the latest takes any that
// is above those before it. So no feature from here up may be written: an older `perf inject` would
// also keep its bit and drop its section.
constexpr uint64_t kEndOfPipeFeatures = 32;

void put_record(ByteBuffer& out, RecordType type, Bytes body) {
  const auto size = static_cast<uint16_t>(sizeof(perf_event_header) + body.size());
  out.put(perf_event_header{type, 0, size}).put_bytes(body);
}

}  // namespace

// Each record is one whole zstd frame, so that readers can inflate many at once. perf takes that
// too, though not a frame that ends in mid-record.
class Writer::Compressor {
 public:
  explicit Compressor(int level) {
    if (!context_) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, level);
  }

  void put_records(Bytes plain, ByteBuffer& out) {
    for (size_t at = 0; at < plain.size(); at += kCompressedPiece) {
      const size_t size =
          ZSTD_compress2(context_.get(), packed_.data(), packed_.size(), plain.data() + at,
                         std::min(kCompressedPiece, plain.size() - at));
      if (ZSTD_isError(size) != 0) {
        throw Error(std::string("cannot compress: ") + ZSTD_getErrorName(size),
                    "record without -z");
      }
      put_record(out, kRecordCompressed, std::span(packed_).first(size));
    }
  }

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::array<std::byte, kMaxBodySize> packed_;
};

Writer::Writer(int fd, std::string name, std::vector<Event> events, Features features,
               const WriteOptions& options)
    : fd_(fd),
      name_(std::move(name)),
      events_(std::move(events)),
      features_(std::move(features)),
      options_(options) {
  if (options.compression_level != 0) {
    compressor_ = std::make_unique<Compressor>(options.compression_level);
  }
  if (options.pipe) {
    put_pipe_header();
  } else {
    ready_ = file_header(0, {});
  }
  data_offset_ = ready_.size();
  flush();
}

Writer::~Writer() = default;

// The header, each event's ids, then the attrs.
ByteBuffer Writer::file_header(uint64_t data_size, const std::vector<uint32_t>& ids) const {
  ByteBuffer event_ids, attrs;
  for (const Event& event : events_) {
    const Bytes own_ids = std::as_bytes(std::span(event.ids));
    put_attr(event.attr, attrs);
    attrs.put(uint64_t{kFileHeaderSize + event_ids.size()}).put(uint64_t{own_ids.size()});
    event_ids.put_bytes(own_ids);
  }
  std::array<uint64_t, kFeatureBits / 64> feature_bits{};
  for (const uint32_t id : ids) feature_bits[id / 64] |= uint64_t{1} << id % 64;

  const uint64_t attrs_offset = kFileHeaderSize + event_ids.size();
  ByteBuffer out;
  out.put(kMagic).put(kFileHeaderSize).put(uint64_t{kWrittenAttrSize + 16});
  out.put(attrs_offset).put(uint64_t{attrs.size()});
  out.put(uint64_t{attrs_offset + attrs.size()}).put(data_size);
  out.put(std::array<uint64_t, 2>{}).put(feature_bits);
  out.put_bytes(event_ids.bytes()).put_bytes(attrs.bytes());
  return out;
}

void Writer::put_pipe_header() {
  ready_.put(kMagic).put(kPipeHeaderSize);
  for (const Event& event : events_) {
    ByteBuffer body;
    put_attr(event.attr, body);
    put_record(ready_, kRecordAttr, body.put_bytes(std::as_bytes(std::span(event.ids))).bytes());
  }
  for (const auto& [id, section] : encode_features(features_, events_, options_)) {
    ByteBuffer body;
    body.put(uint64_t{id}).put_bytes(section.bytes());
    if (body.size() <= kMaxBodySize) put_record(ready_, kRecordFeature, body.bytes());
  }
  put_record(ready_, kRecordFeature, ByteBuffer().put(kEndOfPipeFeatures).bytes());
  for (const BuildIdEntry& entry : features_.build_ids) encode_build_id(entry, ready_);
}

void Writer::send(Bytes bytes) {
  options_.send ? options_.send(bytes) : write_all(fd_, bytes, name_);
}

void Writer::write(Bytes records) {
  if (!compressor_ && records.size() >= kUnbufferedSize) {
    flush();
    send(records);
    written_ += records.size();
    return;
  }
  (compressor_ ? plain_ : ready_).put_bytes(records);
  if (plain_.size() + ready_.size() >= kFlushSize) flush();
}

void Writer::end_round() {
  compress_pending();
  put_record(ready_, kRecordFinishedRound, {});
}

void Writer::compress_pending() {
  if (compressor_) compressor_->put_records(plain_.bytes(), ready_);
  plain_.clear();
}

void Writer::flush() {
  compress_pending();
  send(ready_.bytes());
  written_ += ready_.size();
  ready_.clear();
}

void Writer::finish() {
  // Also keeps the data size above 0, which would mean unfinished.
  end_round();
  if (options_.pipe) return flush();

  const uint64_t data_size = size() - data_offset_;
  const auto sections = encode_features(features_, events_, options_);
  std::vector<uint32_t> ids;
  uint64_t offset = size() + sections.size() * 16;
  for (const auto& [id, section] : sections) {
    ids.push_back(id);
    ready_.put(offset).put(uint64_t{section.size()});
    offset += section.size();
  }
  for (const auto& [id, section] : sections) ready_.put_bytes(section.bytes());
  flush();
  // Last, so that a file never promises more than it holds.
  if (::lseek(fd_, 0, SEEK_SET) != 0) throw system_error("cannot finish " + name_, errno);
  write_all(fd_, file_header(data_size, ids).bytes(), name_);
}

}  // namespace amdmem::perfdata
