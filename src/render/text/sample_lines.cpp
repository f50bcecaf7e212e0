#include "sample_lines.h"

namespace amdmem::render {

void SampleLines::add(analysis::NamedSample& sample) {
  lines_.push_back({.start = text_.size()});
  write(sample, text_);
  lines_.back().end = text_.size();
}

// The width that earlier slices leave is not known yet, but it seldom changes.
void SampleLines::arrange(const std::vector<uint32_t>& order) {
  order_ = &order;
  join_lines(width_after_);
}

void SampleLines::deliver() {
  if (width_before_ != stream_.stretch_width) join_lines(stream_.stretch_width);
  stream_.stretch_width = width_after_;
  stream_.out.write(joined_.text());
  text_.clear();
  lines_.clear();
}

void SampleLines::join_lines(size_t stretch_width) {
  width_before_ = width_after_ = stretch_width;
  joined_.clear();
  const std::string_view text = text_.text();
  for (const uint32_t number : *order_) {
    const Line& line = lines_[number];
    size_t start = line.start;
    if (line.stretch_width != 0) {
      width_after_ = std::max(width_after_, line.stretch_width);
      joined_.put(text.substr(start, line.stretch_end - start));
      joined_.pad(line.stretch_width, width_after_);
      start = line.stretch_end;
    }
    joined_.put(text.substr(start, line.end - start));
  }
}

}  // namespace amdmem::render
