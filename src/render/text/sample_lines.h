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
  void deliver(const std::vector<uint32_t>& order) override;

 protected:
  virtual void write(analysis::NamedSample& sample, TextBuffer& text) = 0;
  // From write(): the last `width` bytes are a field that perf pads to the widest so far.
  void stretch(size_t width) {
    lines_.back().stretch_end = text_.size();
    lines_.back().stretch_width = width;
  }
  // From write(), once and after any stretch(): adds text that lasts until it is delivered, which
  // saves copying it twice.
  void borrow(std::string_view text) {
    lines_.back().borrowed_at = text_.size();
    lines_.back().borrowed = text;
  }

 private:
  struct Line {
    size_t start = 0, end = 0, stretch_end = 0, stretch_width = 0, borrowed_at = 0;
    std::string_view borrowed;
  };

  LineStream& stream_;
  TextBuffer text_, block_;
  std::vector<Line> lines_;
};

}  // namespace amdmem::render
