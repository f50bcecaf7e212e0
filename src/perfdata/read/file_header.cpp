#include "file_header.h"

#include <fmt/format.h>

#include <bitset>

#include "amdmem/perfdata/format.h"
#include "feature_sections.h"

namespace amdmem::perfdata {
namespace {

constexpr uint64_t kHeaderSizeWithoutFeatures = 72;
constexpr uint64_t kSectionSize = 16;
constexpr uint64_t kMaxHeaderPartSize = 128 << 20;

struct Section {
  uint64_t offset = 0, size = 0;
};

Section read_section(ByteCursor& in) { return {in.u64(), in.u64()}; }

Error cut_in_header(const std::string& path) {
  return {path + " is cut off inside its header", "copy it again from its source, or record again"};
}

class HeaderReader {
 public:
  HeaderReader(int fd, FileLayout& layout, Recording::Contents& contents)
      : fd_(fd), size_(file_size(fd)), layout_(layout), contents_(contents) {}

  void read(Diagnostics& diagnostics) {
    const std::vector<std::byte> start = fetch({0, kHeaderSizeWithoutFeatures});
    ByteCursor in = cursor(start, "the header");
    in.skip(8);
    const uint64_t header_size = in.u64();
    const uint64_t attr_size = in.u64();
    const Section attrs = read_section(in);
    const Section data = read_section(in);
    if (header_size < kHeaderSizeWithoutFeatures || data.offset < header_size) {
      throw FormatError("its header overlaps its data");
    }
    read_events(attrs, attr_size);
    if (data.offset > size_) throw cut_in_header(contents_.path);

    layout_.data_offset = data.offset;
    layout_.unfinished = data.size == 0;
    layout_.cut_off = !fits(data);
    if (layout_.unfinished || layout_.cut_off) return;
    layout_.data_size = data.size;
    if (header_size >= kFileHeaderSize) read_features(data.offset + data.size, diagnostics);
  }

 private:
  [[nodiscard]] bool fits(Section section) const {
    return section.offset <= size_ && section.size <= size_ - section.offset;
  }

  [[nodiscard]] ByteCursor cursor(Bytes bytes, const char* what) const {
    return {bytes, what, layout_.swapped};
  }

  [[nodiscard]] std::vector<std::byte> fetch(Section section) const {
    if (section.size == 0) return {};
    if (!fits(section)) throw cut_in_header(contents_.path);
    if (section.size > kMaxHeaderPartSize) throw FormatError("its list of events is too large");
    std::vector<std::byte> bytes(section.size);
    read_at(fd_, section.offset, bytes, contents_.path);
    return bytes;
  }

  void read_events(Section attrs, uint64_t entry_size) {
    if (entry_size < PERF_ATTR_SIZE_VER0 + kSectionSize) {
      throw FormatError(fmt::format("its events are {} bytes each", entry_size));
    }
    const std::vector<std::byte> entries = fetch(attrs);
    for (ByteCursor in = cursor(entries, "the list of events"); in.remaining() >= entry_size;) {
      const perf_event_attr attr = decode_attr(in.take(entry_size - kSectionSize), layout_.swapped);
      const std::vector<std::byte> ids = fetch(read_section(in));
      contents_.table.add(attr, cursor(ids, "an event's ids"));
    }
  }

  // The bitmap is an array of the writer's `long`, whose size shows only in that the hostname,
  // which perf always writes, must be there.
  [[nodiscard]] std::bitset<kFeatureBits> feature_bits() const {
    const std::vector<std::byte> bitmap = fetch({kHeaderSizeWithoutFeatures, kFeatureBits / 8});
    const auto as_words_of = [&](auto word) {
      std::bitset<kFeatureBits> bits;
      ByteCursor in = cursor(bitmap, "the header");
      for (size_t shift = 0; !in.empty(); shift += 8 * sizeof word) {
        bits |= std::bitset<kFeatureBits>(in.read<decltype(word)>()) << shift;
      }
      return bits;
    };
    const auto narrow = as_words_of(uint32_t{});
    const auto wide = as_words_of(uint64_t{});
    return narrow[kFeatureHostname] && !wide[kFeatureHostname] ? narrow : wide;
  }

  void read_features(uint64_t table_offset, Diagnostics& diagnostics) {
    const auto bits = feature_bits();
    const Section table{table_offset, bits.count() * kSectionSize};
    layout_.cut_off = !fits(table);
    if (layout_.cut_off) return;
    const std::vector<std::byte> entries = fetch(table);
    ByteCursor in = cursor(entries, "the table of header sections");
    for (uint32_t id = 0; id < kFeatureBits; ++id) {
      if (!bits[id]) continue;
      const Section section = read_section(in);
      if (!fits(section)) {
        layout_.cut_off = true;
        continue;
      }
      if (is_decoded_feature(id) && section.size > kMaxFeatureSize) {
        throw FormatError(fmt::format("header section {} is over {} bytes", id, kMaxFeatureSize));
      }
      const std::vector<std::byte> bytes = fetch(is_decoded_feature(id) ? section : Section{});
      read_feature(id, cursor(bytes, "a header section"), contents_, diagnostics);
    }
  }

  int fd_;
  uint64_t size_;
  FileLayout& layout_;
  Recording::Contents& contents_;
};

}  // namespace

FileLayout read_magic(Bytes start, const std::string& path) {
  if (start.empty()) throw Error(path + " is empty", "record again: amdmem record -- COMMAND");
  const uint64_t magic = start.size() >= 8 ? load<uint64_t>(start.data()) : 0;
  if (magic != kMagic && magic != byte_swapped(kMagic) && magic != kLegacyMagic) {
    throw Error(path + " is not a perf.data recording",
                "name a file written by amdmem record or perf record, unpacked if you packed it");
  }
  if (start.size() < kPipeHeaderSize) throw cut_in_header(path);
  const auto size = load<uint64_t>(start.data() + 8);
  FileLayout layout;
  // The legacy magic is text, the same in either byte order.
  layout.swapped = magic == kLegacyMagic ? size > UINT32_MAX : magic != kMagic;
  layout.pipe_mode = (layout.swapped ? byte_swapped(size) : size) == kPipeHeaderSize;
  layout.data_offset = kPipeHeaderSize;
  return layout;
}

void read_file_header(int fd, FileLayout& layout, Recording::Contents& contents,
                      Diagnostics& diagnostics) {
  HeaderReader(fd, layout, contents).read(diagnostics);
}

}  // namespace amdmem::perfdata
