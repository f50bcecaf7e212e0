#pragma once

#include <deque>

#include "amdmem/perfdata/encode.h"
#include "record/tasks/process_table.h"

namespace amdmem::record {

// The latest records, and the state of the tasks before them: all that a new file needs.
class History {
 public:
  // `event` lays out the side band.
  History(perfdata::Event event, uint64_t kept_bytes)
      : event_(std::move(event)), kept_bytes_(kept_bytes) {}

  void add(Bytes records) {
    blocks_.emplace_back(records.begin(), records.end());
    size_ += records.size();
    while (!blocks_.empty() && size_ - blocks_.front().size() >= kept_bytes_) forget_oldest();
  }

  // Calls write(Bytes) with the state and then the records, which it forgets.
  template <class Write>
  void replay(Write write) {
    ByteBuffer state;
    for (const auto& record : before_.describe()) {
      encode_side_band(event_.attr, record, state, 0, event_.ids[0]);
    }
    write(state.bytes());
    for (; !blocks_.empty(); forget_oldest()) write(Bytes(blocks_.front()));
  }

 private:
  void forget_oldest() {
    for (Bytes rest = blocks_.front(); !rest.empty();) {
      const perfdata::Record record{rest.first(load<perf_event_header>(rest.data()).size)};
      rest = rest.subspan(record.bytes.size());
      if (record.type() == PERF_RECORD_SAMPLE) continue;
      if (const auto side_band = decode_side_band(event_.attr, record)) before_.apply(*side_band);
    }
    size_ -= blocks_.front().size();
    blocks_.pop_front();
  }

  perfdata::Event event_;
  uint64_t kept_bytes_, size_ = 0;
  ProcessTable before_;
  std::deque<std::vector<std::byte>> blocks_;
};

}  // namespace amdmem::record
