#include "amdmem/render/report_text.h"

#include <absl/strings/str_replace.h>

#include "amdmem/base/text.h"
#include "amdmem/render/table.h"
#include "row_pages.h"

namespace amdmem::render {
namespace {

using analysis::EventReport;
using analysis::kMaxNumberText;
using analysis::NumberStyle;
using analysis::Report;
using analysis::ReportColumn;
using analysis::Row;
using Kind = ReportColumn::Kind;

// One long C++ name must not pad a million rows. Longer names stay whole, out of line.
constexpr size_t kWidestPadding = 120;
constexpr size_t kNarrowestName = 22;  // an address after its "[.] "

struct ShownLabel {
  std::string text;
  size_t width = 0;
  NumberStyle style = NumberStyle::kNone;
};

struct ShownColumn {
  const ReportColumn* column;
  std::vector<ShownLabel> labels;
  size_t width = 0, content_width = 0;
  bool says_nothing = false;  // N/A in every row
};

std::string field_text(const std::string& text, const std::string& separator) {
  // As in perf, a name never holds the separator.
  return separator.empty() ? printable(text)
                           : absl::StrReplaceAll(printable(text), {{separator, "."}});
}

ShownColumn show_column(const Report& report, const ReportColumn& column,
                        const std::string& separator) {
  ShownColumn shown{&column};
  if (column.kind != Kind::kKey) {
    shown.width = std::max<size_t>(column.header.size(), column.kind == Kind::kCount ? 12 : 8);
    shown.content_width = shown.width;
    return shown;
  }
  const analysis::KeyLabels& key = report.rows->keys[column.index];
  shown.labels.resize(key.labels.size());
  shown.says_nothing = true;
  for (size_t i = 0; i < key.labels.size(); ++i) {
    if (key.largest_numbers[i] == 0) continue;
    ShownLabel& label = shown.labels[i];
    label.text = field_text(key.labels[i].text, separator);
    label.width = display_width(label.text);
    label.style = key.labels[i].style;
    char digits[kMaxNumberText];
    const size_t length = write_number(digits, label.style, key.largest_numbers[i]) - digits;
    shown.content_width = std::max(shown.content_width, label.width + length);
    shown.says_nothing = shown.says_nothing && label.text == "N/A";
  }
  shown.width = std::max(std::min(shown.content_width, kWidestPadding), column.header.size());
  return shown;
}

// Numbers keep their digits and names get narrower. If that is not enough, columns are left out:
// first those that say nothing, then from the right. Returns the names of those left out.
std::vector<std::string> fit_terminal(std::vector<ShownColumn>& columns, size_t available) {
  const auto minimum = [](const ShownColumn& shown) {
    const size_t header = std::min<size_t>(shown.column->header.size(), 8);
    return std::max(std::min(shown.content_width, kNarrowestName), header);
  };
  const auto needed = [&] {
    size_t total = 0;
    for (const ShownColumn& shown : columns) total += minimum(shown) + kColumnGap;
    return total;
  };
  for (ShownColumn& shown : columns) {
    if (shown.column->header == "Samples") shown.width = shown.content_width = 8;
  }
  std::vector<std::string> hidden;
  while (needed() > available && columns.size() > 1) {
    auto victim = std::find_if(columns.begin(), columns.end(),
                               [](const ShownColumn& shown) { return shown.says_nothing; });
    if (victim == columns.end()) --victim;
    hidden.push_back(victim->column->name);
    columns.erase(victim);
  }
  std::vector<size_t> widths, minimums;
  for (const ShownColumn& shown : columns) {
    widths.push_back(std::max(shown.width, shown.content_width));
    minimums.push_back(minimum(shown));
  }
  fit_columns(widths, minimums, available - std::min(available, kColumnGap));
  for (size_t i = 0; i < columns.size(); ++i) columns[i].width = widths[i];
  return hidden;
}

class ReportPrinter {
 public:
  ReportPrinter(const Report& report, const ReportFormat& format, Output& out)
      : report_(report),
        format_(format),
        out_(out),
        padded_(format.separator.empty()),
        clipped_(padded_ && format.style.width != 0) {
    for (const ReportColumn& column : report.columns) {
      columns_.push_back(show_column(report, column, format.separator));
    }
    if (clipped_) hidden_ = fit_terminal(columns_, format.style.width);
  }

  void print() {
    if (!format_.quiet) comment(fmt::format("Total Lost Samples: {}", report_.lost));
    for (const EventReport& event : report_.events) {
      if (!format_.quiet) print_heading(event);
      print_rows(report_, event, format_.jobs, out_,
                 [&](Row row, uint64_t number, TextBuffer& text) {
                   write_row(event, row, text);
                   if (!event.call_trees.empty()) write_call_tree(event, number, text);
                 });
      if (!format_.quiet) out_.write("\n");
    }
  }

 private:
  void comment(const std::string& text) {
    const std::string line = printable(text.empty() ? "#" : "# " + text);
    out_.write((clipped_ ? clip(line, format_.style.width) : line) + "\n");
  }

  void print_heading(const EventReport& event) {
    comment("");
    comment(fmt::format("Samples: {}  of event '{}'", event.samples, event.name));
    if (report_.mode == analysis::ReportMode::kMemory) {
      std::vector<std::string> keys;
      for (const ReportColumn& column : report_.columns) {
        if (column.kind == Kind::kKey) keys.push_back(column.name);
      }
      comment(fmt::format("Total weight : {}", event.weight));
      comment("Sort order   : " + join(keys, ","));
    } else {
      comment(fmt::format("Event count (approx.): {}", event.weight));
    }
    if (!hidden_.empty()) {
      const std::string note = fmt::format("No room for {}: choose keys with --sort, or use a pipe",
                                           join_as_prose(hidden_));
      for (const std::string& line : wrap(note, format_.style.prose_width() - 2)) comment(line);
    }
    comment("");
    if (event.row_count > 0) print_column_headers();
  }

  void print_column_headers() {
    std::vector<std::string> headers, rules;
    for (const ShownColumn& shown : columns_) {
      const Align align = shown.column->kind == Kind::kKey ? Align::kLeft : Align::kRight;
      headers.push_back(padded_ ? aligned(shown.column->header, shown.width, align)
                                : shown.column->header);
      rules.emplace_back(shown.width, '.');
    }
    if (!padded_) return comment(join(headers, format_.separator));
    const std::string line = join(headers, "  ");
    comment(line.substr(0, line.find_last_not_of(' ') + 1));
    comment(join(rules, "  "));
    comment("");
  }

  void write_row(const EventReport& event, Row row, TextBuffer& text) const {
    size_t owed = 0;  // padding is written late, so that no line ends in spaces
    for (const ShownColumn& shown : columns_) {
      if (padded_) {
        text.pad(0, owed + kColumnGap);
      } else if (&shown != columns_.data()) {
        text.put(format_.separator);
      }
      owed = 0;
      if (shown.column->kind == Kind::kKey) {
        owed = shown.width - std::min(shown.width, write_key(shown, row, text));
      } else {
        write_measure(shown, event, row, text);
      }
    }
    text.put('\n');
  }

  // Returns the columns used.
  size_t write_key(const ShownColumn& shown, Row row, TextBuffer& text) const {
    const size_t key = shown.column->index;
    const ShownLabel& label = shown.labels[row.label_index(key)];
    char* const start = text.reserve(label.text.size() + kMaxNumberText);
    char* const digits = std::copy(label.text.begin(), label.text.end(), start);
    char* const end = label.style == NumberStyle::kNone
                          ? digits
                          : write_number(digits, label.style, row.shown_number(key, label.style));
    const size_t width = label.width + (end - digits);
    if (!clipped_ || width <= shown.width) {
      text.commit(end);
      return width;
    }
    const std::string kept = clip({start, end}, shown.width);
    text.put(kept);
    return display_width(kept);
  }

  void write_measure(const ShownColumn& shown, const EventReport& event, Row row,
                     TextBuffer& text) const {
    const ReportColumn& column = *shown.column;
    const size_t width = padded_ ? shown.width : 0;
    if (column.kind == Kind::kCount) {
      text.decimal(row.sum(column.index), width);
      return;
    }
    // Nearly every row of a long report, so it is worth knowing without a division.
    if (column.kind == Kind::kShareOfEvent && row.sum(column.index) < event.weight / 25'000) {
      text.right("0.00%", width);
      return;
    }
    const std::optional<double> value = ratio(column, event, row);
    if (column.kind == Kind::kMean) {
      text.right(value ? fmt::format("{:.1f}", *value) : "N/A", width);
    } else {
      text.put(format_.style.paint(tone_for_percent(*value),
                                   fmt::format("{:>{}}", fmt::format("{:.2f}%", *value), width)));
    }
  }

  void write_call_tree(const EventReport& event, uint64_t number, TextBuffer& text) const {
    const auto tree = event.call_trees.find(number);
    if (tree == event.call_trees.end()) return;
    CallTreeLayout layout = format_.call_trees;
    layout.total = event.weight;
    text.put(call_tree_text(tree->second, layout, format_.style));
  }

  const Report& report_;
  const ReportFormat& format_;
  Output& out_;
  bool padded_, clipped_;
  std::vector<ShownColumn> columns_;
  std::vector<std::string> hidden_;
};

}  // namespace

void print_report(const Report& report, const ReportFormat& format, Output& out) {
  ReportPrinter(report, format, out).print();
}

}  // namespace amdmem::render
