#include "analysis/account/instruction_samples.h"

#include <absl/container/flat_hash_map.h>

#include <map>

#include "amdmem/analysis/passes.h"
#include "analysis/contention/scan/touches.h"

namespace amdmem::analysis {
namespace {

using InstructionKey = SampledInstruction::Key;
using KeyedAddress = std::pair<SeenAddress, InstructionKey>;

// Of the whole recording. An instruction with a thousandth of them still shows what it covers.
constexpr size_t kAddressesKept = 1 << 16;

InstructionKey key_of_code(symbols::Place code) {
  if (code.mapping == nullptr) return {UINT64_MAX, code.address};
  return {code.mapping->object, code.mapping->offset_of(code.address)};
}

void keep_lowest_ticks(std::vector<KeyedAddress>& addresses) {
  if (addresses.size() <= kAddressesKept) return;
  std::nth_element(addresses.begin(), addresses.begin() + kAddressesKept - 1, addresses.end());
  addresses.resize(kAddressesKept);
}

bool is_from_remote_memory(perfdata::DataSource source) {
  return (source.level() & (PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2)) != 0 ||
         (source.remote() && source.level_number() == PERF_MEM_LVLNUM_RAM);
}

// A miss of the first TLB alone is a hit in the second, and no walk.
bool walked_the_page_table(perfdata::DataSource source) {
  return (source.tlb() & PERF_MEM_TLB_MISS) != 0 &&
         (source.tlb() & (PERF_MEM_TLB_L2 | PERF_MEM_TLB_WK)) != 0;
}

// A load that joins a miss on its way, or whose source is not given, goes by its latency.
std::optional<CacheLevel> level_that_served(const perfdata::Sample& sample) {
  using enum CacheLevel;
  constexpr uint64_t kSlowestL1 = 8, kSlowestL2 = 40, kSlowestL3 = 150;
  const uint32_t number = sample.data_src.level_number();
  const uint32_t bits =
      (sample.data_src.level() & PERF_MEM_LVL_HIT) != 0 ? sample.data_src.level() : 0;
  if (number == PERF_MEM_LVLNUM_L1 || (bits & PERF_MEM_LVL_L1) != 0) return kL1;
  if (number == PERF_MEM_LVLNUM_L2 || (bits & PERF_MEM_LVL_L2) != 0) return kL2;
  if (number == PERF_MEM_LVLNUM_L3 || (bits & PERF_MEM_LVL_L3) != 0) return kL3;
  if (number == PERF_MEM_LVLNUM_RAM || (bits & PERF_MEM_LVL_LOC_RAM) != 0) return kMemory;
  if (sample.weight == 0) return std::nullopt;
  return sample.weight <= kSlowestL1   ? kL1
         : sample.weight <= kSlowestL2 ? kL2
         : sample.weight <= kSlowestL3 ? kL3
                                       : kMemory;
}

void count_access(const perfdata::Sample& sample, uint8_t facts, AccessTally& tally) {
  constexpr uint64_t kLargestSmallPage = 1 << 16;
  const bool is_load = sample.data_src.is_load();
  const AccessTally::Part one{sample.ticks, is_load ? sample.weight : 0};
  tally.all += one;
  ++tally.taken;
  if (sample.addr == 0) tally.addressless += one;
  const bool is_huge =
      sample.data_page_size > kLargestSmallPage || (facts & perfdata::kTickOnHugePage) != 0;
  tally.on_huge_pages += is_huge;
  tally.on_small_pages +=
      !is_huge && (sample.data_page_size != 0 || (facts & perfdata::kTickOnSmallPage) != 0);
  if (!is_load) return;
  tally.loads += one;
  if (const auto level = level_that_served(sample)) tally.served[size_t(*level)] += one;
  // A line that another core holds is contention's matter.
  if (sample.data_src.is_hitm()) return;
  if (is_from_remote_memory(sample.data_src)) tally.remote += one;
  if (walked_the_page_table(sample.data_src) && !is_huge) tally.walking += one;
}

void note_place(SampledInstruction& instruction, symbols::Place code) {
  if (instruction.code.address == 0 ||
      std::pair(code.mapping, code.address) <
          std::pair(instruction.code.mapping, instruction.code.address))
    instruction.code = code;
}

class InstructionGatherer {
 public:
  explicit InstructionGatherer(const Session& session)
      : session_(session), reader_(session.recording()) {}

  void read(const perfdata::Chunk& chunk) {
    if (!session_.filter().may_keep(chunk)) {
      counts.is_filtered = true;
      return;
    }
    reader_.open(chunk);
    while (const perfdata::Sample* sample = reader_.next()) {
      const perfdata::Event& event = session_.recording().events()[sample->event];
      if (event.is_log() || !event.has(PERF_SAMPLE_DATA_SRC)) continue;
      if (session_.filter().keeps(*sample)) {
        add(event, *sample);
      } else {
        counts.is_filtered = true;
      }
    }
  }

  absl::flat_hash_map<InstructionKey, SampledInstruction> instructions;
  std::vector<KeyedAddress> addresses;
  InstructionSamples counts;

 private:
  void add(const perfdata::Event& event, const perfdata::Sample& sample) {
    const perfdata::TickHeader tick = perfdata::tick_header(event, sample);
    const uint64_t unread = std::min(tick.hidden_ticks, tick.skipped_ticks);
    counts.unread += unread;
    counts.elsewhere += tick.skipped_ticks - unread;
    const perfdata::Access own = own_access(event, sample);
    const bool is_blamed = own.flags != 0 && event.role() != perfdata::EventRole::kNearby;
    if (!is_blamed)
      ((tick.facts & perfdata::kTickInUnreadCode) != 0 ? counts.unread : counts.elsewhere) +=
          sample.ticks;
    const SeenAddress seen{mix(sample.time, sample.tid), 0, sample.time, sample.tid};
    const bool keeps_addresses = seen.tick <= highest_tick_;
    if (own.flags == 0) return;

    const symbols::ImageId image = session_.spaces().image_of(sample.pid, sample.time);
    const symbols::Place code = session_.code_place(sample, image);
    AccessTally& tally = at(code, own).tally;
    tally.nearby += is_blamed ? 0 : sample.ticks;
    if (is_blamed) count_access(sample, tick.facts, tally);
    if (!keeps_addresses) return;
    const auto keep = [&](const perfdata::Access& access) {
      if (access.address == 0) return;
      const symbols::Place place{code.mapping, access.ip};
      at(place, access);
      addresses.emplace_back(SeenAddress{seen.tick, access.address, seen.time, seen.tid, image},
                             key_of_code(place));
    };
    keep(own);
    for_each_neighbour(event, sample, keep);
    if (addresses.size() < kAddressesKept * 3 / 2) return;
    keep_lowest_ticks(addresses);
    highest_tick_ = addresses.back().first.tick;
  }

  SampledInstruction& at(symbols::Place code, const perfdata::Access& access) {
    SampledInstruction& instruction = instructions[key_of_code(code)];
    note_place(instruction, code);
    instruction.width = std::max(instruction.width, access.width);
    instruction.is_locked = instruction.is_locked || (access.flags & perfdata::kAccessLocked) != 0;
    return instruction;
  }

  const Session& session_;
  perfdata::SampleReader reader_;
  uint64_t highest_tick_ = UINT64_MAX;
};

}  // namespace

AccessTally::Part& AccessTally::Part::operator+=(const Part& other) {
  count += other.count;
  latency += other.latency;
  return *this;
}

AccessTally& AccessTally::operator+=(const AccessTally& other) {
  for (const auto part : {&AccessTally::all, &AccessTally::addressless, &AccessTally::loads,
                          &AccessTally::remote, &AccessTally::walking})
    this->*part += other.*part;
  for (size_t level = 0; level < served.size(); ++level) served[level] += other.served[level];
  nearby += other.nearby;
  taken += other.taken;
  on_small_pages += other.on_small_pages;
  on_huge_pages += other.on_huge_pages;
  return *this;
}

InstructionSamples gather_instructions(const Session& session, const WatchLog& log) {
  auto workers = read_chunks(
      session, "Following hot instructions",
      [&] { return std::make_unique<InstructionGatherer>(session); },
      [](InstructionGatherer& worker, const perfdata::Chunk& chunk) { worker.read(chunk); });
  InstructionSamples result;
  std::map<InstructionKey, SampledInstruction> all;
  std::vector<KeyedAddress> addresses;
  for (auto& worker : workers) {
    for (const auto& [key, part] : worker->instructions) {
      SampledInstruction& total = all[key];
      note_place(total, part.code);
      total.tally += part.tally;
      total.width = std::max(total.width, part.width);
      total.is_locked = total.is_locked || part.is_locked;
    }
    addresses.insert(addresses.end(), worker->addresses.begin(), worker->addresses.end());
    keep_lowest_ticks(addresses);
    result.elsewhere += worker->counts.elsewhere;
    result.unread += worker->counts.unread;
    result.is_filtered = result.is_filtered || worker->counts.is_filtered;
    worker.reset();
  }
  for (const auto& [seen, key] : addresses) all[key].seen.push_back(seen);
  for (const perfdata::Burst& burst : log.bursts) {
    const symbols::ImageId image = session.spaces().image_of(burst.pid, burst.time);
    const auto known =
        all.find(key_of_code(session.spaces().code_place(image, burst.time, burst.ip, false)));
    if (known == all.end()) continue;
    known->second.bursts.push_back(&burst);
    AccessTally& tally = known->second.tally;
    if (burst.is_on_huge_page)
      ++(*burst.is_on_huge_page ? tally.on_huge_pages : tally.on_small_pages);
  }
  for (auto& [key, instruction] : all) {
    // Which worker met such a one depends on how the chunks were shared out.
    if (instruction.tally.all.count + instruction.tally.nearby == 0 && instruction.seen.empty())
      continue;
    instruction.key = key;
    std::sort(instruction.seen.begin(), instruction.seen.end());
    result.total += instruction.tally;
    result.instructions.push_back(std::move(instruction));
  }
  return result;
}

}  // namespace amdmem::analysis
