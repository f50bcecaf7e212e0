#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace amdmem::render::html {

// Every text that is not a literal of ours goes through one of these. They make it printable, cut
// it if it is very long, and leave it safe between tags or in a quoted attribute.
std::string escaped(std::string_view text, size_t max_width = 240);
std::string prose(std::string_view text);  // `names` become code

std::string grouped(uint64_t number);  // "1,234,567"

// A table that the page's script sorts by any column.
class SortableTable {
 public:
  struct Column {
    std::string header;
    bool is_number = false;
  };

  explicit SortableTable(std::vector<Column> columns);

  // Returns false, and adds nothing, once the table is as large as the page allows.
  bool add_row(const std::vector<std::string>& texts);
  // `total` is how many rows there are in all, for a note on those left out.
  [[nodiscard]] std::string markup(uint64_t total) const;
  [[nodiscard]] std::string markup() const { return markup(row_count_); }

 private:
  std::vector<Column> columns_;
  std::string rows_;
  size_t row_count_ = 0;
};

// The class that shades a cell, from "h0" for none to "h6" for `most`, by the square root.
std::string heat_class(uint64_t value, uint64_t most);
std::string heat_legend(uint64_t most, std::string_view unit);

}  // namespace amdmem::render::html
