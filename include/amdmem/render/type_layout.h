#pragma once

#include <array>
#include <span>

#include "amdmem/analysis/type_heat.h"
#include "amdmem/base/output.h"
#include "amdmem/render/browser.h"

namespace amdmem::render {

// A type as every view of `layout` shows it. Nothing is printable yet.
struct LayoutTable {
  enum class RowKind { kUsedMember, kUnusedMember, kHole, kLineBoundary };
  struct Row {
    RowKind kind;
    std::vector<std::string> cells;
  };

  static constexpr std::array kHeaders{"Offset",  "Size",    "Loads", "Stores",
                                       "Latency", "Threads", "Member"};

  std::string title;  // "Particle, 256 bytes, at sim.h:12"
  std::vector<Row> rows;
  std::string better_order;  // whole sentences; empty if there is none
};
LayoutTable layout_table(const analysis::TypeHeat& type, uint32_t line_size);

void print_layouts(std::span<const analysis::TypeHeat> types, uint32_t line_size,
                   const Style& style, Output& out);
void print_layouts_json(std::span<const analysis::TypeHeat> types, Output& out);
// `types` must outlast the browser.
Page layouts_page(std::span<const analysis::TypeHeat> types, uint32_t line_size);

}  // namespace amdmem::render
