#include <absl/container/flat_hash_map.h>
#include <zlib.h>

#include <algorithm>
#include <map>

#include "amdmem/base/error.h"
#include "amdmem/render/export.h"

namespace amdmem::render {
namespace {

using analysis::StackProfile;

// One protocol buffer message.
class Message {
 public:
  Message& number(uint32_t field, uint64_t value) {
    if (value != 0) varint(field << 3).varint(value);
    return *this;
  }
  Message& bytes(uint32_t field, std::string_view value) {
    varint(field << 3 | 2).varint(value.size()).encoded_.append(value);
    return *this;
  }
  Message& message(uint32_t field, const Message& value) { return bytes(field, value.encoded_); }
  // By itself, an element of a packed list.
  Message& varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) encoded_ += static_cast<char>(value | 0x80);
    encoded_ += static_cast<char>(value);
    return *this;
  }
  [[nodiscard]] const std::string& encoded() const { return encoded_; }

 private:
  std::string encoded_;
};

// The field numbers of profile.proto. Every id is an index plus one, since 0 is none.
class ProfileEncoder {
 public:
  explicit ProfileEncoder(const StackProfile& profile) : profile_(profile) { text(""); }

  std::string encode() && {
    enum { kSampleType = 1, kDuration = 10, kDefaultSampleType = 14 };
    const std::string weight = profile_.weighs_latency ? "weight" : "period";
    for (const std::string& type : {std::string("samples"), weight}) {
      encoded_.message(kSampleType, Message().number(1, text(type)).number(2, text("count")));
    }
    encoded_.number(kDefaultSampleType, text(weight)).number(kDuration, profile_.duration);
    for (const StackProfile::Stack& stack : profile_.stacks) add_sample(stack);
    add_mappings();
    for (size_t i = 0; i < profile_.frames.size(); ++i) add_location(i + 1, profile_.frames[i]);
    return encoded_.encoded();
  }

 private:
  uint64_t text(const std::string& value) {
    constexpr uint32_t kStringTable = 6;
    const auto [entry, is_new] = strings_.try_emplace(value, strings_.size());
    if (is_new) encoded_.bytes(kStringTable, value);
    return entry->second;
  }

  void add_sample(const StackProfile::Stack& stack) {
    enum { kLocations = 1, kSample = 2, kValues = 2, kLabel = 3 };
    Message locations, sample;
    for (const uint32_t frame : stack.frames) locations.varint(frame + uint64_t{1});
    sample.message(kLocations, locations);
    sample.message(kValues, Message().varint(stack.samples).varint(stack.weight));
    const StackProfile::Tags& tags = profile_.tags[stack.tags];
    const std::pair<const char*, const std::string&> labels[] = {
        {"event", tags.event}, {"comm", tags.comm},   {"op", tags.op},
        {"level", tags.level}, {"snoop", tags.snoop}, {"data", tags.data}};
    for (const auto& [key, value] : labels) {
      if (value.empty()) continue;
      sample.message(kLabel, Message().number(1, text(key)).number(2, text(value)));
    }
    encoded_.message(kSample, sample);
  }

  // Each binary is "mapped" at 0, so that a location's address is its offset in the file.
  void add_mappings() {
    enum { kId = 1, kMapping = 3, kLimit = 3, kFile = 5, kBuildId = 6, kHasFunctions = 7 };
    std::map<uint32_t, uint64_t> limits;
    for (const StackProfile::Frame& frame : profile_.frames) {
      limits[frame.object] = std::max(limits[frame.object], frame.offset + 1);
    }
    // pprof takes the first mapping for the program.
    if (profile_.program != 0) limits.try_emplace(profile_.program, 1);
    std::vector<std::pair<uint32_t, uint64_t>> mappings(limits.begin(), limits.end());
    std::stable_partition(mappings.begin(), mappings.end(),
                          [&](const auto& mapping) { return mapping.first == profile_.program; });
    for (const auto& [index, limit] : mappings) {
      const StackProfile::Object& object = profile_.objects[index];
      encoded_.message(kMapping, Message()
                                     .number(kId, index + uint64_t{1})
                                     .number(kLimit, limit)
                                     .number(kFile, text(object.path))
                                     .number(kBuildId, text(object.build_id))
                                     .number(kHasFunctions, 1));
    }
  }

  uint64_t function_id(const StackProfile::Frame& frame) {
    enum { kId = 1, kName = 2, kFile = 4, kFunction = 5 };
    const std::pair key(text(frame.function), text(frame.file));
    const auto [entry, is_new] = functions_.try_emplace(key, functions_.size() + 1);
    if (is_new) {
      encoded_.message(
          kFunction,
          Message().number(kId, entry->second).number(kName, key.first).number(kFile, key.second));
    }
    return entry->second;
  }

  void add_location(uint64_t id, const StackProfile::Frame& frame) {
    enum { kId = 1, kMappingId = 2, kAddress = 3, kLine = 4, kLocation = 4 };
    Message location;
    location.number(kId, id).number(kMappingId, frame.object + uint64_t{1});
    location.number(kAddress, frame.offset);
    if (!frame.function.empty()) {
      location.message(kLine, Message().number(1, function_id(frame)).number(2, frame.line));
    }
    encoded_.message(kLocation, location);
  }

  const StackProfile& profile_;
  Message encoded_;
  absl::flat_hash_map<std::string, uint64_t> strings_;
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, uint64_t> functions_;
};

std::string gzipped(std::string plain) {
  constexpr int kGzipWindow = 16 + MAX_WBITS;
  z_stream stream{};
  deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindow, MAX_MEM_LEVEL,
               Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, plain.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(plain.data());
  stream.avail_in = plain.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  const bool whole = deflate(&stream, Z_FINISH) == Z_STREAM_END && stream.total_in == plain.size();
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  if (!whole)
    throw Error("the profile is too large for pprof", "export less, with --time or --pid");
  return packed;
}

}  // namespace

void write_pprof(const StackProfile& profile, Output& out) {
  out.write(gzipped(ProfileEncoder(profile).encode()));
}

}  // namespace amdmem::render
