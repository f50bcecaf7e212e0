#include "amdmem/render/account.h"

#include <fmt/format.h>

#include "markup.h"
#include "sections.h"

namespace amdmem::render::html {
namespace {

std::string bar_part(std::string_view style, double percent, std::string_view label) {
  constexpr double kNarrowestLabelled = 6;
  if (percent <= 0) return "";
  return fmt::format("<span class={} style='flex-grow:{:.2f}' title='{}: {:.0f}%'>{}</span>", style,
                     percent, label, percent, percent >= kNarrowestLabelled ? label : "");
}

}  // namespace

std::string account_picture(const analysis::FindingReport& report, size_t cards) {
  const analysis::Account& account = *report.account;
  const AccountTable words = account_table(report);
  std::string bar, rows = "<thead><tr>";
  for (const Table::Column& column : words.columns) rows += "<th>" + escaped(column.header);
  rows += "<tbody>";
  double rest = account.memory;
  for (size_t at = 0; at < words.rows.size(); ++at) {
    const std::vector<std::string>& cells = words.rows[at];
    const bool is_row = cells.size() == words.columns.size();  // else it sums the smaller ones
    const size_t finding = is_row ? finding_of_row(report, at).value_or(SIZE_MAX) : SIZE_MAX;
    rows += "\n<tr>";
    for (size_t column = 0; column < cells.size(); ++column) {
      const std::string text = escaped(cells[column]);
      rows += "<td>";
      rows += finding < cards && column + 1 == cells.size()
                  ? fmt::format("<a href=#finding-{}>{}</a>", finding + 1, text)
                  : text;
    }
    if (!is_row) continue;
    bar += bar_part(finding != SIZE_MAX ? "found" : "memory", account.rows[at].percent,
                    escaped(cells[1], 30));
    rest -= account.rows[at].percent;
  }
  bar += bar_part("memory", rest, "other accesses") +
         bar_part("other", account.other, "other code") +
         bar_part("unseen", account.unseen.total(), "not seen");
  return fmt::format(
      "<div class=account>{}</div>\n<p class='note legend'><span><i class=found></i>accesses with "
      "a finding</span><span><i class=memory></i>other accesses</span><span><i "
      "class=other></i>other "
      "code</span><span><i class=unseen></i>not seen</span></p>\n<table class=shares>{}</table>\n",
      bar, rows);
}

}  // namespace amdmem::render::html
