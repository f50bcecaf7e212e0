// The labels and columns here are perf's, so that scripts written for its output keep working.

#include "amdmem/base/percent.h"
#include "amdmem/base/text.h"
#include "amdmem/render/table.h"
#include "perf_style.h"
#include "render/wording/wording.h"

namespace amdmem::render {
namespace {

using namespace analysis;
using enum Counter;

std::string percent_text(uint64_t part, uint64_t whole) {
  return fmt::format("{:.2f}%", percent_of(part, whole));
}

std::string node_list(const std::vector<uint32_t>& nodes) {
  return nodes.empty() ? "N/A" : format_ranges(nodes);
}

struct Column {
  std::string group, name;  // a group's heading spans the columns after it that have group "^"
  size_t width = 7;
  Align align = Align::kRight;
};

class PerfTable {
 public:
  PerfTable(std::vector<Column> columns, Output& out) : columns_(std::move(columns)), out_(out) {}

  void print_heading() const {
    std::string groups;
    std::vector<std::string> names, dots;
    for (size_t index = 0; index < columns_.size(); ++index) {
      const Column& column = columns_[index];
      names.push_back(column.name);
      dots.emplace_back(column.width, '.');
      if (column.group == "^") continue;
      size_t span = column.width;
      for (size_t next = index + 1; next < columns_.size() && columns_[next].group == "^"; ++next) {
        span += kColumnGap + columns_[next].width;
      }
      groups += span > column.width ? fmt::format("{:-^{}}  ", " " + column.group + " ", span)
                                    : fmt::format("{:>{}}  ", column.group, span);
    }
    out_.print("#\n# {}\n", groups);
    print_row(names, "# ");
    print_row(dots, "# ");
    out_.write("#\n");
  }

  void print_row(const std::vector<std::string>& cells, std::string_view prefix = "  ") const {
    std::vector<std::string> padded;
    for (size_t index = 0; index < cells.size(); ++index) {
      const Column& column = columns_[index];
      const std::string text = printable(cells[index]);
      padded.push_back(column.align == Align::kLeft ? fmt::format("{:<{}}", text, column.width)
                                                    : fmt::format("{:>{}}", text, column.width));
    }
    out_.print("{}{}\n", prefix, join(padded, "  "));
  }

 private:
  std::vector<Column> columns_;
  Output& out_;
};

struct HitCounters {
  Counter local, remote;
};

HitCounters hit_counters(const PerfC2cReport& report) {
  return report.ranked_by == HitKind::kPeer ? HitCounters{kLocalPeer, kRemotePeer}
                                            : HitCounters{kLocalHitm, kRemoteHitm};
}

uint64_t records_of(const Counters& counters) { return counters[kRecords] - counters[kUnparsed]; }

void print_line_table(const PerfC2cReport& report, Output& out) {
  constexpr const char* kRankings[] = {"Tot", "Lcl", "Rmt", "Peer"};
  const bool by_peer = report.ranked_by == HitKind::kPeer;
  const PerfTable table(
      {{"", "Index", 5},
       {"Cacheline", "Address", 18},
       {"^", "Node", 4},
       {"^", "PA cnt", 6},
       {kRankings[static_cast<size_t>(report.ranked_by)], by_peer ? "Snoop" : "Hitm"},
       {by_peer ? "Load Peer" : "Load Hitm", "Total"},
       {"^", by_peer ? "Local" : "LclHitm"},
       {"^", by_peer ? "Remote" : "RmtHitm"},
       {"Total", "records"},
       {"Total", "Loads"},
       {"Total", "Stores"},
       {"Stores", "L1Hit"},
       {"^", "L1Miss"},
       {"^", "N/A"},
       {"Core Load Hit", "FB"},
       {"^", "L1"},
       {"^", "L2"},
       {"LLC Load Hit", "LclHit", 8},
       {"^", "LclHitm"},
       {"RMT Load Hit", "RmtHit", 8},
       {"^", "RmtHitm"},
       {"Load Dram", "Lcl", 8},
       {"^", "Rmt", 8}},
      out);
  print_title("Shared Data Cache Line Table", out);
  table.print_heading();
  const auto [local, remote] = hit_counters(report);
  for (size_t index = 0; index < report.lines.size(); ++index) {
    const PerfTally& tally = report.lines[index].tally;
    const Counters& counts = tally.counters;
    std::vector<std::string> cells = {
        std::to_string(index), fmt::format("{:#x}", report.lines[index].address),
        node_list(tally.memory_nodes), std::to_string(tally.physical_addresses),
        percent_text(counts.hits(report.ranked_by), report.all.hits(report.ranked_by))};
    for (const uint64_t count : {counts[local] + counts[remote], counts[local], counts[remote],
                                 records_of(counts), counts.placed_loads()}) {
      cells.push_back(std::to_string(count));
    }
    for (const Counter counter :
         {kStores, kL1StoreHits, kL1StoreMisses, kStoresWithoutLevel, kFillBufferHits, kL1Hits,
          kL2Hits, kLlcHits, kLocalHitm, kRemoteHits, kRemoteHitm, kLocalDram, kRemoteDram}) {
      cells.push_back(std::to_string(counts[counter]));
    }
    table.print_row(cells);
  }
}

std::string nodes_text(const PerfC2cReport& report, const PerfTally& tally, int node_info) {
  std::vector<std::string> parts;
  const auto share = [](uint64_t part, uint64_t whole) {
    return whole == 0 ? "   n/a" : fmt::format("{:5.1f}%", percent_of(part, whole));
  };
  for (const PerfTally::Node& node : tally.cpu_nodes) {
    if (node_info == 0) parts.push_back(fmt::format("{:2}", node.id));
    if (node_info == 1) {
      parts.push_back(fmt::format("{:2}{{{:2} {} {}}}", node.id, node.cpus.size(),
                                  share(node.hits, tally.counters.hits(report.ranked_by)),
                                  share(node.stores, tally.counters[kStores])));
    }
    if (node_info > 1)
      parts.push_back(fmt::format("{:2}{{{}}}", node.id, format_ranges(node.cpus)));
  }
  return join(parts, " ");
}

std::vector<Column> pareto_columns(const PerfC2cReport& report, const SharingLayout& layout) {
  const bool by_peer = report.ranked_by == HitKind::kPeer;
  const std::string hit = by_peer ? "peer" : "hitm";
  const Coalescing& by = report.coalescing;
  std::vector<Column> columns = {{"", "Num", 5},
                                 {by_peer ? "Peer Snoop" : "HITM", by_peer ? "Rmt" : "RmtHitm"},
                                 {"^", by_peer ? "Lcl" : "LclHitm"},
                                 {"Store Refs", "L1 Hit"},
                                 {"^", "L1 Miss"},
                                 {"^", "N/A"},
                                 {"Data address", "Offset", 18},
                                 {"^", "Node", 4},
                                 {"^", "PA cnt", 6}};
  if (by.pid) columns.push_back({"", "Pid"});
  if (by.tid) columns.push_back({"", "Tid", 18});
  if (by.ip) columns.push_back({"", "Code address", 18});
  columns.insert(columns.end(), {{"cycles", "rmt " + hit, 8},
                                 {"^", "lcl " + hit, 8},
                                 {"^", "load", 8},
                                 {"Total", "records"},
                                 {"cpu", "cnt", 8}});
  if (by.ip) columns.push_back({"", "Symbol", kShortSymbolWidth, Align::kLeft});
  if (by.ip || by.dso) columns.push_back({"Shared", "Object", 18, Align::kLeft});
  if (by.ip && layout.source_lines) columns.push_back({"", "Source:Line", 24, Align::kLeft});
  const std::string node_names[] = {"Node", "Node{cpus %" + hit + "s %stores}", "Node{cpu list}"};
  columns.push_back({"", node_names[std::min(layout.node_info, 2)], 4, Align::kLeft});
  return columns;
}

std::vector<std::string> pareto_cells(const PerfC2cReport& report, const SharingLayout& layout,
                                      const PerfRow& row) {
  const Coalescing& by = report.coalescing;
  const PerfTally& tally = row.tally;
  std::vector<std::string> cells = {fmt::format("{:#x}", row.offset), node_list(tally.memory_nodes),
                                    std::to_string(tally.physical_addresses)};
  if (by.pid) cells.push_back(std::to_string(row.pid));
  if (by.tid) cells.push_back(fmt::format("{}:{}", row.tid, row.comm));
  if (by.ip) cells.push_back(fmt::format("{:#x}", row.ip));
  for (const Mean& cycles : {tally.remote_cycles, tally.local_cycles, tally.load_cycles}) {
    cells.push_back(fmt::format("{:.0f}", cycles.value()));
  }
  size_t cpus = 0;
  for (const PerfTally::Node& node : tally.cpu_nodes) cpus += node.cpus.size();
  cells.insert(cells.end(), {std::to_string(records_of(tally.counters)), std::to_string(cpus)});
  if (by.ip) cells.push_back(symbol_text(row.symbol, layout));
  if (by.ip || by.dso) cells.push_back(row.dso);
  if (by.ip && layout.source_lines) cells.push_back(row.source);
  cells.push_back(nodes_text(report, tally, layout.node_info));
  return cells;
}

void print_pareto(const PerfC2cReport& report, const SharingLayout& layout, Output& out) {
  const PerfTable table(pareto_columns(report, layout), out);
  print_title("Shared Cache Line Distribution Pareto", out);
  table.print_heading();
  const HitCounters hits = hit_counters(report);
  const Counter shares[] = {hits.remote, hits.local, kL1StoreHits, kL1StoreMisses,
                            kStoresWithoutLevel};
  for (size_t index = 0; index < report.lines.size(); ++index) {
    const PerfLine& line = report.lines[index];
    std::vector<std::string> totals = {std::to_string(index)};
    for (const Counter counter : shares)
      totals.push_back(std::to_string(line.tally.counters[counter]));
    totals.push_back(fmt::format("{:#x}", line.address));
    out.print("  {:-<70}\n", "");
    table.print_row(totals);
    out.print("  {:-<70}\n", "");
    for (const PerfRow& row : line.rows) {
      std::vector<std::string> cells = {""};
      for (const Counter counter : shares) {
        cells.push_back(percent_text(row.tally.counters[counter], line.tally.counters[counter]));
      }
      for (std::string& cell : pareto_cells(report, layout, row)) cells.push_back(std::move(cell));
      table.print_row(cells);
    }
    out.write("\n");
  }
}

}  // namespace

void print_perf_tables(const PerfC2cReport& report, const SharingLayout& layout, Output& out) {
  print_perf_statistics(report, out);
  out.write("\n");
  print_line_table(report, out);
  out.write("\n");
  print_pareto(report, layout, out);
}

}  // namespace amdmem::render
