#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace amdmem::render::html {

// A table that the page's script sorts, searches and pages. Its first rows are markup, which reads
// without the script; the rest are packed, and become markup when they are turned to.
class DataTable {
 public:
  struct Column {
    std::string header;
    bool is_number = false;
    std::string link;  // if set, a cell links to this followed by its text
  };

  explicit DataTable(std::vector<Column> columns, size_t max_bytes = 100'000);

  // Returns false, and adds nothing, once the table has its `max_bytes`. `last_cell` is markup for
  // the column after `texts`; packed rows go without it.
  bool add_row(std::vector<std::string> texts, const std::string& last_cell = "");
  // `total` is how many rows there are in all, for a note on those left out.
  [[nodiscard]] std::string markup(uint64_t total) const;
  [[nodiscard]] std::string markup() const { return markup(offered_); }

 private:
  void add_markup(const std::vector<std::string>& texts, const std::string& last_cell);
  void add_packed(const std::vector<std::string>& texts);

  std::vector<Column> columns_;
  size_t max_bytes_;
  size_t offered_ = 0, kept_ = 0;
  std::string rows_, packed_rows_, packed_texts_;
  std::unordered_map<std::string, size_t> text_numbers_;
};

}  // namespace amdmem::render::html
