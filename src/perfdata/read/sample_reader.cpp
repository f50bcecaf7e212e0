#include "contents.h"
#include "counter_layout.h"

namespace amdmem::perfdata {

SampleReader::SampleReader(const Recording& recording) : contents_(recording.contents_.get()) {}

void SampleReader::open(const Chunk& chunk, uint64_t first_time, uint64_t last_time) {
  rest_ = chunk.sample_count == 0 ? Bytes() : contents_->read(chunk, buffer_);
  first_time_ = first_time;
  last_time_ = last_time;
  counter_ = chunk.first_counter;
  counters_left_ = 0;
}

const Sample* SampleReader::next() {
  const EventTable& table = contents_->table;
  while (true) {
    if (counters_left_ > 0) {
      if (const Sample* member = next_group_member()) return member;
    }
    if (rest_.empty()) return nullptr;
    const Record record = take_record(rest_);
    if (record.type() != PERF_RECORD_SAMPLE) continue;
    const uint32_t event = table.of(record);
    if (event == kNone) continue;
    const perf_event_attr& attr = table.events[event].attr;
    const uint64_t time = table.sample_time(event, record);
    const bool wanted = time >= first_time_ && time <= last_time_;
    const bool has_members = (attr.sample_type & PERF_SAMPLE_READ) != 0 && reads_counters(attr);
    if (!wanted && !has_members) continue;
    // Decoding overwrites only the fields that this event has.
    if (std::exchange(decoded_fields_, attr.sample_type) != attr.sample_type) sample_ = {};
    sample_.event = event;
    decode_sample(attr, record, sample_);
    if (!has_members) return &sample_;
    (wanted ? counters_left_ : counter_) +=
        CounterLayout(attr.read_format).count(sample_.read_values);
  }
}

const Sample* SampleReader::next_group_member() {
  const CounterLayout layout(contents_->table.events[sample_.event].attr.read_format);
  while (counters_left_ > 0) {
    const size_t index = layout.count(sample_.read_values) - counters_left_--;
    member_ = sample_;
    member_.id = layout.id(sample_.read_values, index);
    member_.event = contents_->table.with_id(member_.id);
    member_.period =
        counter_ < contents_->counter_deltas.size() ? contents_->counter_deltas[counter_++] : 0;
    if (member_.period != 0 && member_.event != kNone) return &member_;
  }
  return nullptr;
}

}  // namespace amdmem::perfdata
