#include "amdmem/render/table.h"

#include <algorithm>
#include <numeric>

#include "amdmem/base/text.h"

namespace amdmem::render {

namespace {

std::string padded(std::string text, size_t padding, Align align) {
  text.insert(align == Align::kLeft ? text.size() : 0, padding, ' ');
  return text;
}

}  // namespace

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
  return padded(kept, width - display_width(kept), align);
}

Table::Row Table::make_row(std::vector<Cell> cells) const {
  cells.resize(columns_.size(), "");
  std::vector<size_t> widths;
  for (Cell& cell : cells) {
    cell.text = printable(cell.text);
    widths.push_back(display_width(cell.text));
  }
  return {std::move(cells), std::move(widths)};
}

std::vector<size_t> Table::widths(const Row& header, size_t available) const {
  constexpr size_t kNarrowestName = 8;
  std::vector<size_t> widths, minimums;
  for (size_t i = 0; i < columns_.size(); ++i) {
    size_t width = header.widths[i];
    for (const Row& row : rows_) width = std::max(width, row.widths[i]);
    widths.push_back(width);
    minimums.push_back(columns_[i].align == Align::kRight ? width : kNarrowestName);
  }
  fit_columns(widths, minimums, available);
  return widths;
}

void Table::print(Output& out, const Style& style, size_t indent) const {
  std::vector<Cell> headers;
  for (const Column& column : columns_) headers.emplace_back(column.header, Tone::kBold);
  const Row header = make_row(std::move(headers));
  const std::vector<size_t> fitted =
      widths(header, style.width > indent ? style.width - indent : SIZE_MAX);
  const auto print_row = [&](const Row& row) {
    std::string line(indent, ' ');
    for (size_t i = 0; i < row.cells.size(); ++i) {
      const Cell& cell = row.cells[i];
      line += style.paint(cell.tone,
                          row.widths[i] <= fitted[i]
                              ? padded(cell.text, fitted[i] - row.widths[i], columns_[i].align)
                              : aligned(cell.text, fitted[i], columns_[i].align));
      line.append(kColumnGap, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    out.write(line + "\n");
    out.write(row.detail);
  };
  if (std::any_of(columns_.begin(), columns_.end(),
                  [](const Column& column) { return !column.header.empty(); })) {
    print_row(header);
  }
  for (const Row& row : rows_) print_row(row);
}

}  // namespace amdmem::render
