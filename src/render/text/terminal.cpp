#include "amdmem/render/terminal.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace amdmem::render {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

std::string Style::paint(Tone tone, std::string_view text) const {
  static constexpr std::array kCodes{0, 1, 2, 31, 32, 33, 34, 35, 36};
  if (!colour || tone == Tone::kPlain) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes[static_cast<size_t>(tone)], text);
}

Style style_for(int fd) {
  if (isatty(fd) == 0) return {};
  winsize size{};
  ioctl(fd, TIOCGWINSZ, &size);
  return {size.ws_col, environment("NO_COLOR").empty() && environment("TERM") != "dumb"};
}

Tone tone_for_percent(double percent) {
  if (percent >= 5) return Tone::kRed;
  return percent > 0.5 ? Tone::kGreen : Tone::kPlain;
}

size_t display_width(std::string_view text) {
  // fmt pads by columns, and no character has more columns than bytes.
  const size_t padding = fmt::formatted_size("{:{}}", text, text.size()) - text.size();
  return text.size() - padding;
}

std::string clip(std::string_view text, size_t width) {
  if (display_width(text) <= width) return std::string(text);
  const std::string_view mark = width > 2 ? ".." : "";
  for (size_t characters = width - mark.size();; --characters) {
    std::string kept = fmt::format("{:.{}}{}", text, characters, mark);
    if (display_width(kept) <= width) return kept;
  }
}

}  // namespace amdmem::render
