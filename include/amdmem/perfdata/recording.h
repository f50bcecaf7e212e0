#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "amdmem/base/diagnostics.h"
#include "amdmem/perfdata/features.h"
#include "amdmem/perfdata/side_band.h"

namespace amdmem::perfdata {

struct ReadOptions {
  // Read what there is of a finished file that has since been cut short, rather than refuse it.
  bool accept_cut_off = false;
  // These tune speed only, never a result.
  uint32_t chunk_bytes = 1 << 14;
  uint32_t slice_samples = 1 << 15;
  unsigned jobs = 1;
};

// A run of whole records that one worker can read alone.
struct Chunk {
  uint32_t stream = 0, size = 0;
  uint64_t offset = 0;
  uint32_t sample_count = 0;
  bool has_log = false;  // some of its samples are of an event that is_log()
  uint64_t first_time = UINT64_MAX, last_time = 0;  // lowest and highest of its samples
  uint64_t first_counter = 0;                       // into the recording's counter deltas
};

// All samples from `first_time` to `last_time`, both included, lie in `chunks`, among others.
struct TimeSlice {
  uint64_t first_time = 0, last_time = 0;
  std::vector<uint32_t> chunks;  // in file order

  [[nodiscard]] bool contains(uint64_t time) const {
    return time >= first_time && time <= last_time;
  }
};

struct RecordTotals {
  std::map<uint32_t, uint64_t> by_type;
  uint64_t samples = 0;  // of every event
  uint64_t lost = 0, throttles = 0;
  uint64_t unknown_records = 0, unknown_features = 0;
  uint64_t first_time = 0, last_time = 0;
};

enum class AuxTrace { kNone, kIntelPt, kArmSpe, kOther };

// An open perf.data in any of perf's forms. Opening makes one pass that indexes the samples and
// keeps the side band; input that is compressed, piped or of the other byte order is first
// rewritten, plain, into a scratch file. Const members are safe to call from any thread.
class Recording {
 public:
  // "-" is standard input. Throws Error; warns of lost samples and unfinished files.
  Recording(const std::string& path, const ReadOptions& options, Diagnostics& diagnostics);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  [[nodiscard]] const std::string& path() const;
  [[nodiscard]] const std::vector<Event>& events() const;
  [[nodiscard]] const Features& features() const;
  [[nodiscard]] const std::vector<SideBand>& side_band() const;  // by time; ties in file order
  [[nodiscard]] const RecordTotals& totals() const;
  [[nodiscard]] AuxTrace aux_trace() const;
  [[nodiscard]] const std::vector<Chunk>& chunks() const;  // in file order

  // Consecutive slices that cover all time. Each also lists the chunks within `margin`
  // nanoseconds of it, for a caller that looks at a sample's neighbours in time.
  [[nodiscard]] std::vector<TimeSlice> time_slices(uint64_t margin = 0) const;

  // The event that a kernel record belongs to, or kNone.
  [[nodiscard]] uint32_t event_of(Record record) const;

  // The user frames for a call chain that ends in kContextUserDeferred and `cookie`.
  [[nodiscard]] Words deferred_callchain(uint32_t tid, uint64_t cookie) const;

  // Every record in file order, compressed ones inflated. The offset is within the file, or
  // within the plain form of one that had to be rewritten.
  void for_each_record(const std::function<void(Record, uint64_t offset)>& visit) const;

  struct Contents;

 private:
  friend class SampleReader;
  std::unique_ptr<Contents> contents_;
};

// One thread's way through a recording's samples:
//   reader.open(chunk); while (const Sample* sample = reader.next()) ...
// A sample that reads a group's counters yields one sample per member, as in perf.
class SampleReader {
 public:
  explicit SampleReader(const Recording& recording);

  // Samples outside the given times are passed over without being decoded.
  void open(const Chunk& chunk, uint64_t first_time = 0, uint64_t last_time = UINT64_MAX);
  // Null at the chunk's end. The sample lasts until the next call, its views until open().
  const Sample* next();

 private:
  const Sample* next_group_member();

  const Recording::Contents* contents_;
  std::vector<std::byte> buffer_;
  Bytes rest_;
  uint64_t first_time_ = 0, last_time_ = 0;
  uint64_t counter_ = 0, counters_left_ = 0;
  uint64_t decoded_fields_ = 0;
  Sample sample_, member_;
};

}  // namespace amdmem::perfdata
