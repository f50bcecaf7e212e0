#include "amdmem/render/table.h"

#include <algorithm>
#include <numeric>

#include "amdmem/base/text.h"

namespace amdmem::render {

void fit_columns(std::vector<size_t>& widths, const std::vector<size_t>& minimums,
                 size_t available) {
  if (widths.empty()) return;
  for (size_t i = 0; i < widths.size(); ++i) {
    widths[i] = std::min(widths[i], std::max(available, minimums[i]));
  }
  size_t total = std::accumulate(widths.begin(), widths.end(), kColumnGap * (widths.size() - 1));
  for (; total > available; --total) {
    size_t* widest = nullptr;
    for (size_t i = 0; i < widths.size(); ++i) {
      if (widths[i] > minimums[i] && (widest == nullptr || widths[i] >= *widest)) {
        widest = &widths[i];
      }
    }
    if (widest == nullptr) return;
    --*widest;
  }
}

std::string aligned(std::string_view text, size_t width, Align align) {
  const std::string kept = clip(text, width);
  const std::string padding(width - display_width(kept), ' ');
  return align == Align::kLeft ? kept + padding : padding + kept;
}

void Table::add_row(std::vector<Cell> cells) {
  cells.resize(columns_.size(), "");
  for (Cell& cell : cells) cell.text = printable(cell.text);
  rows_.push_back({std::move(cells)});
}

std::vector<size_t> Table::widths(size_t available) const {
  constexpr size_t kNarrowestName = 8;
  std::vector<size_t> widths, minimums;
  for (size_t i = 0; i < columns_.size(); ++i) {
    size_t width = display_width(printable(columns_[i].header));
    for (const Row& row : rows_) width = std::max(width, display_width(row.cells[i].text));
    widths.push_back(width);
    minimums.push_back(columns_[i].align == Align::kRight ? width : kNarrowestName);
  }
  fit_columns(widths, minimums, available);
  return widths;
}

void Table::print(Output& out, const Style& style, size_t indent) const {
  const std::vector<size_t> fitted = widths(style.width > indent ? style.width - indent : SIZE_MAX);
  const auto print_cells = [&](const std::vector<Cell>& cells) {
    std::string line(indent, ' ');
    for (size_t i = 0; i < cells.size(); ++i) {
      line += style.paint(cells[i].tone, aligned(cells[i].text, fitted[i], columns_[i].align));
      line.append(kColumnGap, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    out.write(line + "\n");
  };
  std::vector<Cell> headers;
  for (const Column& column : columns_) headers.emplace_back(printable(column.header), Tone::kBold);
  if (std::any_of(headers.begin(), headers.end(),
                  [](const Cell& header) { return !header.text.empty(); })) {
    print_cells(headers);
  }
  for (const Row& row : rows_) {
    print_cells(row.cells);
    out.write(row.detail);
  }
}

}  // namespace amdmem::render
