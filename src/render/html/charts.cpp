#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "amdmem/base/percent.h"
#include "amdmem/base/text.h"
#include "markup.h"
#include "sections.h"

namespace amdmem::render::html {
namespace {

using analysis::HeatMap;
using analysis::LevelLatency;
using analysis::Matrix;

// A table of values, which the page's script reads out as "ROW, COLUMN: VALUE UNIT".
struct Chart {
  std::string caption, style, unit;
  std::vector<std::string> column_names;
  std::string head, rows, foot, legend;

  void start_row(std::string_view name, std::string_view header) {
    rows += fmt::format("\n<tr data-name=\"{}\"><th>{}", name, header);
  }

  [[nodiscard]] std::string markup() const {
    return fmt::format(
        "<figure class=chart><figcaption>{0}</figcaption><div class=scroll><table class='{1}' "
        "aria-label=\"{0}\" data-unit='{2}' "
        "data-columns='{3}'>{4}<tbody>{5}{6}</table></div>{7}</figure>\n",
        caption, style, unit, join(column_names, "|"), head, rows, foot, legend);
  }
};

// Six shades, in steps that grow with the square, so that small counts still show.
class Shades {
 public:
  explicit Shades(uint64_t most) {
    for (size_t i = 0; i < tops_.size(); ++i)
      tops_[i] = static_cast<uint64_t>(
          std::ceil(static_cast<double>(most) * static_cast<double>(i * i) / 36));
  }

  [[nodiscard]] std::string cell(uint64_t value, bool shows_value) const {
    if (value == 0) return "<td class=h0>";
    return fmt::format("<td class=h{} data-v={}>{}",
                       std::lower_bound(tops_.begin(), tops_.end() - 1, value) - tops_.begin(),
                       value, shows_value ? grouped(value) : "");
  }

  [[nodiscard]] std::string legend(std::string_view unit) const {
    std::string swatches = "<span><i class=h0></i>0</span>";
    for (size_t i = 1; i < tops_.size(); ++i) {
      const uint64_t low = tops_[i - 1] + 1;
      if (low > tops_[i]) continue;
      swatches += fmt::format("<span><i class=h{}></i>{}{}</span>", i, grouped(low),
                              low == tops_[i] ? "" : "&ndash;" + grouped(tops_[i]));
    }
    return fmt::format("<p class='note legend'>{} {}</p>", swatches, unit);
  }

 private:
  std::array<uint64_t, 7> tops_{};
};

std::string matrix_figure(const Matrix& matrix, const std::string& down, const std::string& across,
                          const std::string& unit) {
  constexpr size_t kMaxSide = 64, kMaxSideWithNumbers = 12;
  const size_t rows = std::min(matrix.rows.size(), kMaxSide);
  const size_t columns = std::min(matrix.columns.size(), kMaxSide);
  if (rows == 0 || columns == 0) return "";
  const Shades shades(*std::max_element(matrix.cells.begin(), matrix.cells.end()));
  const bool numbered = columns <= kMaxSideWithNumbers;
  const size_t left_out = matrix.left_out + matrix.rows.size() - rows;
  Chart chart{fmt::format("By {} (down) and {} (across){}", down, across,
                          left_out == 0 ? "" : fmt::format("; {} more are left out", left_out)),
              numbered ? "matrix" : "matrix dense", unit};
  chart.head = fmt::format("<thead><tr><td><th class=axis colspan={}>{}<tr><th class=axis>{}",
                           columns, across, down);
  for (size_t column = 0; column < columns; ++column) {
    chart.head += fmt::format("<th><span>{}</span>", matrix.columns[column]);
    chart.column_names.push_back(fmt::format("{} {}", across, matrix.columns[column]));
  }
  for (size_t row = 0; row < rows; ++row) {
    chart.start_row(fmt::format("{} {}", down, matrix.rows[row]), std::to_string(matrix.rows[row]));
    for (size_t column = 0; column < columns; ++column)
      chart.rows += shades.cell(matrix.at(row, column), numbered);
  }
  chart.legend = shades.legend(unit);
  return chart.markup();
}

// Latencies go in four bins to each doubling. The last bin has all that are longer.
constexpr size_t kBinsPerDoubling = 4, kLastBin = 63;

uint64_t bin_start(size_t bin) {
  return bin < kBinsPerDoubling
             ? bin
             : (kBinsPerDoubling + bin % kBinsPerDoubling) << (bin / kBinsPerDoubling - 1);
}

size_t bin_of(uint64_t cycles) {
  size_t bin = 0;
  while (bin < kLastBin && bin_start(bin + 1) <= cycles) ++bin;
  return bin;
}

// All levels on one axis, so that they can be compared.
std::string latency_figure(const std::vector<const LevelLatency*>& levels) {
  if (levels.empty()) return "";
  size_t first = kLastBin, last = 0;
  for (const LevelLatency* level : levels) {
    first = std::min(first, bin_of(level->samples_by_cycles.begin()->first) / kBinsPerDoubling *
                                kBinsPerDoubling);
    last =
        std::max(last, bin_of(level->samples_by_cycles.rbegin()->first) | (kBinsPerDoubling - 1));
  }
  Chart chart{"How long accesses took. Each row is scaled to its own tallest bar.",
              "strip histogram", "samples"};
  chart.head = fmt::format("<col class=label><col span={}>", last + 1 - first);
  chart.foot = "<tfoot><tr class=ruler><th>cycles";
  for (size_t bin = first; bin <= last; ++bin) {
    chart.column_names.push_back(
        bin == kLastBin ? fmt::format("{} cycles or more", bin_start(bin))
                        : fmt::format("{} to {} cycles", bin_start(bin), bin_start(bin + 1) - 1));
    const uint64_t start = bin_start(bin);
    if (bin % kBinsPerDoubling == 0)
      chart.foot +=
          fmt::format("<td colspan={}>{}", kBinsPerDoubling,
                      start < 1024 ? std::to_string(start) : fmt::format("{}K", start / 1024));
  }
  for (const LevelLatency* level : levels) {
    std::array<uint64_t, kLastBin + 1> bins{};
    for (const auto& [cycles, samples] : level->samples_by_cycles) bins[bin_of(cycles)] += samples;
    const uint64_t most = *std::max_element(bins.begin(), bins.end());
    chart.start_row(escaped(level->level), escaped(level->level));
    for (size_t bin = first; bin <= last; ++bin) {
      chart.rows += bins[bin] == 0 ? "<td>"
                                   : fmt::format("<td data-v={}><i style='height:{:.2f}rem'></i>",
                                                 bins[bin], 0.026 * percent_of(bins[bin], most));
    }
  }
  return chart.markup();
}

std::string size_text(uint64_t first, uint64_t last) {
  const double bytes = static_cast<double>(last - first) + 1;
  const int unit = std::min(static_cast<int>(std::bit_width(last - first)) / 10, 6);
  return fmt::format("{:.0f} {}{}B", bytes / static_cast<double>(uint64_t{1} << 10 * unit),
                     std::string_view(" KMGTPE").substr(unit, unit == 0 ? 0 : 1),
                     unit == 0 ? "" : "i");
}

std::string heat_figure(const HeatMap& map) {
  constexpr size_t kStepsPerMark = HeatMap::kSteps / 4;
  uint64_t most = 0;
  for (const HeatMap::Band& band : map.bands)
    most = std::max(most, *std::max_element(band.by_step.begin(), band.by_step.end()));
  const Shades shades(most);
  const auto seconds = [&](size_t step) {
    return static_cast<double>(map.duration) * 1e-9 * static_cast<double>(step) / HeatMap::kSteps;
  };
  Chart chart{escaped(base_name(map.recording)) +
                  ": addresses (rising upwards) by time since the first sample",
              "strip", "samples"};
  chart.head = fmt::format("<col class=label><col span={}>", HeatMap::kSteps);
  chart.foot = "<tfoot><tr class=ruler><th>time";
  for (size_t step = 0; step < HeatMap::kSteps; ++step) {
    chart.column_names.push_back(
        fmt::format("{:.3g} to {:.3g} s", seconds(step), seconds(step + 1)));
    if (step % kStepsPerMark == 0)
      chart.foot += fmt::format("<td colspan={}>{:.2g} s", kStepsPerMark, seconds(step));
  }
  for (auto band = map.bands.rbegin(); band != map.bands.rend(); ++band) {
    const std::string size = size_text(band->first, band->last);
    chart.start_row(
        fmt::format("{} from {:#x} in {}", size, band->first, escaped(band->region, 80)),
        fmt::format("{} <small>{:#x} +{}</small>", escaped(band->region, 24), band->first, size));
    for (const uint64_t samples : band->by_step) chart.rows += shades.cell(samples, false);
  }
  chart.legend = shades.legend("samples");
  return chart.markup();
}

}  // namespace

std::string matrix_section(const analysis::FindingReport& sharing) {
  if (!sharing.matrices || sharing.matrices->threads.rows.empty()) return "";
  const analysis::SharingMatrices& all = *sharing.matrices;
  std::string figures = matrix_figure(all.threads, "thread", "thread", "conflicts");
  if (all.l3s.rows.size() > 1)
    figures += matrix_figure(all.l3s, "L3 complex", "L3 complex", "conflicts");
  if (all.nodes.rows.size() > 1)
    figures += matrix_figure(all.nodes, "NUMA node", "NUMA node", "conflicts");
  if (all.memory.cells.size() > 1)
    figures += matrix_figure(all.memory, "NUMA node of the CPU", "node of the memory", "samples");
  return glossary_for(figures) + "<div class=matrices>" + figures + "</div>\n";
}

std::string levels_section(const std::vector<LevelLatency>& levels) {
  constexpr size_t kMaxHistograms = 24;
  if (levels.empty()) return "";
  if (levels.size() == 1 && levels[0].level == "N/A" && levels[0].timed == 0) {
    return fmt::format(
        "<p>{} and {}. This source sees neither the level that served them nor their "
        "latency.</p>\n",
        counted(levels[0].loads, "load"), counted(levels[0].stores, "store"));
  }
  DataTable table({{"Served by"},
                   {"Loads", true},
                   {"Stores", true},
                   {"With a latency", true},
                   {"Mean cycles", true},
                   {"Median", true},
                   {"99th percentile", true}});
  std::vector<const LevelLatency*> timed;
  for (const LevelLatency& level : levels) {
    const auto if_timed = [&](std::string text) { return level.timed == 0 ? "N/A" : text; };
    table.add_row({level.level, grouped(level.loads), grouped(level.stores), grouped(level.timed),
                   if_timed(fmt::format("{:.1f}", level.mean())), if_timed(grouped(level.median)),
                   if_timed(grouped(level.p99))});
    if (level.timed > 0 && timed.size() < kMaxHistograms) timed.push_back(&level);
  }
  return table.markup() + latency_figure(timed);
}

std::string heat_section(const std::vector<HeatMap>& maps) {
  std::string figures;
  for (const HeatMap& map : maps) figures += map.bands.empty() ? "" : heat_figure(map);
  if (figures.empty()) return "";
  return note("Each row is a range of virtual addresses, narrower where samples are dense.") +
         figures;
}

}  // namespace amdmem::render::html
