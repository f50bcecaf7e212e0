#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "amdmem/analysis/name_cache.h"

namespace amdmem::symbols {
class StackWalker;
}

namespace amdmem::analysis {

struct NamedAddress {
  symbols::Place place;
  std::string_view symbol;  // empty if unknown
  uint64_t symbol_offset = 0;
  std::string_view object;  // its path; empty if unmapped
  bool inlined = false;     // a frame that shares its address with the next
};

// A sample with names for its numbers, each looked up when asked for. All names are printable, and
// last until the next sample. Each worker needs its own.
class NamedSample {
 public:
  explicit NamedSample(Session& session);
  NamedSample(const NamedSample&) = delete;
  NamedSample& operator=(const NamedSample&) = delete;
  ~NamedSample();

  void set(const perfdata::Sample& sample);

  const perfdata::Sample* operator->() const { return sample_; }
  const perfdata::Sample& operator*() const { return *sample_; }
  [[nodiscard]] const perfdata::Event& event() const { return events_[sample_->event]; }
  NameCache& names() { return names_; }

  std::string_view comm();
  std::string_view cgroup();  // empty if unknown
  [[nodiscard]] symbols::Place code_place() const { return session_.code_place(*sample_, image_); }
  NamedAddress code() { return name(code_place()); }
  // Whatever the sample's privilege: for data, and for the ends of a branch.
  NamedAddress at(uint64_t address);
  // Innermost first; empty without a call chain.
  const std::vector<NamedAddress>& frames(bool with_inlined);

 private:
  struct Texts;

  NamedAddress name(symbols::Place place);
  void add_inlined(const NamedAddress& frame);

  Session& session_;
  const std::vector<perfdata::Event>& events_;
  NameCache names_;
  std::unique_ptr<Texts> texts_;
  std::unique_ptr<symbols::StackWalker> walker_;
  const perfdata::Sample* sample_ = nullptr;
  symbols::ImageId image_ = symbols::kUnknownImage;
  std::vector<NamedAddress> frames_;
};

// One worker's part in stream_samples().
class SampleSink {
 public:
  virtual ~SampleSink() = default;
  // For each sample of a slice of time, in file order.
  virtual void add(NamedSample& sample) = 0;
  // For one slice at a time, earliest first. `order` lists its calls to add(), from 0, by time.
  virtual void deliver(const std::vector<uint32_t>& order) = 0;
};

using SinkMaker = std::function<std::unique_ptr<SampleSink>()>;

// Every sample that the filter keeps, except the heap log's, in parallel.
// Progress would garble output that goes to the same terminal, so it is shown only on request.
void stream_samples(Session& session, bool shows_progress, const SinkMaker& make_sink);

}  // namespace amdmem::analysis
