#include <fmt/format.h>

#include <algorithm>

#include "amdmem/base/text.h"
#include "markup.h"
#include "sections.h"

namespace amdmem::render::html {
namespace {

constexpr size_t kRoomForLocality = 200'000;

std::string layout_article(const LayoutTable& type, size_t number) {
  constexpr size_t kMaxRows = 300;
  constexpr const char* kClasses[] = {"used", "unused", "unused", "boundary"};  // by RowKind
  const auto alignment = [](size_t column) {
    return column + 1 < LayoutTable::kHeaders.size() ? " class=n" : "";
  };
  std::string rows = "<thead><tr>";
  for (size_t i = 0; i < LayoutTable::kHeaders.size(); ++i)
    rows += fmt::format("<th{}>{}", alignment(i), LayoutTable::kHeaders[i]);
  rows += "<tbody>";
  for (size_t at = 0; at < std::min(type.rows.size(), kMaxRows); ++at) {
    const LayoutTable::Row& row = type.rows[at];
    rows += fmt::format("\n<tr class={}>", kClasses[static_cast<size_t>(row.kind)]);
    for (size_t i = 0; i < row.cells.size(); ++i)
      rows += fmt::format("<td{}>{}", alignment(i), escaped(row.cells[i]));
  }
  return fmt::format(
      "<article class=finding id=type-{0}><h3><a href=#type-{0} title='Link to this type'>{0}.</a> "
      "{1}</h3><div class=scroll><table class=members>{2}</table></div>{3}{4}</article>\n",
      number, escaped(type.title), rows,
      type.rows.size() > kMaxRows
          ? note("And " + counted(type.rows.size() - kMaxRows, "more row") + ".")
          : "",
      type.better_order.empty() ? "" : "<p>" + prose(type.better_order) + "</p>");
}

}  // namespace

std::string types_section(const std::vector<LayoutTable>& types) {
  if (types.empty()) return "";
  std::string markup = note(
      "The busiest types first. Offsets and sizes are in bytes, loads and stores in samples, and "
      "latency in cycles; a faint row had no sample.");
  size_t shown = 0;
  for (; shown < types.size() && markup.size() < kRoomForLocality; ++shown)
    markup += layout_article(types[shown], shown + 1);
  return shown == types.size() ? markup
                               : markup + note("amdmem layout --show-all lists " +
                                               counted(types.size() - shown, "more type") + ".");
}

}  // namespace amdmem::render::html
