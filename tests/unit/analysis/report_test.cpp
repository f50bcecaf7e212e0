#include "amdmem/analysis/report.h"

#include <sys/mman.h>

#include <map>
#include <random>

#include "amdmem/analysis/heat_map.h"
#include "amdmem/base/file.h"
#include "amdmem/perfdata/encode.h"
#include "amdmem/perfdata/writer.h"
#include "support/catch.h"

namespace amdmem::analysis {
namespace {

using Table = std::vector<std::vector<std::string>>;

// Seeded samples, and their weights summed the plain way.
struct RandomRecording {
  explicit RandomRecording(unsigned seed) {
    perfdata::Event event{.attr = {.size = sizeof(perf_event_attr)}, .name = "loads"};
    event.attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                             PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
    perfdata::Writer writer(file.get(), "the test's recording", {event}, {});
    std::mt19937_64 random(seed);
    ByteBuffer records;
    for (uint64_t time = 1; time <= 100'000; ++time) {
      perfdata::Sample sample{.misc = PERF_RECORD_MISC_USER, .pid = 1, .time = time};
      sample.tid = 1 + random() % 3;
      sample.addr = 8 + 8 * (random() % (time % 2 == 0 ? 50 : 500'000));
      sample.weight = random() % 4;
      perfdata::encode_sample(event.attr, sample, records);
      weights[{sample.addr, sample.tid}] += std::max<uint64_t>(sample.weight, 1);
    }
    writer.write(records.bytes());
    writer.finish();
  }

  Sessions open(const SessionOptions& options) {
    Sessions sessions;
    sessions.push_back(std::make_unique<Session>("/proc/self/fd/" + std::to_string(file.get()),
                                                 options, diagnostics));
    return sessions;
  }

  FileDescriptor file{memfd_create("recording", 0)};
  std::map<std::pair<uint64_t, uint32_t>, uint64_t> weights;  // by address and thread
  Diagnostics diagnostics;
};

Table table_of(const Sessions& sessions, const ReportQuery& query) {
  const Report report = build_report(sessions, query);
  Table table;
  for (ReportRow& row : top_rows(report, report.events[0], SIZE_MAX)) {
    table.push_back(std::move(row.cells));
  }
  return table;
}

TEST_CASE("rows are a plain count's, whatever the chunks, threads and memory") {
  RandomRecording recording(GENERATE(1, 2));
  ReportQuery query{.sort = {"symbol_daddr", "tid"}, .fields = {"period"}};
  const Table table = table_of(recording.open({}), query);

  decltype(recording.weights) found;
  for (const auto& row : table) {
    found[{std::stoull(row[1].substr(4), nullptr, 16), std::stoul(row[2])}] = std::stoull(row[0]);
  }
  CHECK(table.size() == recording.weights.size());
  CHECK((found == recording.weights));
  CHECK(std::is_sorted(table.begin(), table.end(), [](const auto& a, const auto& b) {
    return std::stoull(a[0]) > std::stoull(b[0]);
  }));

  for (const size_t memory : {size_t{0}, size_t{1} << 20}) {
    query.memory_bytes = memory;
    CHECK((table_of(recording.open({.read = {.chunk_bytes = 999}, .jobs = 5}), query) == table));
  }
}

TEST_CASE("a zoom keeps the samples of one cell") {
  RandomRecording recording(3);
  const Sessions sessions = recording.open({.jobs = 2});
  ReportQuery query{.sort = {"symbol_daddr"}, .fields = {"period"}};
  const Report report = build_report(sessions, query);
  const ReportRow heaviest = top_rows(report, report.events[0], 1)[0];

  query.zooms = {heaviest.zooms[1]};
  query.sort = {"tid"};
  const Table threads = table_of(sessions, query);
  REQUIRE(threads.size() == 3);
  for (const auto& row : threads) {
    CHECK(std::stoull(row[0]) == recording.weights[{heaviest.zooms[1].number, std::stoul(row[1])}]);
  }
}

TEST_CASE("the heat map holds every sample, in the same bands for any number of threads") {
  RandomRecording recording(4);
  const auto bands_of = [&](unsigned jobs) {
    std::vector<std::array<uint64_t, 3>> bands;
    for (const HeatMap::Band& band : build_heat_map(*recording.open({.jobs = jobs})[0]).bands) {
      bands.push_back({band.first, band.last, band.samples});
    }
    return bands;
  };
  const auto bands = bands_of(1);
  uint64_t samples = 0;
  for (const auto& band : bands) samples += band[2];
  CHECK(samples == 100'000);
  CHECK(bands == bands_of(6));
}

}  // namespace
}  // namespace amdmem::analysis
