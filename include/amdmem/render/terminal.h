#pragma once

#include <string>
#include <string_view>

namespace amdmem::render {

enum class Tone { kPlain, kBold, kDim, kRed, kGreen, kYellow, kBlue, kMagenta, kCyan };

// What the output's destination can show. The default suits a file or a pipe.
struct Style {
  size_t width = 0;  // columns; 0 is no limit
  bool colour = false;

  [[nodiscard]] std::string paint(Tone tone, std::string_view text) const;
  // Where to wrap sentences: long lines are hard to read even when they fit.
  [[nodiscard]] size_t prose_width() const { return width == 0 || width > 100 ? 100 : width; }
};

// Honours NO_COLOR and TERM=dumb.
Style style_for(int fd);

// perf's colours for a share of the total.
Tone tone_for_percent(double percent);

// These take text that is already printable, and count terminal columns.
size_t display_width(std::string_view text);
// At most `width` columns; a cut text ends in "..".
std::string clip(std::string_view text, size_t width);

}  // namespace amdmem::render
