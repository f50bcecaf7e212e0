#include "sample_lines.h"

namespace amdmem::render {

void SampleLines::add(analysis::NamedSample& sample) {
  lines_.push_back({.start = text_.size()});
  write(sample, text_);
  lines_.back().end = text_.size();
}

void SampleLines::deliver(const std::vector<uint32_t>& order) {
  constexpr size_t kBlockSize = 1 << 17;
  const std::string_view text = text_.text();
  for (const uint32_t number : order) {
    const Line& line = lines_[number];
    size_t start = line.start;
    if (line.stretch_width != 0) {
      stream_.stretch_width = std::max(stream_.stretch_width, line.stretch_width);
      block_.put(text.substr(start, line.stretch_end - start));
      block_.pad(line.stretch_width, stream_.stretch_width);
      start = line.stretch_end;
    }
    if (!line.borrowed.empty()) {
      block_.put(text.substr(start, line.borrowed_at - start)).put(line.borrowed);
      start = line.borrowed_at;
    }
    if (block_.put(text.substr(start, line.end - start)).size() < kBlockSize) continue;
    stream_.out.write(block_.text());
    block_.clear();
  }
  stream_.out.write(block_.text());
  block_.clear();
  text_.clear();
  lines_.clear();
}

}  // namespace amdmem::render
