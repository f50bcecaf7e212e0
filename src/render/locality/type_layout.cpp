#include "amdmem/render/type_layout.h"

#include <nlohmann/json.hpp>

#include "amdmem/base/text.h"
#include "amdmem/render/json.h"
#include "amdmem/render/table.h"
#include "render/wording/wording.h"

namespace amdmem::render {
namespace {

using analysis::TypeHeat;

std::vector<std::string> better_names(const TypeHeat& type) {
  std::vector<std::string> names;
  for (const size_t index : type.better_order->members)
    names.push_back(type.layout->members[index].name);
  return names;
}

std::string better_order_text(const TypeHeat& type) {
  if (!type.better_order) return "";
  const TypeHeat::BetterOrder& order = *type.better_order;
  return fmt::format(
      "A better order: {}. That takes {} bytes{}. Check first that no initializer, file or other "
      "program relies on this one.",
      join(better_names(type), ", "), order.size,
      order.used_lines < order.used_lines_now
          ? fmt::format(", with the used members in {} rather than {}",
                        counted(order.used_lines, "line"), order.used_lines_now)
          : fmt::format(" rather than {}", type.layout->size));
}

void print_layout(const LayoutTable& layout, const Style& style, Output& out) {
  std::vector<Table::Column> columns;
  for (const char* header : LayoutTable::kHeaders) columns.push_back({header, Align::kRight});
  columns.back().align = Align::kLeft;
  Table table(columns);
  for (const LayoutTable::Row& row : layout.rows) {
    std::vector<Table::Cell> cells;
    for (const std::string& cell : row.cells)
      cells.emplace_back(cell,
                         row.kind == LayoutTable::RowKind::kUsedMember ? Tone::kPlain : Tone::kDim);
    table.add_row(std::move(cells));
  }
  table.print(out, style, 2);
  if (layout.better_order.empty()) return;
  out.write("\n");
  print_paragraph("", 2, layout.better_order, style, out);
}

}  // namespace

LayoutTable layout_table(const TypeHeat& type, uint32_t line_size) {
  using enum LayoutTable::RowKind;
  const symbols::TypeLayout& layout = *type.layout;
  const std::string place = layout.declared.source.brief();
  LayoutTable table{fmt::format("{}, {}{}{}", layout.name, counted(layout.size, "byte"),
                                place.empty() ? "" : ", at ", place),
                    {},
                    better_order_text(type)};
  uint64_t end = 0, line = 0;
  const auto reach = [&](uint64_t offset, const char* gap) {
    if (offset > end)
      table.rows.push_back(
          {kHole, {std::to_string(end), std::to_string(offset - end), "", "", "", "", gap}});
  };
  for (size_t index = 0; index < layout.members.size(); ++index) {
    const symbols::TypeLayout::Member& member = layout.members[index];
    const TypeHeat::Member& heat = type.members[index];
    reach(member.offset, "(hole)");
    if (std::exchange(line, member.offset / line_size) != line) {
      table.rows.push_back(
          {kLineBoundary,
           {"", "", "", "", "", "",
            fmt::format("--- line {}, from byte {} ---", line, line * line_size)}});
    }
    const analysis::AccessCounts& counts = heat.counts;
    table.rows.push_back(
        {counts.accesses() > 0 ? kUsedMember : kUnusedMember,
         {std::to_string(member.offset), std::to_string(member.declared_size()),
          std::to_string(counts.loads), std::to_string(counts.stores),
          counts.timed_loads > 0 ? std::to_string(counts.latency / counts.timed_loads) : "N/A",
          std::to_string(heat.tids.size()),
          member.name.empty() ? member.type : fmt::format("{}: {}", member.name, member.type)}});
    end = std::max(end, member.offset + member.declared_size());
  }
  reach(layout.size, "(padding)");
  return table;
}

void print_layouts(std::span<const TypeHeat> types, uint32_t line_size, const Style& style,
                   Output& out) {
  for (const TypeHeat& type : types) {
    const LayoutTable table = layout_table(type, line_size);
    out.print("{}{}\n", &type == types.data() ? "" : "\n",
              style.paint(Tone::kBold, printable(table.title)));
    print_layout(table, style, out);
  }
}

void print_layouts_json(std::span<const TypeHeat> types, Output& out) {
  Json list = Json::array();
  for (const TypeHeat& type : types) {
    Json members = Json::array();
    for (size_t index = 0; index < type.members.size(); ++index) {
      const symbols::TypeLayout::Member& member = type.layout->members[index];
      const analysis::AccessCounts& counts = type.members[index].counts;
      members.push_back(
          {{"name", member.name.empty() ? member.type : member.name},
           {"type", member.type},
           {"offset", member.offset},
           {"size", member.declared_size()},
           {"loads", counts.loads},
           {"stores", counts.stores},
           {"mean_latency",
            counts.timed_loads > 0 ? Json(counts.latency / counts.timed_loads) : Json()},
           {"threads", type.members[index].tids.size()}});
    }
    list.push_back({{"name", type.layout->name},
                    {"size", type.layout->size},
                    {"members", std::move(members)},
                    {"better_order", type.better_order ? Json(better_names(type)) : Json()}});
  }
  print_json({{"schema", 1}, {"types", std::move(list)}}, out);
}

Page layouts_page(std::span<const TypeHeat> types, uint32_t line_size) {
  Page page{counted(types.size(), "type"), "Accesses  Type"};
  for (const TypeHeat& type : types) {
    const LayoutTable table = layout_table(type, line_size);
    const Action open = [table](Browser& browser) {
      Page members{table.title};
      Output text;
      print_layout({table.title, table.rows}, {}, text);
      for (const std::string_view row : split(text.text(), '\n'))
        members.rows.push_back({std::string(row)});
      members.rows.push_back({table.better_order, Tone::kGreen, {}, true});
      browser.open(std::move(members));
    };
    page.rows.push_back(
        {fmt::format("{:>8}  {}", type.accesses, table.title), Tone::kPlain, {{kKeyEnter, open}}});
  }
  page.help = {{"Enter", "show the type's members"}};
  return page;
}

}  // namespace amdmem::render
