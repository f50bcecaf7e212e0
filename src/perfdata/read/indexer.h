#pragma once

#include "contents.h"

namespace amdmem::perfdata {

// Takes every record once, in file order, and fills in a recording's contents.
class Indexer {
 public:
  Indexer(Recording::Contents& contents, const ReadOptions& options, bool swapped,
          Diagnostics& diagnostics)
      : contents_(contents), options_(options), swapped_(swapped), diagnostics_(diagnostics) {}

  // The record can be read again at `offset` of `stream`.
  void add(Record record, uint32_t stream, uint64_t offset);
  // For a record that only wraps others.
  void count(uint32_t type) { ++contents_.totals.by_type[type]; }
  // Bytes of input so far, before inflating; the limits grow with it.
  void note_input(uint64_t size) { input_size_ += size; }
  [[nodiscard]] uint64_t input_size() const { return input_size_; }
  [[nodiscard]] unsigned jobs() const { return options_.jobs; }
  void finish();

 private:
  void start_chunk(uint32_t stream, uint64_t offset);
  void add_counters(const Event& event, Record record);
  void add_kernel_record(Record record);
  void add_user_record(Record record);
  void charge_memory(uint64_t size);

  Recording::Contents& contents_;
  const ReadOptions& options_;
  bool swapped_;
  Diagnostics& diagnostics_;
  Chunk chunk_;
  uint64_t input_size_ = 0, memory_used_ = 0;
  uint64_t sample_records_ = 0, samples_of_no_event_ = 0;
  uint64_t lost_in_rings_ = 0, lost_in_summary_ = 0;
  absl::flat_hash_map<uint64_t, uint64_t> counter_values_;
};

}  // namespace amdmem::perfdata
