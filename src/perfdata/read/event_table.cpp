#include "event_table.h"

#include <fmt/format.h>

#include <bit>
#include <iterator>

#include "byte_order.h"

namespace amdmem::perfdata {
namespace {

constexpr size_t kMaxEvents = 1 << 14;
constexpr size_t kMaxNameSize = 1024;
constexpr size_t kMaxIds = 1 << 24;

size_t sample_id_position(uint64_t fields) {
  if (fields & PERF_SAMPLE_IDENTIFIER) return 1;
  if (!(fields & PERF_SAMPLE_ID)) return 0;
  return 1 + std::popcount(
                 fields & (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR));
}

size_t trailer_id_position(const perf_event_attr& attr) {
  if (!attr.sample_id_all) return 0;
  if (attr.sample_type & PERF_SAMPLE_IDENTIFIER) return 1;
  if (!(attr.sample_type & PERF_SAMPLE_ID)) return 0;
  return 1 + std::popcount(attr.sample_type & (PERF_SAMPLE_CPU | PERF_SAMPLE_STREAM_ID));
}

std::string modifiers(const perf_event_attr& attr) {
  std::string letters;
  const bool limited = attr.exclude_kernel || attr.exclude_user || attr.exclude_hv;
  if (limited) {
    if (!attr.exclude_kernel) letters += 'k';
    if (!attr.exclude_user) letters += 'u';
    if (!attr.exclude_hv) letters += 'h';
  }
  letters.append(attr.precise_ip, 'p');
  // perf spells out host and guest only where they differ from what the other letters imply.
  if (attr.exclude_host || (attr.exclude_guest != 0) == (limited || attr.precise_ip != 0)) {
    if (!attr.exclude_host) letters += 'H';
    if (!attr.exclude_guest) letters += 'G';
  }
  return letters.empty() ? letters : ":" + letters;
}

std::string default_name(const Event& event) {
  static constexpr const char* kHardware[] = {"cycles",
                                              "instructions",
                                              "cache-references",
                                              "cache-misses",
                                              "branches",
                                              "branch-misses",
                                              "bus-cycles",
                                              "stalled-cycles-frontend",
                                              "stalled-cycles-backend",
                                              "ref-cycles"};
  static constexpr const char* kSoftware[] = {
      "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
      "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy"};
  const perf_event_attr& attr = event.attr;
  const uint64_t config = attr.config;
  if (event.role() == EventRole::kIbs) return "ibs_op//";
  if (attr.type == PERF_TYPE_HARDWARE && (config & UINT32_MAX) < std::size(kHardware)) {
    return kHardware[config & UINT32_MAX] + modifiers(attr);
  }
  if (attr.type == PERF_TYPE_SOFTWARE && config < std::size(kSoftware)) {
    return kSoftware[config] + modifiers(attr);
  }
  if (attr.type == PERF_TYPE_RAW) return fmt::format("raw {:#x}{}", config, modifiers(attr));
  return fmt::format("type {} config {:#x}", attr.type, config);
}

}  // namespace

perf_event_attr decode_attr(Bytes bytes, bool swapped) {
  perf_event_attr attr{};
  const auto destination = std::as_writable_bytes(std::span(&attr, 1));
  std::copy_n(bytes.begin(), std::min(bytes.size(), destination.size()), destination.begin());
  if (swapped) swap_attr(destination);
  return attr;
}

void EventTable::add(const perf_event_attr& attr, ByteCursor ids) {
  id_count_ += ids.remaining() / 8;
  if (events.size() == kMaxEvents || id_count_ > kMaxIds) {
    throw FormatError(fmt::format("it has over {} events or {} event ids", kMaxEvents, kMaxIds));
  }
  if (events.empty()) {
    sample_id_position_ = sample_id_position(attr.sample_type);
    trailer_id_position_ = trailer_id_position(attr);
  } else if (sample_id_position(attr.sample_type) != sample_id_position_) {
    throw FormatError("its events disagree on where a sample keeps its id");
  }
  Event event{.attr = attr};
  while (ids.remaining() >= 8) {
    event.ids.push_back(ids.u64());
    add_id(event.ids.back());
  }
  const uint64_t before_time = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
  time_offsets_.push_back(
      event.has(PERF_SAMPLE_TIME) ? 8 + 8 * std::popcount(attr.sample_type & before_time) : 0);
  events.push_back(std::move(event));
}

void EventTable::add_id(uint64_t id) {
  constexpr uint64_t kMaxPlaces = 1 << 16;
  if (by_place_.empty()) first_id_ = id;
  const uint64_t place = id - first_id_;
  if (place >= kMaxPlaces) {
    by_far_id_[id] = events.size();
    return;
  }
  by_place_.resize(std::max<size_t>(by_place_.size(), place + 1), kNone);
  by_place_[place] = events.size();
}

uint32_t EventTable::with_far_id(uint64_t id) const {
  const auto found = by_far_id_.find(id);
  return found == by_far_id_.end() ? kNone : found->second;
}

void EventTable::name_the_rest() {
  for (Event& event : events) {
    if (event.name.empty()) event.name = default_name(event);
    event.name.resize(std::min(event.name.size(), kMaxNameSize));
  }
}

const perf_event_attr& EventTable::trailer_attr(Record record, bool swapped) const {
  static constexpr perf_event_attr kNoTrailer{};
  if (events.empty()) return kNoTrailer;
  const uint32_t event = of(record, swapped);
  return events[event == kNone ? 0 : event].attr;
}

}  // namespace amdmem::perfdata
