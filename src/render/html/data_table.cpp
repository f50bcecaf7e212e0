#include "data_table.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "amdmem/render/json.h"
#include "markup.h"

namespace amdmem::render::html {

DataTable::DataTable(std::vector<Column> columns, size_t max_bytes)
    : columns_(std::move(columns)), max_bytes_(max_bytes) {}

bool DataTable::add_row(std::vector<std::string> texts, const std::string& last_cell) {
  // As many as can hold half a percent each, which is what gets a call graph.
  constexpr size_t kMarkupRows = 200;
  ++offered_;
  if (rows_.size() + packed_rows_.size() + packed_texts_.size() > max_bytes_) return false;
  if (kept_++ < kMarkupRows) {
    add_markup(texts, last_cell);
  } else {
    texts.resize(columns_.size());
    add_packed(texts);
  }
  return true;
}

void DataTable::add_markup(const std::vector<std::string>& texts, const std::string& last_cell) {
  constexpr size_t kLongText = 40;
  rows_ += "<tr>";
  for (size_t i = 0; i < texts.size(); ++i) {
    const std::string text = escaped(texts[i]);
    rows_ += texts[i].size() > kLongText ? "<td class=long>"
             : columns_[i].is_number     ? "<td class=n>"
                                         : "<td>";
    rows_ += columns_[i].link.empty() || text.empty()
                 ? text
                 : fmt::format("<a href=\"{0}{1}\">{1}</a>", columns_[i].link, text);
  }
  if (texts.size() < columns_.size()) rows_ += "<td>" + last_cell;
  rows_ += "</tr>\n";
}

void DataTable::add_packed(const std::vector<std::string>& texts) {
  packed_rows_ += packed_rows_.empty() ? "[" : ",\n[";
  for (const std::string& text : texts) {
    const auto [known, is_new] = text_numbers_.try_emplace(text, text_numbers_.size());
    if (is_new) {
      if (known->second != 0) packed_texts_ += ',';
      // No "</script>" or "<!--" may stand in the data.
      packed_texts_ += absl::StrReplaceAll(json_string(shortened(text)), {{"<", "\\u003c"}});
    }
    packed_rows_ += std::to_string(known->second) + (&text == &texts.back() ? "]" : ",");
  }
}

std::string DataTable::markup(uint64_t total) const {
  std::string headers;
  for (const Column& column : columns_) {
    headers +=
        fmt::format("<th{}{}>{}", column.is_number ? " class=n" : "",
                    column.link.empty() ? "" : " data-link=" + column.link, escaped(column.header));
  }
  std::string markup = "<div class=data>";
  if (total > kept_) {
    markup = fmt::format(
        "<div class='data cut'><p class=warning>The page has room for the first {} of {} rows, and "
        "a search covers only those. amdmem's text and JSON have all.</p>",
        grouped(kept_), grouped(total));
  }
  markup += fmt::format("<div class=scroll><table><thead><tr>{}<tbody>\n{}</table></div>", headers,
                        rows_);
  if (!packed_rows_.empty()) {
    markup += fmt::format(
        "<script "
        "type=application/json>{{\"texts\":[{}],\"rows\":[{}]}}</script><noscript>{}</noscript>",
        packed_texts_, packed_rows_, note("The later rows need JavaScript."));
  }
  return markup + "</div>\n";
}

}  // namespace amdmem::render::html
