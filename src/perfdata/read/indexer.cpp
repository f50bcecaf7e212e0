#include "indexer.h"

#include <fmt/format.h>

#include "amdmem/base/text.h"
#include "amdmem/perfdata/format.h"
#include "counter_layout.h"
#include "feature_sections.h"

namespace amdmem::perfdata {
namespace {

// What is kept in memory may outgrow the input only so far, or a small file could inflate
// into millions of mappings.
constexpr uint64_t kFreeMemory = 128 << 20;
constexpr uint64_t kMemoryPerInputByte = 32;
constexpr size_t kMaxRecordTypes = 1024;

constexpr uint16_t kMiscDroppedByFilter = 1 << 15;
constexpr uint64_t kUpdateName = 2;

AuxTrace aux_trace_of(uint32_t type) {
  constexpr uint32_t kIntelPt = 1;
  constexpr uint32_t kArmSpe = 4;
  if (type == kIntelPt) return AuxTrace::kIntelPt;
  return type == kArmSpe ? AuxTrace::kArmSpe : AuxTrace::kOther;
}

}  // namespace

void Indexer::add(Record record, uint32_t stream, uint64_t offset) {
  const bool is_sample = record.type() == PERF_RECORD_SAMPLE;
  const uint32_t event = is_sample ? contents_.table.of(record) : kNone;
  const uint64_t time = event == kNone ? 0 : contents_.table.sample_time(event, record);
  // Time steps back where the next CPU's ring begins. A cut there keeps chunks short in time.
  const bool steps_back =
      event != kNone && time < chunk_.first_time && chunk_.size >= options_.chunk_bytes / 8;
  if (stream != chunk_.stream || offset != chunk_.offset + chunk_.size ||
      chunk_.size >= options_.chunk_bytes || steps_back) {
    start_chunk(stream, offset);
  }
  chunk_.size += record.bytes.size();

  if (!is_sample) {
    count(record.type());
    if (contents_.totals.by_type.size() > kMaxRecordTypes) {
      throw FormatError("most of its records are of no known type");
    }
    if (record_type_name(record.type()) == nullptr) ++contents_.totals.unknown_records;
    return record.type() < kFirstUserRecord ? add_kernel_record(record) : add_user_record(record);
  }
  ++sample_records_;
  if (event == kNone) {
    if (contents_.table.events.empty()) throw FormatError("a sample comes before any event");
    ++samples_of_no_event_;
    return;
  }
  ++chunk_.sample_count;
  chunk_.first_time = std::min(chunk_.first_time, time);
  chunk_.last_time = std::max(chunk_.last_time, time);
  Event& sampled = contents_.table.events[event];
  chunk_.has_log = chunk_.has_log || sampled.is_log();
  if (sampled.has(PERF_SAMPLE_READ) && reads_counters(sampled.attr)) {
    return add_counters(sampled, record);
  }
  ++sampled.sample_count;
}

void Indexer::start_chunk(uint32_t stream, uint64_t offset) {
  if (chunk_.size > 0) {
    charge_memory(sizeof(Chunk));
    contents_.chunks.push_back(chunk_);
  }
  chunk_ = {.stream = stream, .offset = offset, .first_counter = contents_.counter_deltas.size()};
}

void Indexer::add_counters(const Event& event, Record record) {
  Sample sample;
  decode_sample(event.attr, record, sample);
  const CounterLayout layout(event.attr.read_format);
  charge_memory(sample.read_values.bytes().size());
  for (size_t index = 0; index < layout.count(sample.read_values); ++index) {
    const uint64_t id = layout.id(sample.read_values, index);
    const uint64_t value = layout.value(sample.read_values, index);
    const uint32_t member = contents_.table.with_id(id);
    const uint64_t delta = member == kNone ? 0 : value - std::exchange(counter_values_[id], value);
    contents_.counter_deltas.push_back(delta);
    if (delta != 0) ++contents_.table.events[member].sample_count;
  }
}

void Indexer::add_kernel_record(Record record) {
  const perf_event_attr& attr = contents_.table.trailer_attr(record);
  ByteCursor in(record.body(), "a record");
  switch (record.type()) {
    case PERF_RECORD_LOST:
      in.skip(8);
      lost_in_rings_ += in.u64();
      break;
    case PERF_RECORD_LOST_SAMPLES:
      if (record.misc() & kMiscDroppedByFilter) break;
      // perf ends a file with timeless totals that repeat what the LOST records said.
      (decode_sample_id(attr, record).time == 0 ? lost_in_summary_ : contents_.totals.lost) +=
          in.u64();
      break;
    case PERF_RECORD_THROTTLE:
      ++contents_.totals.throttles;
      break;
    case kRecordCallchainDeferred: {
      const uint64_t cookie = in.u64();
      const Bytes frames = in.take_array(in.u64(), 8);
      charge_memory(sizeof(SideBand) + frames.size());
      contents_.deferred_callchains[{decode_sample_id(attr, record).tid, cookie}].assign(
          frames.begin(), frames.end());
      break;
    }
    default:
      if (auto decoded = decode_side_band(attr, record)) {
        charge_memory(sizeof(SideBand) + record.bytes.size());
        contents_.side_band.push_back(std::move(*decoded));
      }
  }
}

void Indexer::add_user_record(Record record) {
  ByteCursor in(record.body(), "a header record");
  switch (record.type()) {
    case kRecordAttr: {
      ByteCursor entry(record.body(), "an event", swapped_);
      const uint32_t size = ByteCursor(in.take(8).subspan(4), "an event", swapped_).u32();
      const auto attr = decode_attr(entry.take(size == 0 ? PERF_ATTR_SIZE_VER0 : size), swapped_);
      contents_.table.add(attr, entry);
      break;
    }
    case kRecordFeature: {
      const uint64_t id = in.u64();
      // An empty one ends the list, and has the number of whatever feature came next.
      if (in.empty() && id != kFeatureBranchStack) break;
      read_feature(id, ByteCursor(in.rest(), "a header record", swapped_), contents_, diagnostics_);
      break;
    }
    case kRecordBuildId: {
      const auto pid = in.read<int32_t>();
      charge_memory(sizeof(BuildIdEntry) + record.bytes.size());
      contents_.features.build_ids.push_back(read_build_id(record.misc(), pid, in));
      break;
    }
    case kRecordEventUpdate:
      if (in.u64() == kUpdateName) {
        const uint32_t event = contents_.table.with_id(in.u64());
        if (event != kNone) contents_.table.events[event].name = in.text(in.remaining());
      }
      break;
    case kRecordAuxtraceInfo:
      contents_.aux_trace = aux_trace_of(in.u32());
      break;
    default:
      break;
  }
}

void Indexer::charge_memory(uint64_t size) {
  memory_used_ += size;
  if (memory_used_ > kFreeMemory + kMemoryPerInputByte * input_size_) {
    throw FormatError("it inflates into far more task and mapping records than any real one");
  }
}

void Indexer::finish() {
  start_chunk(0, 0);
  RecordTotals& totals = contents_.totals;
  if (sample_records_ > 0) totals.by_type[PERF_RECORD_SAMPLE] = sample_records_;
  totals.lost += std::max(lost_in_rings_, lost_in_summary_);
  for (const Event& event : contents_.table.events) totals.samples += event.sample_count;
  totals.first_time = UINT64_MAX;
  for (const Chunk& chunk : contents_.chunks) {
    totals.first_time = std::min(totals.first_time, chunk.first_time);
    totals.last_time = std::max(totals.last_time, chunk.last_time);
  }
  totals.first_time = std::min(totals.first_time, totals.last_time);
  std::stable_sort(contents_.side_band.begin(), contents_.side_band.end(),
                   [](const SideBand& a, const SideBand& b) { return a.time < b.time; });
  contents_.table.name_the_rest();
  if (samples_of_no_event_ > 0) {
    diagnostics_.warn(fmt::format("{}: skipped {} of no recorded event", contents_.path,
                                  counted(samples_of_no_event_, "sample")));
  }
}

}  // namespace amdmem::perfdata
