#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "amdmem/base/percent.h"
#include "amdmem/base/text.h"
#include "markup.h"
#include "sections.h"

namespace amdmem::render::html {
namespace {

using analysis::HeatMap;
using analysis::LatencyBucket;
using analysis::LevelLatency;
using analysis::Matrix;

std::string matrix_figure(std::string_view caption, const Matrix& matrix, std::string_view unit) {
  constexpr size_t kMaxSide = 64, kMaxSideWithNumbers = 12;
  const size_t rows = std::min(matrix.rows.size(), kMaxSide);
  const size_t columns = std::min(matrix.columns.size(), kMaxSide);
  if (rows == 0 || columns == 0) return "";
  const uint64_t most = *std::max_element(matrix.cells.begin(), matrix.cells.end());
  const bool numbered = columns <= kMaxSideWithNumbers;
  std::string table = "<tr><td>";
  for (size_t column = 0; column < columns; ++column) {
    table += fmt::format("<th><span>{}</span>", matrix.columns[column]);
  }
  for (size_t row = 0; row < rows; ++row) {
    table += fmt::format("\n<tr><th>{}", matrix.rows[row]);
    for (size_t column = 0; column < columns; ++column) {
      const uint64_t value = matrix.at(row, column);
      table += value == 0 ? "<td class=h0>"
                          : fmt::format("<td class={} title={}>{}", heat_class(value, most), value,
                                        numbered ? grouped(value) : "");
    }
  }
  const size_t left_out = matrix.left_out + matrix.rows.size() - rows;
  return fmt::format(
      "<figure><figcaption>{}{}</figcaption><div class=scroll><table class='matrix{}'>{}</table>"
      "</div>{}</figure>\n",
      caption, left_out == 0 ? "" : fmt::format(" ({} left out)", left_out),
      numbered ? "" : " dense", table, heat_legend(most, unit));
}

std::string bar_row(std::string_view label, uint64_t value, uint64_t most) {
  return fmt::format("<tr><th>{}<td class=bar><i style='width:{:.1f}%'></i><td class=n>{}\n", label,
                     percent_of(value, most), grouped(value));
}

std::string histogram(const LevelLatency& level) {
  uint64_t most = 0;
  for (const LatencyBucket& bucket : level.buckets) most = std::max(most, bucket.samples);
  std::string rows;
  for (const LatencyBucket& bucket : level.buckets) {
    rows += bar_row(fmt::format("{}&ndash;{}", bucket.low, bucket.high), bucket.samples, most);
  }
  return fmt::format(
      "<figure><figcaption>{}: samples by cycles</figcaption><table class=bars>{}"
      "</table></figure>\n",
      escaped(level.level), rows);
}

std::string size_text(uint64_t first, uint64_t last) {
  const double bytes = static_cast<double>(last - first) + 1;
  const int unit = std::min(static_cast<int>(std::bit_width(last - first)) / 10, 6);
  return fmt::format("{:.0f} {}{}B", bytes / static_cast<double>(uint64_t{1} << 10 * unit),
                     std::string_view(" KMGTPE").substr(unit, unit == 0 ? 0 : 1),
                     unit == 0 ? "" : "i");
}

std::string heat_figure(const HeatMap& map) {
  uint64_t most = 0;
  for (const HeatMap::Band& band : map.bands) {
    most = std::max(most, *std::max_element(band.by_step.begin(), band.by_step.end()));
  }
  std::string rows;
  for (auto band = map.bands.rbegin(); band != map.bands.rend(); ++band) {
    rows += fmt::format("<tr><th>{0:#x}<th class=n>{1}<th title=\"{2}\">{2}", band->first,
                        size_text(band->first, band->last), escaped(band->region));
    for (const uint64_t samples : band->by_step) {
      rows += samples == 0
                  ? "<td class=h0>"
                  : fmt::format("<td class={} title={}>", heat_class(samples, most), samples);
    }
    rows += '\n';
  }
  constexpr size_t kMarks = 4;
  rows += "<tr class=ruler><th><th><th>";
  for (size_t mark = 0; mark < kMarks; ++mark) {
    rows += fmt::format("<td colspan={}>{:.3g} s", HeatMap::kSteps / kMarks,
                        static_cast<double>(map.duration) * 1e-9 * mark / kMarks);
  }
  return fmt::format(
      "<figure><figcaption>{}</figcaption><div class=scroll><table class=heat><col class=address>"
      "<col class=size><col class=region><col span={}>\n{}</table></div>{}</figure>\n",
      escaped(map.recording), HeatMap::kSteps, rows, heat_legend(most, "samples"));
}

}  // namespace

std::string matrix_section(const analysis::SharingReport& sharing) {
  if (!sharing.matrices || sharing.matrices->threads.rows.empty()) return "";
  const analysis::SharingMatrices& all = *sharing.matrices;
  constexpr std::string_view kUnit = "meetings on a contended line";
  std::string figures = matrix_figure("Thread by thread", all.threads, kUnit);
  if (all.l3s.rows.size() > 1) figures += matrix_figure("L3 complex by L3 complex", all.l3s, kUnit);
  if (all.nodes.rows.size() > 1) figures += matrix_figure("Node by node", all.nodes, kUnit);
  if (all.memory.cells.size() > 1) {
    figures += matrix_figure("CPUs' node (down) by memory's node (across)", all.memory, "samples");
  }
  return "<div class=matrices>" + figures + "</div>\n";
}

std::string levels_section(const std::vector<LevelLatency>& levels) {
  constexpr size_t kMaxHistograms = 24;
  if (levels.empty()) return "";
  if (levels.size() == 1 && levels[0].level == "N/A" && levels[0].timed == 0) {
    return fmt::format(
        "<p>{} and {}. This source sees neither the level that served "
        "them nor their latency.</p>\n",
        counted(levels[0].loads, "load"), counted(levels[0].stores, "store"));
  }
  SortableTable table({{"Memory access"},
                       {"Loads", true},
                       {"Stores", true},
                       {"Timed", true},
                       {"Mean cycles", true},
                       {"Median", true},
                       {"99th percentile", true}});
  std::string figures;
  size_t drawn = 0;
  for (const LevelLatency& level : levels) {
    const auto if_timed = [&](std::string text) { return level.timed == 0 ? "N/A" : text; };
    table.add_row({level.level, grouped(level.loads), grouped(level.stores), grouped(level.timed),
                   if_timed(fmt::format("{:.1f}", level.mean())), if_timed(grouped(level.median)),
                   if_timed(grouped(level.p99))});
    if (level.timed > 0 && drawn++ < kMaxHistograms) figures += histogram(level);
  }
  return table.markup(levels.size()) + "<div class=histograms>" + figures + "</div>\n";
}

std::string heat_section(const std::vector<HeatMap>& maps) {
  std::string figures;
  for (const HeatMap& map : maps) figures += map.bands.empty() ? "" : heat_figure(map);
  if (figures.empty()) return "";
  return "<p class=note>Each row is a range of virtual addresses, narrower where samples are dense."
         "</p>\n" +
         figures;
}

}  // namespace amdmem::render::html
