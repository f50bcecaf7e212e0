// Pushes IBS samples through the recorder's ring, filter and writer on one thread, and prints how
// many it handles per second of that thread's CPU time: drain_rate OUTPUT MEMORY_OPS_PERCENT
#include <fmt/format.h>

#include <ctime>
#include <random>

#include "amdmem/perfdata/encode.h"
#include "record/kernel/ring.h"
#include "record/pipeline.h"

using namespace amdmem;

namespace {

constexpr size_t kRingBytes = 512 << 10, kCpus = 16, kSamplesPerRing = 2000, kRounds = 300;
constexpr uint64_t kInstructions = 1000, kLoad = 0x229080142, kStore = 0x229080144;

double thread_seconds() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

// The kernel's side of one CPU's ring.
struct Producer {
  perf_event_mmap_page control{};
  std::vector<std::byte> data = std::vector<std::byte>(kRingBytes);
  record::Ring ring{control, data, SIZE_MAX};

  void fill(const perf_event_attr& attr, uint64_t time, unsigned percent, std::mt19937& random) {
    ByteBuffer records;
    for (size_t count = 0; count < kSamplesPerRing; ++count) {
      perfdata::Sample sample{.misc = PERF_RECORD_MISC_USER | PERF_RECORD_MISC_EXACT_IP,
                              .ip = random() % kInstructions,
                              .time = time + count,
                              .addr = random()};
      if (random() % 100 < percent) sample.data_src.word = random() % 2 == 0 ? kLoad : kStore;
      encode_sample(attr, sample, records);
    }
    for (const std::byte byte : records.bytes()) data[control.data_head++ % kRingBytes] = byte;
  }
};

}  // namespace

int main(int count, char** words) {
  if (count != 3) return 2;
  const pmu::Capabilities machine{.ibs = pmu::Pmu{}};
  const pmu::IbsPlan plan = pmu::plan_ibs({}, machine);
  const auto source = record::make_ibs_source({}, machine);
  Diagnostics diagnostics;
  record::ProcessTable processes;
  record::CodeReader code(processes, diagnostics);
  record::RecordingOutput output({words[1]}, {{plan.stored, {1}, plan.name}}, {}, 0);
  const std::vector inputs(kCpus,
                           record::Pipeline::Input{.attr = plan.kernel, .source = source.get()});
  record::Pipeline pipeline(inputs, {}, processes, code, output, diagnostics);
  output.commit();

  std::vector<Producer> producers(kCpus);
  std::vector<std::byte> records;
  std::mt19937 random(1);
  double seconds = 0;
  for (size_t round = 0; round < kRounds; ++round) {
    for (Producer& producer : producers) {
      producer.fill(plan.kernel, 1 + round * kSamplesPerRing, std::atoi(words[2]), random);
    }
    seconds -= thread_seconds();
    for (size_t cpu = 0; cpu < kCpus; ++cpu) {
      producers[cpu].ring.drain();
      producers[cpu].ring.take(records);
      pipeline.take(cpu, records);
    }
    pipeline.end_drain(round + 1 == kRounds);
    seconds += thread_seconds();
  }
  output.finish(0, perfdata::SourceDefect::kNone);
  const record::Counts& counts = pipeline.counts();
  fmt::print("{:.0f}\n", static_cast<double>(counts.kept + counts.filtered) / seconds);
}
