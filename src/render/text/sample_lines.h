#pragma once

#include "amdmem/analysis/named_sample.h"
#include "amdmem/base/output.h"
#include "text_buffer.h"

namespace amdmem::render {

// The output that all workers' lines go to, in time order.
struct LineStream {
  Output& out;
  size_t stretch_width = 0;  // the widest stretching field so far
};

// A sink that gives each sample some text.
class SampleLines : public analysis::SampleSink {
 public:
  explicit SampleLines(LineStream& stream) : stream_(stream) {}

  void add(analysis::NamedSample& sample) final;
  void arrange(const std::vector<uint32_t>& order) final;
  void deliver() final;

 protected:
  virtual void write(analysis::NamedSample& sample, TextBuffer& text) = 0;
  // From write(): the last `width` bytes are a field that perf pads to the widest so far.
  void stretch(size_t width) {
    lines_.back().stretch_end = text_.size();
    lines_.back().stretch_width = width;
  }

 private:
  struct Line {
    size_t start = 0, end = 0, stretch_end = 0, stretch_width = 0;
  };

  void join_lines(size_t stretch_width);

  LineStream& stream_;
  TextBuffer text_, joined_;
  std::vector<Line> lines_;
  const std::vector<uint32_t>* order_ = nullptr;
  size_t width_before_ = 0, width_after_ = 0;
};

}  // namespace amdmem::render
