#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "amdmem/analysis/report.h"

namespace amdmem::analysis {
namespace {

using ColumnKind = ReportColumn::Kind;

char* write_address(char* to, uint64_t address) {
  // As C's "%#.16x", which gives zero no prefix.
  if (address != 0) to = std::copy_n("0x", 2, to);
  for (int digit = 15; digit >= 0; --digit, address >>= 4) {
    to[digit] = "0123456789abcdef"[address & 15];
  }
  return to + 16;
}

std::string measure_text(const ReportColumn& column, const EventReport& event, Row row) {
  if (column.kind == ColumnKind::kCount) return std::to_string(row.sum(column.index));
  const auto value = ratio(column, event, row);
  if (!value) return "N/A";
  return column.kind == ColumnKind::kMean ? fmt::format("{:.1f}", *value)
                                          : fmt::format("{:.2f}%", *value);
}

}  // namespace

char* write_number(char* to, NumberStyle style, uint64_t number) {
  char* const limit = to + kMaxNumberText;
  switch (style) {
    case NumberStyle::kNone:
      break;
    case NumberStyle::kOffset:
      return std::to_chars(std::copy_n("+0x", 3, to), limit, number, 16).ptr;
    case NumberStyle::kAddress:
      return write_address(to, number);
    case NumberStyle::kDecimal:
    case NumberStyle::kTotal:
      return std::to_chars(to, limit, number).ptr;
    case NumberStyle::kSeconds:
      return fmt::format_to(to, "{}.{:06}", number / 1'000'000'000, number % 1'000'000'000 / 1000);
  }
  return to;
}

std::string Row::text(size_t key) const {
  const Label& shared = label(key);
  char digits[kMaxNumberText];
  return shared.text +
         std::string(digits, write_number(digits, shared.style, shown_number(key, shared.style)));
}

std::optional<double> ratio(const ReportColumn& column, const EventReport& event, Row row) {
  if (column.kind == ColumnKind::kShareOfEvent) return event.percent(row.sum(column.index));
  // A mean's sum is followed by the number of samples that could have measured it.
  const uint64_t measured = row.sum(column.index + 1);
  if (measured == 0) return std::nullopt;
  return static_cast<double>(row.sum(column.index)) / static_cast<double>(measured);
}

std::vector<ReportRow> top_rows(const Report& report, const EventReport& event, size_t limit) {
  std::vector<ReportRow> rows;
  RowPage page(*report.rows);
  for (size_t next = 0; next < event.pages.size() && rows.size() < limit; ++next) {
    page.load(event.pages[next]);
    for (size_t i = 0; i < page.size() && rows.size() < limit; ++i) {
      const Row row = page[i];
      rows.push_back({.samples = row.sum(kSampleSum), .weight = row.sum(kWeightSum)});
      for (const ReportColumn& column : report.columns) {
        const bool is_key = column.kind == ColumnKind::kKey;
        rows.back().cells.push_back(is_key ? row.text(column.index)
                                           : measure_text(column, event, row));
        rows.back().zooms.push_back(
            is_key ? Zoom{column.name, row.label(column.index), row.number(column.index)} : Zoom{});
      }
    }
  }
  return rows;
}

}  // namespace amdmem::analysis
