#pragma once

#include <span>
#include <vector>

#include "amdmem/analysis/finding_report.h"
#include "amdmem/analysis/session.h"
#include "amdmem/base/parallel.h"
#include "amdmem/perfdata/access.h"

// Samples as accesses to cache lines, and which of those accesses come close together in time.
namespace amdmem::analysis {

// A 64-bit hash of a line's address space and address, or of its shared file and offset.
using LineId = uint64_t;

// A hash that is the same in every run.
inline uint64_t mix(uint64_t first, uint64_t second) {
  uint64_t mixed = (second + first * 0x9e3779b97f4a7c15) * 0xd6e8feb86659fd93;
  mixed = (mixed ^ mixed >> 32 ^ first) * 0xd6e8feb86659fd93;
  return mixed ^ mixed >> 32;
}

inline constexpr uint16_t kUnknownCpu = UINT16_MAX;

// The part of one access that lies in one line.
struct Touch {
  LineId line;
  uint64_t time;
  uint32_t tid;
  uint32_t detail;        // for the pass to use
  uint32_t cpu;           // wider than need be: with padding, a Touch is copied through the stack
  uint8_t offset, width;  // width 0: unknown
  bool writes;
  bool sampled;  // the sample's own access, rather than a neighbour or the tail of a split one

  [[nodiscard]] uint32_t end() const { return offset + std::max<uint32_t>(width, 1); }
  [[nodiscard]] bool overlaps(const Touch& other) const {
    return offset < other.end() && other.offset < end();
  }
};

// What the passes over one recording share.
class LineScan {
 public:
  LineScan(Session& session, const FindingOptions& options);

  [[nodiscard]] Session& session() const { return session_; }
  [[nodiscard]] uint32_t line_size() const { return 1U << line_bits_; }
  // Accesses further apart than this, in nanoseconds, say nothing about each other.
  [[nodiscard]] uint64_t window() const { return window_; }

  // Under `-t load`, an update counts as the load that let it through, and a store is not counted.
  [[nodiscard]] bool counts_only_loads() const { return counts_only_loads_; }
  [[nodiscard]] perfdata::DataSource counted_source(const perfdata::Sample& sample) const {
    perfdata::DataSource source = sample.data_src;
    if (counts_only_loads_ && source.is_store()) source.word |= PERF_MEM_S(OP, LOAD);
    return source;
  }

  [[nodiscard]] LineId line_of(const perfdata::Sample& sample, symbols::ImageId image,
                               uint64_t address) const {
    constexpr uint64_t kKernelSpace = 1;
    if (address >> 63 != 0) return mix(kKernelSpace, address >> line_bits_);
    uint64_t space = uint64_t{sample.pid} << 32 | uint64_t{image} << 1;
    if (!shared_spaces_.empty() || !unloaded_files_.empty()) {
      const symbols::Mapping* mapping = spaces_.find(image, sample.time, address, false);
      if (mapping != nullptr && mapping->shared) {
        return mix(shared_spaces_[mapping - spaces_.mappings().data()],
                   mapping->offset_of(address) >> line_bits_);
      }
      if (mapping != nullptr && !unloaded_files_.empty()) {
        const uint32_t file = unloaded_files_[mapping - spaces_.mappings().data()];
        if (file != 0) space = mix(file, space);
      }
    }
    return mix(space, address >> line_bits_);
  }

  // Calls visit(touch, access); `access` is whole, even where the touch is a part of it.
  template <class Visit>
  [[gnu::always_inline]] void for_each_touch(const perfdata::Sample& sample, symbols::ImageId image,
                                             Visit visit) const {
    const perfdata::Event& event = events_[sample.event];
    split(sample, image, perfdata::own_access(event, sample), true, visit);
    if (sample.raw.empty()) return;
    perfdata::for_each_neighbour(event, sample, [&](const perfdata::Access& access) {
      split(sample, image, access, false, visit);
    });
  }

  // Calls worker.add(sample, image, is_inside) for each slice's samples, and for those within a
  // window of it with `is_inside` false; then worker.end_slice(slice).
  template <class Worker>
  void run(std::string_view step, std::vector<Worker>& workers) const {
    static_assert(alignof(Worker) >= kWorkerAlignment);
    parallel_for(slices_.size(), workers.size(), [&](size_t index, unsigned worker_index) {
      session_.diagnostics().progress(step, index, slices_.size());
      const perfdata::TimeSlice& slice = slices_[index];
      Worker& worker = workers[worker_index];
      const SampleFilter& filter = session_.filter();
      perfdata::SampleReader reader(session_.recording());
      LatestImage latest;
      for (const perfdata::Chunk& run : runs_of(slice)) {
        reader.open(run, slice.first_time - std::min(window_, slice.first_time),
                    slice.last_time + std::min(window_, UINT64_MAX - slice.last_time));
        while (const perfdata::Sample* sample = reader.next()) {
          if (!is_memory_event_[sample->event] || !filter.keeps(*sample)) continue;
          worker.add(*sample, image_of(*sample, latest), slice.contains(sample->time));
        }
      }
      worker.end_slice(slice);
    });
    session_.diagnostics().progress(step, 1, 1);
  }

  [[nodiscard]] size_t worker_count() const {
    return std::clamp<size_t>(slices_.size(), 1, session_.jobs());
  }

 private:
  // Samples come in runs of one process, which seldom execs.
  struct LatestImage {
    uint32_t pid = perfdata::kNone;
    symbols::ImageId image = symbols::kUnknownImage;
    uint64_t since = UINT64_MAX;
  };

  symbols::ImageId image_of(const perfdata::Sample& sample, LatestImage& latest) const {
    if (sample.pid != latest.pid) {
      const symbols::ImageId image = spaces_.image_of(sample.pid, UINT64_MAX);
      latest = {sample.pid, image,
                image == symbols::kUnknownImage ? UINT64_MAX : spaces_.images()[image].start_time};
    }
    return sample.time >= latest.since ? latest.image : spaces_.image_of(sample.pid, sample.time);
  }

  // The slice's chunks, with neighbours in the file joined so that one read takes them.
  [[nodiscard]] std::vector<perfdata::Chunk> runs_of(const perfdata::TimeSlice& slice) const;

  template <class Visit>
  [[gnu::always_inline]] void split(const perfdata::Sample& sample, symbols::ImageId image,
                                    const perfdata::Access& access, bool sampled,
                                    Visit& visit) const {
    if (access.flags == 0 || access.address == 0) return;
    // Intel and perf's IBS files show a locked update as a load.
    const bool writes = (access.flags & (perfdata::kAccessStore | perfdata::kAccessLocked)) != 0;
    uint64_t address = access.address;
    uint32_t left = access.width;
    do {
      const uint32_t offset = address & (line_size() - 1);
      const uint32_t width = std::min(left, line_size() - offset);
      visit(Touch{line_of(sample, image, address), sample.time, sample.tid, 0,
                  std::min<uint32_t>(sample.cpu, kUnknownCpu), static_cast<uint8_t>(offset),
                  static_cast<uint8_t>(width), writes, sampled},
            access);
      address += width;
      left -= width;
      sampled = false;
    } while (left > 0);
  }

  Session& session_;
  const symbols::AddressSpaces& spaces_;
  const std::vector<perfdata::Event>& events_;
  std::vector<uint8_t> is_memory_event_;
  std::vector<uint64_t> shared_spaces_;   // by mapping; empty if nothing shared is written
  std::vector<uint32_t> unloaded_files_;  // likewise
  uint32_t line_bits_;
  uint64_t window_;
  bool counts_only_loads_;
  std::vector<perfdata::TimeSlice> slices_;
};

// One sample's touches of one line.
struct Visit {
  std::span<const Touch> touches;
  bool writes = false;
  // The nearest visit by another thread on another CPU, where one of the two writes; or null.
  const Visit* rival = nullptr;
  const Visit* previous = nullptr;   // the visit just before, if within the horizon
  bool has_rival_for_bytes = false;  // a further one, since its own last visit, on what it writes
  bool returns = false;  // its own thread was there shortly before, and a rival in between

  [[nodiscard]] const Touch& first() const { return touches.front(); }
};

// Orders a slice's touches into each line's visits.
class VisitFinder {
 public:
  // `unrelated` vetoes a pair of rivals.
  using Veto = std::function<bool(const Touch&, const Touch&)>;

  // Calls `found` for the visits inside the slice, line by line. Reorders `touches`.
  void find(std::vector<Touch>& touches, const perfdata::TimeSlice& slice, uint64_t window,
            const Veto& unrelated, const std::function<void(const Visit&)>& found);

 private:
  void sort(std::vector<Touch>& touches);
  void relate(size_t index, uint64_t window, const Veto& unrelated);

  std::vector<Touch> scratch_;
  std::vector<uint32_t> bucket_ends_;
  std::vector<Visit> visits_;
};

}  // namespace amdmem::analysis
