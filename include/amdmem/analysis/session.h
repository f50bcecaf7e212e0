#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "amdmem/analysis/filter.h"
#include "amdmem/analysis/watch_log.h"
#include "amdmem/perfdata/recording.h"
#include "amdmem/perfdata/source_kind.h"
#include "amdmem/symbols/symbolizer.h"

namespace amdmem::symbols {
class HeapIndex;
}

namespace amdmem::analysis {

using perfdata::SourceKind;

// False for the events that are evidence for c2c or a log, rather than part of a profile.
inline bool is_reported(const perfdata::Event& event) {
  return event.role() != perfdata::EventRole::kNearby && !event.is_log();
}

struct SessionOptions {
  perfdata::ReadOptions read;
  symbols::SymbolOptions symbols;
  FilterOptions filter;
  unsigned jobs = 1;
};

// One open recording, with all that gives its numbers a meaning.
class Session {
 public:
  // Throws Error.
  Session(const std::string& path, const SessionOptions& options, Diagnostics& diagnostics);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  [[nodiscard]] const perfdata::Recording& recording() const { return recording_; }
  [[nodiscard]] const symbols::AddressSpaces& spaces() const { return spaces_; }
  [[nodiscard]] const SampleFilter& filter() const { return filter_; }
  [[nodiscard]] unsigned jobs() const { return jobs_; }
  [[nodiscard]] Diagnostics& diagnostics() const { return diagnostics_; }
  // Built on first use. Safe to call from any thread.
  const symbols::HeapIndex& heap();
  // Read on first use, when no workers are running.
  const WatchLog& watch_log();

  // For when no workers are running.
  symbols::Symbolizer& symbolizer() { return symbolizer_; }
  // One for each of `count` workers that each have much to name. The first is symbolizer().
  std::vector<symbols::Symbolizer*> symbolizers(size_t count);
  // For workers, which take turns.
  template <class Use>
  auto with_symbolizer(Use use) {
    const std::scoped_lock lock(symbolizer_mutexes_[0]);
    return use(symbolizer_);
  }
  // The same for slow questions about code. Each stretch of a binary has one of several
  // symbolizers, so that workers can ask at once and no function is studied twice.
  template <class Use>
  auto with_symbolizer_for(symbols::Place code, Use use) {
    constexpr int kStretchBits = 17;
    std::call_once(sharing_out_, [&] { by_stretch_ = symbolizers(jobs_ > 1 ? kSharers : 1); });
    const size_t turn =
        (code.mapping->offset_of(code.address) >> kStretchBits) % by_stretch_.size();
    const std::scoped_lock lock(symbolizer_mutexes_[turn]);
    return use(*by_stretch_[turn]);
  }

  // Where the sampled instruction is. A guest's or a hypervisor's code has no mapping.
  [[nodiscard]] symbols::Place code_place(const perfdata::Sample& sample) const {
    return code_place(sample, spaces_.image_of(sample.pid, sample.time));
  }
  [[nodiscard]] symbols::Place code_place(const perfdata::Sample& sample,
                                          symbols::ImageId image) const {
    return code_place(sample.cpumode(), image, sample.time, sample.ip);
  }
  [[nodiscard]] symbols::Place code_place(uint16_t cpumode, symbols::ImageId image, uint64_t time,
                                          uint64_t ip) const {
    const bool kernel = cpumode == PERF_RECORD_MISC_KERNEL;
    if (!kernel && cpumode != PERF_RECORD_MISC_USER) return {nullptr, ip};
    return spaces_.code_place(image, time, ip, kernel);
  }

  [[nodiscard]] SourceKind source() const;
  // Also true of a memory event that happened to take no sample.
  [[nodiscard]] bool has_memory_samples() const { return has_memory_samples_; }
  // What the recording lacks, and how to get it: for when has_memory_samples() is false.
  [[nodiscard]] Error no_memory_samples() const;

 private:
  static constexpr size_t kSharers = 8;

  Diagnostics& diagnostics_;
  unsigned jobs_;
  perfdata::Recording recording_;
  bool has_memory_samples_;
  symbols::AddressSpaces spaces_;
  symbols::Symbolizer symbolizer_;
  std::vector<std::unique_ptr<symbols::Symbolizer>> twins_;
  std::array<std::mutex, kSharers> symbolizer_mutexes_;
  std::once_flag sharing_out_;
  std::vector<symbols::Symbolizer*> by_stretch_;
  SampleFilter filter_;
  std::mutex heap_mutex_;
  std::shared_ptr<const symbols::HeapIndex> heap_;
  std::optional<WatchLog> watch_log_;
};

using Sessions = std::vector<std::unique_ptr<Session>>;

}  // namespace amdmem::analysis
