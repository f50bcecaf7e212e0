#include <charconv>

#include "amdmem/render/json.h"
#include "amdmem/render/report_text.h"
#include "render/text/row_pages.h"

// Written piece by piece, because a report may have more rows than memory could hold as values.
namespace amdmem::render {
namespace {

using analysis::CallTree;
using analysis::EventReport;
using analysis::Report;
using analysis::ReportColumn;
using analysis::Row;
using Kind = ReportColumn::Kind;

// A column's name, and for a key each label up to its closing quote.
struct QuotedColumn {
  const ReportColumn* column;
  std::string name;
  std::vector<std::string> labels;
};

void write_real(std::optional<double> value, TextBuffer& text) {
  constexpr size_t kLongestReal = 32;
  if (!value) {
    text.put("null");
    return;
  }
  char* const start = text.reserve(kLongestReal);
  text.commit(std::to_chars(start, start + kLongestReal, *value).ptr);
}

void write_children(const CallTree& tree, const CallTree::Node& node, TextBuffer& text) {
  text.put('[');
  for (const uint32_t index : node.children) {
    const CallTree::Node& child = tree.nodes[index];
    if (index != node.children[0]) text.put(", ");
    text.put("{\"symbol\": ").put(json_string(child.name));
    text.put(", \"weight\": ").decimal(child.weight).put(", \"children\": ");
    write_children(tree, child, text);
    text.put('}');
  }
  text.put(']');
}

class RowWriter {
 public:
  explicit RowWriter(const Report& report) {
    for (const ReportColumn& column : report.columns) {
      QuotedColumn quoted{&column, json_string(column.name) + ": "};
      if (column.kind != Kind::kKey) {
        if (column.index >= analysis::kFirstExtraSum) measures_.push_back(std::move(quoted));
        continue;
      }
      for (const analysis::Label& label : report.rows->keys[column.index].labels) {
        quoted.labels.push_back(json_string(label.text));
        quoted.labels.back().pop_back();
      }
      keys_.push_back(std::move(quoted));
    }
  }

  void write(const EventReport& event, Row row, uint64_t number, TextBuffer& text) const {
    text.put(number == 0 ? "\n" : ",\n").put("    {\"overhead\": ");
    write_real(event.percent(row.sum(analysis::kWeightSum)), text);
    text.put(", \"samples\": ").decimal(row.sum(analysis::kSampleSum));
    text.put(", \"weight\": ").decimal(row.sum(analysis::kWeightSum));
    for (const QuotedColumn& measure : measures_) {
      write_real(ratio(*measure.column, event, row), text.put(", ").put(measure.name));
    }
    text.put(", \"keys\": {");
    for (const QuotedColumn& key : keys_) {
      const size_t index = key.column->index;
      const analysis::NumberStyle style = row.label(index).style;
      if (&key != keys_.data()) text.put(", ");
      text.put(key.name).put(key.labels[row.label_index(index)]);
      text.commit(write_number(text.reserve(analysis::kMaxNumberText), style,
                               row.shown_number(index, style)));
      text.put('"');
    }
    text.put('}');
    if (const auto tree = event.call_trees.find(number); tree != event.call_trees.end()) {
      write_children(tree->second, tree->second.nodes[0], text.put(", \"call_graph\": "));
    }
    text.put('}');
  }

 private:
  std::vector<QuotedColumn> keys_, measures_;
};

}  // namespace

void print_report_json(const Report& report, unsigned jobs, Output& out) {
  const RowWriter writer(report);
  out.print("{{\"schema\": 1, \"source\": \"{}\", \"lost\": {}, \"events\": [",
            source_name(report.source), report.lost);
  for (const EventReport& event : report.events) {
    out.print("{}\n  {{\"name\": {}, \"samples\": {}, \"weight\": {}, \"rows\": [",
              &event == report.events.data() ? "" : ",", json_string(event.name), event.samples,
              event.weight);
    print_rows(report, event, jobs, out, [&](Row row, uint64_t number, TextBuffer& text) {
      writer.write(event, row, number, text);
    });
    out.write("]}");
  }
  out.write("]}\n");
}

}  // namespace amdmem::render
