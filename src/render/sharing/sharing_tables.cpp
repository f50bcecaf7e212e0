#include "amdmem/base/text.h"
#include "amdmem/render/table.h"
#include "render/wording/wording.h"

namespace amdmem::render {
namespace {

using namespace analysis;

// A matrix wider than the terminal goes in several blocks of columns.
void print_matrix(std::string_view title, const std::string& corner, const Matrix& matrix,
                  std::string_view if_empty, const Style& style, Output& out) {
  constexpr size_t kCellWidth = 10;
  out.print("\n{}\n", style.paint(Tone::kBold, title));
  if (matrix.rows.empty()) return print_paragraph("", 2, if_empty, style, out);
  const size_t per_block =
      style.width == 0 ? matrix.columns.size() : std::max<size_t>(style.width / kCellWidth, 2) - 1;
  for (size_t first = 0; first < matrix.columns.size(); first += per_block) {
    const size_t last = std::min(first + per_block, matrix.columns.size());
    std::vector<Table::Column> columns = {{corner, Align::kRight}};
    for (size_t column = first; column < last; ++column) {
      columns.push_back({std::to_string(matrix.columns[column]), Align::kRight});
    }
    Table table(std::move(columns));
    for (size_t row = 0; row < matrix.rows.size(); ++row) {
      std::vector<Table::Cell> cells = {{std::to_string(matrix.rows[row]), Tone::kBold}};
      for (size_t column = first; column < last; ++column) {
        const uint64_t count = matrix.at(row, column);
        cells.emplace_back(count == 0 ? "." : std::to_string(count));
      }
      table.add_row(std::move(cells));
    }
    table.print(out, style, 2);
  }
  if (matrix.left_out > 0) out.print("  The {} least busy are left out.\n", matrix.left_out);
}

}  // namespace

void print_matrices(const SharingMatrices& matrices, const Style& style, Output& out) {
  const std::string_view no_conflicts = "No two threads were sampled on a listed line at once.";
  const std::string_view no_topology =
      matrices.threads.rows.empty()
          ? no_conflicts
          : "N/A: the recording lacks the topology, or each sample's CPU.";
  print_matrix("Conflicts on contended lines, by thread", "Thread", matrices.threads, no_conflicts,
               style, out);
  print_matrix("By L3 complex", "L3", matrices.l3s, no_topology, style, out);
  print_matrix("By node", "Node", matrices.nodes, no_topology, style, out);
  print_matrix("Samples by the CPU's node (rows) and the memory's (columns)", "Node",
               matrices.memory,
               "N/A: this needs physical addresses (record --phys-data, with IBS).", style, out);
}

void print_functions(const FindingReport& report, const SharingLayout& layout, const Style& style,
                     Output& out) {
  const std::vector<DisturbedFunction> functions = disturbed_functions(report);
  if (functions.empty()) return out.write("No contended cache lines found.\n");
  Table table({{"Cost", Align::kRight},
               {"Loads", Align::kRight},
               {"Stores", Align::kRight},
               {"HITMs", Align::kRight},
               {"Function"},
               {"Cache lines"}});
  for (const DisturbedFunction& victim : functions) {
    table.add_row(
        {{fmt::format("{:.2f}%", victim.cost_percent), tone_for_percent(victim.cost_percent)},
         std::to_string(victim.counts.loads),
         std::to_string(victim.counts.stores),
         report.sees_hitm ? std::to_string(victim.counts.hitm()) : "N/A",
         {symbol_text(victim.function, layout), Tone::kBold}});
    for (const DisturbedFunction::Writer& writer : victim.writers) {
      std::vector<std::string> lines;
      for (const uint32_t index : writer.lines) {
        const CacheLine& line = report.lines[index];
        lines.push_back(fmt::format("{:#x}{}", line.address,
                                    line.object.empty() ? "" : " (" + line.object + ")"));
      }
      table.add_row({"", "", std::to_string(writer.writes), "",
                     "  disturbed by " + symbol_text(writer.function, layout),
                     join_as_prose(lines, layout.every_line ? SIZE_MAX : 2)});
    }
  }
  table.print(out, style);
}

}  // namespace amdmem::render
