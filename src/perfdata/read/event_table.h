#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "amdmem/perfdata/sample.h"

namespace amdmem::perfdata {

// Zero-extends a short attr and drops an unknown tail.
perf_event_attr decode_attr(Bytes bytes, bool swapped);

// A recording's events, and which of them a record belongs to.
class EventTable {
 public:
  // Throws FormatError past the limits, or if records of different events cannot be told apart.
  void add(const perf_event_attr& attr, ByteCursor ids);
  // For events that no feature section named.
  void name_the_rest();

  [[nodiscard]] uint32_t with_id(uint64_t id) const {
    if (id == 0 || events.size() == 1) return events.empty() ? kNone : 0;
    const uint64_t place = id - first_id_;
    return place < by_place_.size() ? by_place_[place] : with_far_id(id);
  }
  // `swapped`: the header is in the host's byte order, and the body is not yet.
  [[nodiscard]] uint32_t of(Record record, bool swapped = false) const {
    return events.size() == 1 ? 0 : with_id(id_in(record, swapped));
  }
  // The attr that says how a record's id trailer is laid out.
  [[nodiscard]] const perf_event_attr& trailer_attr(Record record, bool swapped = false) const;

  [[nodiscard]] uint64_t sample_time(uint32_t event, Record sample) const {
    const size_t offset = time_offsets_[event];
    if (offset == 0 || offset + 8 > sample.bytes.size()) return 0;
    return load<uint64_t>(sample.bytes.data() + offset);
  }

  std::vector<Event> events;

 private:
  void add_id(uint64_t id);
  [[nodiscard]] uint32_t with_far_id(uint64_t id) const;
  [[nodiscard]] uint64_t id_in(Record record, bool swapped) const {
    const Words words(record.body());
    const bool is_sample = record.type() == PERF_RECORD_SAMPLE;
    const size_t position = is_sample ? sample_id_position_ : trailer_id_position_;
    if (position == 0 || position > words.size()) return 0;
    const uint64_t id = words[is_sample ? position - 1 : words.size() - position];
    return swapped ? byte_swapped(id) : id;
  }

  // The kernel numbers events as they are opened, so most ids are an index from the first.
  uint64_t first_id_ = 0;
  std::vector<uint32_t> by_place_;
  absl::flat_hash_map<uint64_t, uint32_t> by_far_id_;
  std::vector<uint8_t> time_offsets_;  // 0: no time
  size_t id_count_ = 0;
  // In words, from a sample's start and from another record's end. 0: no id.
  size_t sample_id_position_ = 0, trailer_id_position_ = 0;
};

}  // namespace amdmem::perfdata
