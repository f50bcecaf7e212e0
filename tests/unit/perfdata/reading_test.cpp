#include <unistd.h>
#include <zstd.h>

#include <random>
#include <tuple>

#include "amdmem/base/file.h"
#include "amdmem/perfdata/encode.h"
#include "amdmem/perfdata/format.h"
#include "amdmem/perfdata/recording.h"
#include "amdmem/perfdata/writer.h"
#include "support/catch.h"

namespace amdmem::perfdata {
namespace {

constexpr uint64_t kFields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                             PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU |
                             PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_WEIGHT_STRUCT |
                             PERF_SAMPLE_DATA_SRC;

using Summary = std::tuple<uint64_t, uint32_t, uint64_t, uint64_t, uint32_t, size_t, uint64_t>;
using Summaries = std::vector<Summary>;

Summary summary_of(const Sample& s) {
  return {s.time, s.event, s.ip, s.addr, s.tid, s.callchain.size(), s.weight};
}

class Scratch {
 public:
  Scratch() = default;
  explicit Scratch(Bytes bytes) { write_all(fd(), bytes, "the test file"); }
  [[nodiscard]] int fd() const { return file_.get(); }
  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(fd()); }

 private:
  FileDescriptor file_ = create_scratch_file();
};

struct Written {
  std::string bytes;
  Summaries samples;
};

// Two events, and samples out of time order as several rings would leave them.
Written write_random(uint32_t seed, size_t count, const WriteOptions& options, bool finish = true) {
  std::mt19937_64 random(seed);
  // Ids near the first, below it and far above it.
  const std::vector<uint64_t> ids[] = {{70, 72, 3}, {71, 90, uint64_t{1} << 40}};
  Event event{.ids = ids[0], .name = "first"};
  event.attr.sample_type = kFields;
  event.attr.sample_id_all = 1;
  const Scratch file;
  Writer writer(file.fd(), "the test file", {event, {event.attr, ids[1], "second"}},
                {.hostname = "host"}, options);
  Written written;
  for (size_t index = 0; index < count; ++index) {
    const std::vector<uint64_t> chain(random() % 5, index);
    Sample sample{.event = uint32_t(random() % 2),
                  .tid = uint32_t(random() % 9),
                  .ip = random(),
                  .time = 1 + index * 10 + random() % 700,
                  .addr = random(),
                  .weight = random() % 999};
    sample.id = ids[sample.event][index % 3];
    sample.callchain = Words(std::as_bytes(std::span(chain)));
    ByteBuffer record;
    encode_sample(event.attr, sample, record);
    writer.write(record.bytes());
    written.samples.push_back(summary_of(sample));
    if (index % 7 == 6) writer.end_round();
  }
  finish ? writer.finish() : writer.flush();
  written.bytes = *read_file(file.path());
  return written;
}

Summaries read_all(const Recording& recording) {
  Summaries samples;
  SampleReader reader(recording);
  for (const Chunk& chunk : recording.chunks()) {
    reader.open(chunk);
    while (const Sample* sample = reader.next()) samples.push_back(summary_of(*sample));
  }
  return samples;
}

// Builds what a big-endian machine would write.
class BigEndian {
 public:
  template <class... Numbers>
  BigEndian& put(Numbers... numbers) {
    (bytes.put(byte_swapped(numbers)), ...);
    return *this;
  }
  BigEndian& text(std::string_view text) {
    bytes.put_bytes(bytes_of(text)).put('\0').pad_to(8);
    return *this;
  }
  BigEndian& record(uint32_t type, const BigEndian& body) {
    put(type, uint16_t{PERF_RECORD_MISC_USER}, uint16_t(8 + body.bytes.size()))
        .bytes.put_bytes(body.bytes.bytes());
    return *this;
  }
  ByteBuffer bytes;
};

}  // namespace

TEST_CASE("samples read back from every form, however the file is chunked") {
  const WriteOptions form{.pipe = GENERATE(false, true), .compression_level = GENERATE(0, 1)};
  const uint32_t chunk_bytes = GENERATE(64, 1000, 1 << 16);
  const Written written = write_random(chunk_bytes, 4000, form);
  Diagnostics diagnostics;
  const Recording recording(Scratch(bytes_of(written.bytes)).path(),
                            {.chunk_bytes = chunk_bytes, .jobs = 1 + chunk_bytes % 3}, diagnostics);
  CHECK(read_all(recording) == written.samples);
  CHECK(recording.events().at(1).name == "second");
  CHECK(recording.features().hostname == "host");
  CHECK(diagnostics.warnings().empty());
}

TEST_CASE("whole zstd frames and pieces of a stream may follow each other") {
  Event event{.ids = {1}};
  event.attr.sample_type = kFields;
  const Scratch file;
  Writer writer(file.fd(), "the test file", {event}, {});
  std::mt19937_64 random(1);
  Summaries samples;
  ByteBuffer plain;
  // Several batches' worth.
  while (plain.size() < 10 << 20) {
    const Sample sample{.tid = 1, .ip = random() % 99, .time = samples.size() + 1};
    encode_sample(event.attr, sample, plain);
    samples.push_back(summary_of(sample));
  }
  std::vector<std::byte> frame(UINT16_MAX);
  for (Bytes rest = plain.bytes(); !rest.empty();) {
    const size_t taken = std::min<size_t>(rest.size(), 1 + random() % 50'000);
    const size_t size = ZSTD_compress(frame.data(), frame.size(), rest.data(), taken, 1);
    rest = rest.subspan(taken);
    const size_t cut = random() % 3 == 0 ? random() % size : size;
    for (const Bytes piece : {Bytes(frame).first(cut), Bytes(frame).subspan(cut, size - cut)}) {
      const perf_event_header header{kRecordCompressed, 0, uint16_t(8 + piece.size())};
      if (!piece.empty()) writer.write(ByteBuffer().put(header).put_bytes(piece).bytes());
    }
    if (random() % 9 == 0) writer.end_round();
  }
  writer.finish();
  Diagnostics diagnostics;
  const Recording recording(file.path(), {.jobs = GENERATE(1U, 4U)}, diagnostics);
  CHECK((read_all(recording) == samples));
  CHECK(diagnostics.warnings().empty());
}

TEST_CASE("each time slice holds all samples of its times, and of its margin") {
  const uint64_t margin = GENERATE(0, 5, 3000);
  const uint32_t slice_samples = GENERATE(1, 300);
  const Written written = write_random(slice_samples, 2000, {});
  Diagnostics diagnostics;
  const Recording recording(Scratch(bytes_of(written.bytes)).path(),
                            {.chunk_bytes = 512, .slice_samples = slice_samples}, diagnostics);
  SampleReader reader(recording);
  uint64_t next_time = 0;
  const std::vector<TimeSlice> slices = recording.time_slices(margin);
  for (const TimeSlice& slice : slices) {
    REQUIRE(slice.first_time == std::exchange(next_time, slice.last_time + 1));
    const uint64_t first = slice.first_time - std::min(margin, slice.first_time);
    const uint64_t last = std::max(slice.last_time, slice.last_time + margin);
    Summaries found;
    for (const uint32_t chunk : slice.chunks) {
      reader.open(recording.chunks()[chunk], first, last);
      while (const Sample* sample = reader.next()) found.push_back(summary_of(*sample));
    }
    Summaries expected = written.samples;
    std::erase_if(expected, [&](const Summary& s) {
      return std::get<0>(s) < first || std::get<0>(s) > last;
    });
    REQUIRE(found == expected);
  }
  CHECK(slices.size() > 3);
  CHECK(slices.back().last_time == UINT64_MAX);
}

TEST_CASE("a file cut at any byte gives the whole samples before the cut, or an error") {
  const auto [pipe, level, finished] = GENERATE(table<bool, int, bool>(
      {{false, 0, true}, {false, 0, false}, {true, 0, true}, {false, 1, true}}));
  const Written written = write_random(1, 12, {pipe, level}, finished);
  size_t most = 0;
  size_t steps = 0;
  for (size_t size = 0; size < written.bytes.size(); ++size) {
    const Scratch cut(bytes_of(written.bytes).first(size));
    Diagnostics diagnostics;
    CAPTURE(size);
    if (finished && !pipe) REQUIRE_THROWS_AS(Recording(cut.path(), {}, diagnostics), Error);
    Summaries samples;
    try {
      samples = read_all(Recording(cut.path(), {.accept_cut_off = true}, diagnostics));
    } catch (const Error&) {
      REQUIRE(most == 0);
      continue;
    }
    // A pipe that is cut between two records looks whole.
    REQUIRE((pipe || !diagnostics.warnings().empty()));
    REQUIRE(samples.size() >= most);
    REQUIRE(samples.size() <= written.samples.size());
    REQUIRE(std::equal(samples.begin(), samples.end(), written.samples.begin()));
    steps += samples.size() > std::exchange(most, samples.size());
  }
  CHECK(most >= written.samples.size() - 1);
  if (level == 0) CHECK(steps == most);
}

TEST_CASE("a recording of the other byte order reads like a native one") {
  using u32 = uint32_t;
  using u64 = uint64_t;
  const u64 fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
                     PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT_STRUCT |
                     PERF_SAMPLE_DATA_SRC;
  // Bit fields fill a word from the top: precise_ip is bits 15 and 16, sample_id_all bit 18.
  const u64 flags = u64{2} << (64 - 17) | u64{1} << (63 - 18);
  const u64 mispredicted_in_300_cycles = u64{1} << 63 | u64{300} << (64 - 20);
  BigEndian attr;
  attr.put(u32{4}, u32{64}, u64{0x1cd}, u64{99}, fields, u64{0}, flags, u64{0}, u64{0});
  BigEndian data;
  data.record(
      PERF_RECORD_COMM,
      BigEndian().put(u32{7}, u32{8}).text("db").put(u32{7}, u32{8}, u64{40}, u32{3}, u32{0}));
  data.record(PERF_RECORD_SAMPLE,
              BigEndian().put(u64{0x1234}, u32{7}, u32{8}, u64{50}, u32{3}, u32{0}, u32{4},
                              u32{0x61626364}, u64{1}, u64{0x10}, u64{0x20},
                              mispredicted_in_300_cycles, u64{9} << 32 | 120, u64{0x229080142}));
  BigEndian file;
  if (GENERATE(false, true)) {
    file.put(kMagic, kPipeHeaderSize).record(kRecordAttr, attr).bytes.put_bytes(data.bytes.bytes());
    file.record(kRecordFeature, BigEndian().put(u64{kFeatureHostname}, u32{4}, u32{0x62696700}));
  } else {
    const u64 data_end = 184 + data.bytes.size();
    file.put(kMagic, kFileHeaderSize, u64{80}, u64{104}, u64{80}, u64{184}, u64{data.bytes.size()},
             u64{0}, u64{0});
    GENERATE(32, 64) == 32 ? file.put(u32{1 << kFeatureHostname}, u32{0})
                           : file.put(u64{1 << kFeatureHostname});
    file.put(u64{0}, u64{0}, u64{0}).bytes.put_bytes(attr.bytes.bytes());
    file.put(u64{0}, u64{0}).bytes.put_bytes(data.bytes.bytes());
    file.put(data_end + 16, u64{8}, u32{4}, u32{0x62696700});
  }
  Diagnostics diagnostics;
  const Recording recording(Scratch(file.bytes.bytes()).path(), {}, diagnostics);
  CHECK(recording.features().hostname == "big");
  CHECK(recording.events().at(0).name == "raw 0x1cd:pp");
  CHECK(recording.side_band().at(0).time == 40);
  CHECK(std::get<CommRecord>(recording.side_band().at(0).record).tid == 8);
  SampleReader reader(recording);
  reader.open(recording.chunks().back());
  const Sample* sample = reader.next();
  REQUIRE(sample != nullptr);
  CHECK(std::tuple(sample->ip, sample->pid, sample->tid, sample->cpu, sample->period) ==
        std::tuple(0x1234U, 7U, 8U, 3U, 99U));
  CHECK(as_text(sample->raw) == "abcd");
  CHECK(sample->branches[2] == (1 | 300 << 4));
  CHECK(std::tuple(sample->weight, sample->instruction_latency) == std::tuple(120U, 9));
  CHECK(sample->data_src.is_load());
}

TEST_CASE("records of unknown types are skipped and counted") {
  Written written = write_random(2, 5, {.pipe = true});
  const perf_event_header unknown{200, 0, sizeof unknown};
  written.bytes.insert(kPipeHeaderSize, as_text(std::as_bytes(std::span(&unknown, 1))));
  Diagnostics diagnostics;
  const Recording recording(Scratch(bytes_of(written.bytes)).path(), {}, diagnostics);
  CHECK(read_all(recording) == written.samples);
  CHECK_THAT(diagnostics.warnings().at(0), ContainsSubstring("skipped 1 record"));
}

}  // namespace amdmem::perfdata
