#include "markup.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <cmath>

#include "amdmem/base/text.h"
#include "amdmem/render/terminal.h"

namespace amdmem::render::html {
namespace {

constexpr int kShades = 6;

}  // namespace

std::string escaped(std::string_view text, size_t max_width) {
  return absl::StrReplaceAll(
      clip(printable(text.substr(0, 4 * max_width)), max_width),
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

std::string prose(std::string_view text) {
  constexpr size_t kLongestProse = 2000;
  std::string markup;
  bool is_code = false;
  for (const auto part : absl::StrSplit(escaped(text, kLongestProse), '`')) {
    markup += is_code ? "<code>" + std::string(part) + "</code>" : std::string(part);
    is_code = !is_code;
  }
  return markup;
}

std::string grouped(uint64_t number) {
  return number < 1000 ? std::to_string(number)
                       : fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

SortableTable::SortableTable(std::vector<Column> columns) : columns_(std::move(columns)) {}

bool SortableTable::add_row(const std::vector<std::string>& texts) {
  constexpr size_t kLargestTable = 250'000;
  if (rows_.size() > kLargestTable) return false;
  rows_ += "<tr>";
  for (size_t i = 0; i < texts.size(); ++i) {
    rows_ += (columns_[i].is_number ? "<td class=n>" : "<td>") + escaped(texts[i]);
  }
  rows_ += '\n';
  ++row_count_;
  return true;
}

std::string SortableTable::markup(uint64_t total) const {
  std::string headers;
  for (const Column& column : columns_) {
    headers += fmt::format("<th{}><button>{}</button>", column.is_number ? " class=n" : "",
                           escaped(column.header));
  }
  std::string markup = fmt::format(
      "<div class=scroll><table class=sortable><thead><tr>{}<tbody>\n{}</table></div>\n", headers,
      rows_);
  if (total > row_count_) {
    markup +=
        fmt::format("<p class=note>The first {} of {} rows; the text and JSON have all.</p>\n",
                    grouped(row_count_), grouped(total));
  }
  return markup;
}

std::string heat_class(uint64_t value, uint64_t most) {
  const double depth =
      value == 0 ? 0 : std::sqrt(static_cast<double>(value) / static_cast<double>(most));
  return fmt::format("h{}", static_cast<int>(std::ceil(depth * kShades)));
}

std::string heat_legend(uint64_t most, std::string_view unit) {
  std::string swatches;
  for (int shade = 1; shade <= kShades; ++shade)
    swatches += fmt::format("<i class=h{}></i>", shade);
  return fmt::format("<p class='note legend'>1 {} {} {}</p>\n", swatches, grouped(most), unit);
}

}  // namespace amdmem::render::html
