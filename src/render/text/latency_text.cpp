#include <nlohmann/json.hpp>

#include "amdmem/render/json.h"
#include "amdmem/render/report_text.h"
#include "amdmem/render/table.h"

namespace amdmem::render {
namespace {

using analysis::LatencyBucket;
using analysis::LevelLatency;

void print_summary(const std::vector<LevelLatency>& levels, const Style& style, Output& out) {
  Table table({{"Memory access"},
               {"Loads", Align::kRight},
               {"Stores", Align::kRight},
               {"Timed", Align::kRight},
               {"Mean", Align::kRight},
               {"Median", Align::kRight},
               {"99%", Align::kRight}});
  for (const LevelLatency& level : levels) {
    const auto if_timed = [&](std::string text) { return level.timed == 0 ? "N/A" : text; };
    table.add_row({level.level, std::to_string(level.loads), std::to_string(level.stores),
                   std::to_string(level.timed), if_timed(fmt::format("{:.1f}", level.mean())),
                   if_timed(std::to_string(level.median)), if_timed(std::to_string(level.p99))});
  }
  table.print(out, style, 2);
}

void print_histogram(const LevelLatency& level, const Style& style, Output& out) {
  constexpr uint64_t kLongestBar = 40;
  uint64_t most = 1;
  for (const LatencyBucket& bucket : level.buckets) most = std::max(most, bucket.samples);
  Table table({{"Cycles", Align::kRight}, {"Samples", Align::kRight}, {"", Align::kRight}, {""}});
  for (const LatencyBucket& bucket : level.buckets) {
    const double share = static_cast<double>(bucket.samples) / static_cast<double>(level.timed);
    table.add_row(
        {fmt::format("{}-{}", bucket.low, bucket.high),
         std::to_string(bucket.samples),
         fmt::format("{:.1f}%", 100 * share),
         {std::string((bucket.samples * kLongestBar + most - 1) / most, '#'), Tone::kCyan}});
  }
  out.print("\n{}\n", style.paint(Tone::kBold, level.level));
  table.print(out, style, 2);
}

}  // namespace

void print_latencies(const std::vector<LevelLatency>& levels, const Style& style, Output& out) {
  out.print("{}\n", style.paint(Tone::kBold, "Latency in cycles, by memory level"));
  print_summary(levels, style, out);
  for (const LevelLatency& level : levels) {
    if (level.timed > 0) print_histogram(level, style, out);
  }
}

void print_latencies_json(const std::vector<LevelLatency>& levels, Output& out) {
  Json list = Json::array();
  for (const LevelLatency& level : levels) {
    const auto if_timed = [&](Json value) { return level.timed == 0 ? Json() : value; };
    Json buckets = Json::array();
    for (const LatencyBucket& bucket : level.buckets) {
      buckets.push_back({{"low", bucket.low}, {"high", bucket.high}, {"samples", bucket.samples}});
    }
    list.push_back({{"level", level.level},
                    {"loads", level.loads},
                    {"stores", level.stores},
                    {"timed", level.timed},
                    {"mean", if_timed(level.mean())},
                    {"median", if_timed(level.median)},
                    {"p99", if_timed(level.p99)},
                    {"buckets", std::move(buckets)}});
  }
  print_json({{"schema", 1}, {"levels", std::move(list)}}, out);
}

}  // namespace amdmem::render
