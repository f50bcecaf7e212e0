// Writes a synthetic recording, shaped like `perf c2c record` on a busy two-socket Zen 4 server.
// The samples are simulated; the code and the variables that they name are those of a real binary.

#include <elf.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <cmath>
#include <cstdlib>
#include <map>
#include <numeric>

#include "amdmem/base/text.h"
#include "amdmem/perfdata/encode.h"
#include "amdmem/perfdata/writer.h"
#include "amdmem/symbols/elf_file.h"
#include "amdmem/x86/flow.h"

namespace amdmem::bench {
namespace {

using namespace perfdata;

constexpr uint32_t kCpus = 64, kCpusPerL3 = 8, kCpusPerNode = 32, kPid = 4000, kPmuType = 11;
constexpr uint64_t kTick = 250'000, kTicksPerRound = 400, kStartTime = 1'000'000'000;
constexpr uint64_t kLoadBias = 0x555555554000, kHeap = 0x7f0000000000, kStacks = 0x7f8000000000;
constexpr uint64_t kArenaSize = 1 << 26, kStackSize = 1 << 23, kMemoryBlockSize = 1 << 30;
constexpr uint64_t kCodeAddresses = 4000, kMuchCodeAddresses = 60'000;
constexpr uint64_t kPrivateLines = 4096, kTableLines = 100'000;
constexpr uint64_t kContendedLines = 200, kContendedVariables = 20;
// With these, a million samples fall on 450,000 lines.
constexpr uint64_t kWidePrivateLines = 9300, kWideTableLines = 400'000;

// data_src words, as the kernel decodes Zen 4's registers.
constexpr uint64_t kL1Load = 0x229080142, kL2Load = 0x429080442, kL3Load = 0x629080842;
constexpr uint64_t kDramLoad = 0x1a29081042, kLocalHitm = 0x629800842, kRemoteHitm = 0x8362a808042;
constexpr uint64_t kL1Store = 0x229080144, kMissingStore = 0x1e29080024;

// The same numbers with every standard library.
class Random {
 public:
  uint64_t below(uint64_t limit) {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return (state_ >> 24) % limit;
  }
  // Low numbers are far likelier, as with real hot spots.
  uint64_t skewed(uint64_t limit) {
    return std::pow(limit + 1, static_cast<double>(below(1 << 20)) / (1 << 20)) - 1;
  }

 private:
  uint64_t state_ = 1;
};

std::vector<uint32_t> cpu_range(uint32_t first, uint32_t count) {
  std::vector<uint32_t> cpus(count);
  std::iota(cpus.begin(), cpus.end(), first);
  return cpus;
}

Features server_features() {
  Features features{.hostname = "synthetic",
                    .os_release = "6.12.0",
                    .arch = "x86_64",
                    .cpuid = "AuthenticAMD,25,17,1",
                    .cpus_available = kCpus,
                    .cpus_online = kCpus};
  features.memory_block_size = kMemoryBlockSize;
  features.pmu_names[kPmuType] = "ibs_op";
  for (uint32_t cpu = 0; cpu < kCpus; ++cpu) {
    const uint32_t node = cpu / kCpusPerNode;
    features.core_siblings.push_back({cpu});
    features.cpu_places.push_back({cpu % kCpusPerNode, node});
    if (cpu % kCpusPerL3 == 0) {
      features.caches.push_back(
          {3, 64, 32768, 16, "Unified", "32768K", cpu_range(cpu, kCpusPerL3)});
    }
    if (cpu % kCpusPerNode != 0) continue;
    features.socket_siblings.push_back(cpu_range(cpu, kCpusPerNode));
    features.numa_nodes.push_back({node, 32 << 20, 16 << 20, cpu_range(cpu, kCpusPerNode)});
    features.memory_nodes.push_back({node, {uint64_t{UINT32_MAX} << (32 * node)}});
  }
  return features;
}

class Server {
 public:
  struct Shape {
    bool call_graphs = false;
    bool wide = false;  // more data, and a binary that is not there to be read
    uint64_t code_addresses = 0;
  };

  Server(const std::string& path, Shape shape)
      : path_(shape.wide ? "/absent/server" : path),
        elf_(symbols::ElfFile::open(path)),
        wide_(shape.wide) {
    if (!elf_) throw Error(path + " is not an ELF file", "name a program with symbols");
    std::vector<symbols::ElfSymbol> functions;
    for (const symbols::ElfSymbol& symbol : elf_->symbols(SHT_SYMTAB)) {
      if (symbol.type == STT_FUNC && symbol.size > 0) functions.push_back(symbol);
      if (symbol.type == STT_OBJECT && symbol.size >= 64 &&
          symbol.section < elf_->sections().size() &&
          elf_->sections()[symbol.section].name == ".bss" &&
          contended_.size() < kContendedVariables) {
        contended_.push_back(kLoadBias + round_up(symbol.address, 64));
      }
    }
    if (functions.empty()) throw Error(path + " has no symbols", "name a program with symbols");
    while (code_.size() < shape.code_addresses) {
      const symbols::ElfSymbol& function = functions[random_.below(functions.size())];
      code_.push_back(kLoadBias + choose_instruction(function));
    }
    while (contended_.size() < kContendedLines) {
      contended_.push_back(kHeap + (kCpus + 1) * kArenaSize + contended_.size() * 4096);
    }
    attr_.type = kPmuType;
    attr_.freq = attr_.sample_id_all = attr_.mmap = attr_.mmap2 = attr_.mmap_data = attr_.comm = 1;
    attr_.sample_freq = 1'000'000'000 / kTick;
    attr_.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
                        PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_DATA_SRC |
                        PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_PHYS_ADDR |
                        (shape.call_graphs ? PERF_SAMPLE_CALLCHAIN : 0);
  }

  void record(int fd, uint64_t samples, int compression_level) {
    Features features = server_features();
    if (!wide_) features.build_ids.push_back({PERF_RECORD_MISC_USER, -1, elf_->build_id(), path_});
    Writer writer(fd, "the recording", {Event{attr_, {1}, "ibs_op//"}}, features,
                  {.compression_level = compression_level});
    ByteBuffer ring;
    describe_process(ring);
    for (uint64_t first_tick = 0; first_tick * kCpus < samples; first_tick += kTicksPerRound) {
      for (uint32_t cpu = 0; cpu < kCpus; ++cpu) {
        for (uint64_t tick = first_tick;
             tick < first_tick + kTicksPerRound && tick * kCpus + cpu < samples; ++tick) {
          add_sample(cpu, kStartTime + tick * kTick + random_.below(kTick), ring);
        }
        writer.write(ring.bytes());
        ring.clear();
      }
      writer.end_round();
    }
    writer.finish();
  }

 private:
  // One that accesses memory, where the code can be decoded and has any.
  uint64_t choose_instruction(const symbols::ElfSymbol& function) {
    auto steps = x86::flow::decode(
        elf_->bytes_of({function.address, function.address + function.size}), function.address);
    std::erase_if(steps, [](const x86::flow::Step& step) {
      return step.memory.kind != x86::flow::Operand::Kind::kMemory;
    });
    return steps.empty() ? function.address : steps[random_.below(steps.size())].address;
  }

  void describe_process(ByteBuffer& out) {
    const auto map = [&](uint64_t start, uint64_t end, uint64_t offset, const std::string& path) {
      const bool is_file = path == path_;
      const bool is_code = std::any_of(code_.begin(), code_.end(),
                                       [&](uint64_t ip) { return ip >= start && ip < end; });
      const MmapRecord mapping{.pid = kPid,
                               .tid = kPid,
                               .start = start,
                               .length = end - start,
                               .page_offset = offset,
                               .major = is_file ? 8U : 0,
                               .inode = is_file,
                               .prot = PROT_READ | uint32_t(is_code ? PROT_EXEC : PROT_WRITE),
                               .flags = MAP_PRIVATE,
                               .path = path};
      encode_side_band(attr_, {0, mapping}, out);
    };
    encode_side_band(attr_, {0, CommRecord{kPid, kPid, true, "server"}}, out);
    for (const symbols::ElfSegment& segment : elf_->segments()) {
      if (segment.type != PT_LOAD) continue;
      const uint64_t start = kLoadBias + segment.address;
      map(start & ~4095ULL, round_up(start + segment.memory_size, 4096), segment.offset & ~4095ULL,
          path_);
    }
    for (uint64_t arena = 0; arena < kCpus + 2; ++arena) {
      map(kHeap + arena * kArenaSize, kHeap + (arena + 1) * kArenaSize, 0, "//anon");
    }
    for (uint32_t cpu = 0; cpu < kCpus; ++cpu) {
      encode_side_band(attr_, {0, TaskRecord{kPid, kPid, kPid + 1 + cpu, kPid}}, out);
      map(kStacks + cpu * kStackSize, kStacks + (cpu + 1) * kStackSize - 4096, 0, "//anon");
    }
  }

  // A quarter stack, two fifths the thread's own heap, a fifth a shared table that is only read,
  // and the rest contended: half of those lines falsely shared, half truly.
  void choose_access(uint32_t cpu, Sample& sample, uint64_t& site) {
    const uint64_t kind = random_.below(100);
    const uint64_t luck = random_.below(100);
    const auto load = [&](uint64_t source, uint64_t cycles) {
      sample.data_src.word = source;
      sample.weight = cycles + random_.below(cycles / 2 + 1);
    };
    site = random_.skewed(code_.size());
    sample.data_src.word = site % 3 == 0 ? kL1Store : kL1Load;
    if (kind < 25) {
      sample.addr = kStacks + cpu * kStackSize + 8 * random_.skewed(256);
    } else if (kind < 65) {
      sample.addr = kHeap + cpu * kArenaSize +
                    8 * random_.below(8 * (wide_ ? kWidePrivateLines : kPrivateLines));
      if (site % 3 != 0 && luck < 30) load(kL2Load, 12);
    } else if (kind < 85) {
      sample.addr = kHeap + kCpus * kArenaSize +
                    8 * random_.below(8 * (wide_ ? kWideTableLines : kTableLines));
      luck < 60 ? load(kL3Load, 45) : load(kDramLoad, 300);
    } else {
      const uint64_t line = random_.skewed(kContendedLines);
      sample.addr = contended_[line] + (line % 2 == 0 ? cpu : 0);
      site = code_.size() - 1 - line * 3 - (luck < 40 ? 0 : 1 + luck % 2);
      if (luck < 40) sample.data_src.word = kMissingStore;
      if (luck >= 40) luck < 70 ? load(kLocalHitm, 90) : load(kRemoteHitm, 350);
    }
  }

  void add_sample(uint32_t cpu, uint64_t time, ByteBuffer& out) {
    Sample sample{.misc = PERF_RECORD_MISC_USER | PERF_RECORD_MISC_EXACT_IP,
                  .pid = kPid,
                  .tid = kPid + 1 + cpu,
                  .cpu = cpu,
                  .time = time,
                  .period = 600'000};
    uint64_t site = 0;
    choose_access(cpu, sample, site);
    sample.ip = code_[site];
    sample.instruction_latency = sample.weight + 10 + random_.below(20);
    sample.phys_addr =
        ((sample.addr >> 12) * 2654435761 % (kMemoryBlockSize / 64)) << 12 | (sample.addr & 4095);
    std::vector<uint64_t> chain;
    if (attr_.sample_type & PERF_SAMPLE_CALLCHAIN) {
      chain = {static_cast<uint64_t>(PERF_CONTEXT_USER), sample.ip};
      for (uint64_t caller = site / 2 + random_.below(2); caller > 0; caller /= 2) {
        chain.push_back(code_[caller]);
      }
      sample.callchain = Words(std::as_bytes(std::span(chain)));
    }
    encode_sample(attr_, sample, out);
  }

  std::string path_;
  std::unique_ptr<symbols::ElfFile> elf_;
  bool wide_;
  Random random_;
  perf_event_attr attr_{};
  std::vector<uint64_t> code_, contended_;
};

}  // namespace
}  // namespace amdmem::bench

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  const auto has = [&](const char* flag) {
    return std::count(words.begin(), words.end(), flag) > 0;
  };
  const auto samples = argc >= 4 ? amdmem::parse_unsigned(words[2]) : std::nullopt;
  if (!samples) {
    fmt::print(
        stderr,
        "usage: make_recording OUTPUT SAMPLES /PATH/TO/BINARY [-z] [-g] [--wide] [--much-code]\n");
    return 2;
  }
  using namespace amdmem::bench;
  Server(words[3],
         {has("-g"), has("--wide"), has("--much-code") ? kMuchCodeAddresses : kCodeAddresses})
      .record(amdmem::create_file(words[1]).get(), *samples, has("-z") ? 1 : 0);
} catch (const amdmem::Error& error) {
  fmt::print(stderr, "make_recording: {}; {}\n", error.what(), error.remedy());
  return 1;
}
