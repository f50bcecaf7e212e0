#include "analysis/contention/scan/touches.h"

#include <sys/mman.h>

#include <bit>
#include <map>
#include <numeric>
#include <tuple>

#include "amdmem/analysis/line_size.h"
#include "analysis/contention/judge/thresholds.h"

#include "analysis/session/unloaded_files.h"

namespace amdmem::analysis {
namespace {

using perfdata::Event;

using threshold::kHorizon;
using threshold::kPeriodsPerWindow;
using threshold::kShortestWindow;

// Visits looked at each way. It bounds the work on a line that every CPU hammers.
constexpr size_t kVisitsInReach = 8;

uint64_t window_for(const Event& event) {
  const perf_event_attr& attr = event.attr;
  uint64_t period = 0;  // in nanoseconds, where that is known
  if (attr.freq && attr.sample_freq > 0) period = 1'000'000'000 / attr.sample_freq;
  if (!attr.freq && event.is_timer_tick())
    period = std::min<uint64_t>(attr.sample_period, kHorizon);
  return std::clamp(period * kPeriodsPerWindow, kShortestWindow, kHorizon);
}

// The usual time between one CPU's loads and stores, from a few thousand in mid-recording. Only
// some of IBS's samples are either, and a kernel that filters them lowers the rate further.
uint64_t kept_period(const perfdata::Recording& recording) {
  constexpr size_t kEnoughGaps = 4096, kLeastGaps = 32;
  constexpr uint64_t kIdleGapOverMedian = 8;
  const perfdata::RecordTotals& totals = recording.totals();
  const uint64_t from = totals.samples > 4 * kEnoughGaps
                            ? totals.first_time + (totals.last_time - totals.first_time) / 2
                            : 0;
  std::map<uint32_t, uint64_t> latest;  // by CPU
  std::vector<uint64_t> gaps;
  perfdata::SampleReader reader(recording);
  for (const perfdata::Chunk& chunk : recording.chunks()) {
    if (chunk.last_time < from || gaps.size() == kEnoughGaps) continue;
    reader.open(chunk, from);
    while (const perfdata::Sample* sample = gaps.size() < kEnoughGaps ? reader.next() : nullptr) {
      if (!sample->data_src.is_load() && !sample->data_src.is_store()) continue;
      const uint64_t before = std::exchange(
          latest[sample->cpu != perfdata::kNone ? sample->cpu : sample->tid], sample->time);
      if (before != 0 && before < sample->time) gaps.push_back(sample->time - before);
    }
  }
  if (gaps.size() < kLeastGaps) return 0;
  std::sort(gaps.begin(), gaps.end());
  const uint64_t median = std::min(gaps[gaps.size() / 2], kHorizon);
  if (median == kHorizon) return median;
  gaps.erase(std::upper_bound(gaps.begin(), gaps.end(), median * kIdleGapOverMedian), gaps.end());
  return std::accumulate(gaps.begin(), gaps.end(), uint64_t{0}) / gaps.size();
}

// Processes that map one file, or one segment, must agree on this number.
uint64_t shared_space(const symbols::Mapping& mapping, uint64_t mapping_index) {
  constexpr uint64_t kByObject = 1ULL << 62, kByMapping = 1ULL << 61;
  if (mapping.inode != 0 || mapping.major != 0 || mapping.minor != 0)
    return perfdata::file_identity(mapping.major, mapping.minor, mapping.inode);
  return mapping.kind == symbols::MappingKind::kFile ? kByObject | mapping.object
                                                     : kByMapping | mapping_index;
}

}  // namespace

uint32_t recorded_line_size(const perfdata::Features& features) {
  uint32_t size = features.line_size;
  if (size == 0 && !features.caches.empty()) size = features.caches.front().line_size;
  if (size == 0 && features.arch.starts_with("ppc64")) size = 128;
  return size == 32 || size == 128 ? size : 64;
}

LineScan::LineScan(Session& session, const FindingOptions& options)
    : session_(session),
      spaces_(session.spaces()),
      events_(session.recording().events()),
      window_(kShortestWindow),
      counts_only_loads_(session.filter().keeps_only_loads()) {
  if (!session.has_memory_samples()) throw session.no_memory_samples();
  const uint32_t size = options.line_size != 0 ? options.line_size
                                               : recorded_line_size(session.recording().features());
  line_bits_ = std::countr_zero(size) + (options.double_line ? 1 : 0);
  for (const Event& event : events_) {
    is_memory_event_.push_back(event.has(PERF_SAMPLE_DATA_SRC) && !event.is_log() &&
                               event.role() != perfdata::EventRole::kCompanion);
    if (is_memory_event_.back() && event.sample_count > 0)
      window_ = std::max(window_, window_for(event));
  }
  if (session.source() == SourceKind::kIbs) {
    window_ =
        std::max(window_, std::min(kept_period(session.recording()) * kPeriodsPerWindow, kHorizon));
  }
  const std::vector<symbols::Mapping>& mappings = spaces_.mappings();
  if (std::any_of(mappings.begin(), mappings.end(), [](const symbols::Mapping& mapping) {
        return mapping.shared && (mapping.prot & PROT_WRITE) != 0;
      })) {
    for (const symbols::Mapping& mapping : mappings) {
      shared_spaces_.push_back(shared_space(mapping, shared_spaces_.size()));
    }
  }
  unloaded_files_ = unloaded_file_of_each_mapping(session);
  slices_ = session.recording().time_slices(window_);
}

std::vector<perfdata::Chunk> LineScan::runs_of(const perfdata::TimeSlice& slice) const {
  constexpr uint32_t kLongestRun = 1 << 16;
  std::vector<perfdata::Chunk> runs;
  for (const uint32_t index : slice.chunks) {
    const perfdata::Chunk& chunk = session_.recording().chunks()[index];
    if (!session_.filter().may_keep(chunk)) continue;
    if (!runs.empty() && runs.back().stream == chunk.stream && runs.back().size < kLongestRun &&
        runs.back().offset + runs.back().size == chunk.offset) {
      runs.back().size += chunk.size;
    } else {
      runs.push_back(chunk);
    }
  }
  return runs;
}

// Line ids are hashes, so their top bits deal the touches evenly into small buckets.
void VisitFinder::sort(std::vector<Touch>& touches) {
  const int bits = std::clamp(static_cast<int>(std::bit_width(touches.size())) - 1, 1, 16);
  bucket_ends_.assign((size_t{1} << bits) + 1, 0);
  for (const Touch& touch : touches) ++bucket_ends_[(touch.line >> (64 - bits)) + 1];
  std::partial_sum(bucket_ends_.begin(), bucket_ends_.end(), bucket_ends_.begin());
  scratch_.resize(touches.size());
  for (const Touch& touch : touches) scratch_[bucket_ends_[touch.line >> (64 - bits)]++] = touch;
  touches.swap(scratch_);
  uint32_t start = 0;
  for (const uint32_t end : bucket_ends_) {
    if (end - start > 1) {
      std::sort(&touches[start], touches.data() + end, [](const Touch& a, const Touch& b) {
        return std::tie(a.line, a.time, a.tid, a.detail) <
               std::tie(b.line, b.time, b.tid, b.detail);
      });
    }
    start = end;
  }
}

void VisitFinder::relate(size_t index, uint64_t window, const Veto& unrelated) {
  Visit& visit = visits_[index];
  const Touch& own = visit.first();
  const auto is_rival = [&](const Visit& other) {
    const Touch& theirs = other.first();
    return theirs.tid != own.tid && (theirs.cpu != own.cpu || own.cpu == kUnknownCpu) &&
           (visit.writes || other.writes) && !(unrelated && unrelated(own, theirs));
  };
  if (index > 0 && own.time - visits_[index - 1].first().time <= kHorizon)
    visit.previous = &visits_[index - 1];
  bool was_here = false, stays = false;
  for (size_t step = 1; step <= std::min(kVisitsInReach, index) && !(was_here && visit.rival);
       ++step) {
    const Visit& earlier = visits_[index - step];
    if (own.time - earlier.first().time > window) break;
    if (earlier.first().tid == own.tid) {
      was_here = true;
      stays = stays || step == 1;
    } else if (visit.rival == nullptr) {
      if (is_rival(earlier)) visit.rival = &earlier;
    } else if (!was_here && own.writes && own.overlaps(earlier.first()) && is_rival(earlier)) {
      visit.has_rival_for_bytes = true;
    }
  }
  visit.returns = visit.rival != nullptr && !stays && was_here;
  for (size_t next = index + 1;
       visit.rival == nullptr && next < std::min(visits_.size(), index + 1 + kVisitsInReach);
       ++next) {
    if (visits_[next].first().time - own.time > window) break;
    if (is_rival(visits_[next])) visit.rival = &visits_[next];
  }
}

void VisitFinder::find(std::vector<Touch>& touches, const perfdata::TimeSlice& slice,
                       uint64_t window, const Veto& unrelated,
                       const std::function<void(const Visit&)>& found) {
  sort(touches);
  for (size_t at = 0; at < touches.size();) {
    visits_.clear();
    for (const LineId line = touches[at].line; at < touches.size() && touches[at].line == line;) {
      const Touch& first = touches[at];
      Visit visit;
      for (; at < touches.size() && touches[at].line == line && touches[at].time == first.time &&
             touches[at].tid == first.tid;
           ++at) {
        visit.writes = visit.writes || touches[at].writes;
      }
      visit.touches = {&first, touches.data() + at};
      visits_.push_back(visit);
    }
    for (size_t index = 0; index < visits_.size(); ++index) {
      const uint64_t time = visits_[index].first().time;
      if (!slice.contains(time)) continue;
      // Samples without a time are not close together, only alike.
      if (time != 0) relate(index, window, unrelated);
      found(visits_[index]);
    }
  }
}

}  // namespace amdmem::analysis
