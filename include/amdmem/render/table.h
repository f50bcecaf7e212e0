#pragma once

#include <string>
#include <utility>
#include <vector>

#include "amdmem/base/output.h"
#include "amdmem/render/terminal.h"

namespace amdmem::render {

enum class Align { kLeft, kRight };

inline constexpr size_t kColumnGap = 2;

// Narrows the widest columns, none below its minimum, until they and their gaps fit `available`.
void fit_columns(std::vector<size_t>& widths, const std::vector<size_t>& minimums,
                 size_t available);

// Printable text, padded or clipped to exactly `width` columns.
std::string aligned(std::string_view text, size_t width, Align align);

// Aligned text for up to some thousands of rows. Cells are made printable here. On a terminal
// that is too narrow, left-aligned columns are clipped; right-aligned ones (numbers) never are.
class Table {
 public:
  struct Column {
    std::string header;
    Align align = Align::kLeft;
  };
  struct Cell {
    Cell(std::string cell_text, Tone cell_tone = Tone::kPlain)
        : text(std::move(cell_text)), tone(cell_tone) {}
    Cell(const char* cell_text) : text(cell_text) {}
    std::string text;
    Tone tone = Tone::kPlain;
  };

  // There is no header line if every header is empty.
  explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

  // Missing cells are blank.
  void add_row(std::vector<Cell> cells) { rows_.push_back(make_row(std::move(cells))); }
  // Finished lines, such as a call tree, to print as they are under the latest row.
  void add_detail(const std::string& lines) { rows_.back().detail += lines; }
  [[nodiscard]] bool empty() const { return rows_.empty(); }
  void print(Output& out, const Style& style, size_t indent = 0) const;

 private:
  struct Row {
    std::vector<Cell> cells;
    std::vector<size_t> widths;
    std::string detail;
  };

  [[nodiscard]] Row make_row(std::vector<Cell> cells) const;
  [[nodiscard]] std::vector<size_t> widths(const Row& header, size_t available) const;

  std::vector<Column> columns_;
  std::vector<Row> rows_;
};

}  // namespace amdmem::render
