#include "analysis/loops/sites.h"

#include <absl/container/flat_hash_map.h>

#include "amdmem/analysis/passes.h"
#include "analysis/contention/judge/thresholds.h"
#include "analysis/contention/scan/touches.h"

namespace amdmem::analysis {
namespace {

using SiteKey = std::pair<symbols::ImageId, uint64_t>;

constexpr size_t kAddressesKept = 256;

void keep_lowest_ranks(std::vector<AccessSite::Seen>& seen) {
  std::sort(seen.begin(), seen.end());
  seen.resize(std::min(seen.size(), kAddressesKept));
}

void add_loads(AccessSite::Loads& total, const AccessSite::Loads& part) {
  total.count += part.count;
  total.latency += part.latency;
}

bool is_from_remote_memory(perfdata::DataSource source) {
  return (source.level() & (PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2)) != 0 ||
         (source.remote() && source.level_number() == PERF_MEM_LVLNUM_RAM);
}

// A miss of the first TLB alone is a hit in the second, and no walk.
bool walked_the_page_table(const perfdata::Sample& sample) {
  constexpr uint64_t kSmallPage = 1 << 16;
  const uint32_t tlb = sample.data_src.tlb();
  return (tlb & PERF_MEM_TLB_MISS) != 0 && (tlb & (PERF_MEM_TLB_L2 | PERF_MEM_TLB_WK)) != 0 &&
         sample.data_page_size <= kSmallPage;
}

class SiteGatherer {
 public:
  explicit SiteGatherer(const Session& session) : session_(session), reader_(session.recording()) {}

  void read(const perfdata::Chunk& chunk) {
    if (!session_.filter().may_keep(chunk)) return;
    reader_.open(chunk);
    while (const perfdata::Sample* sample = reader_.next()) {
      const perfdata::Event& event = session_.recording().events()[sample->event];
      const perfdata::Access own = own_access(event, *sample);
      if (own.flags == 0 || !session_.filter().keeps(*sample)) continue;
      const symbols::ImageId image = session_.spaces().image_of(sample->pid, sample->time);
      count(note(*sample, image, own), *sample);
      for_each_neighbour(event, *sample,
                         [&](const perfdata::Access& near) { note(*sample, image, near); });
    }
  }

  struct Gathered {
    AccessSite site;
    uint64_t highest_rank = UINT64_MAX, first_time = UINT64_MAX;
    uint16_t cpumode = 0;
  };
  absl::flat_hash_map<SiteKey, Gathered> sites;

 private:
  AccessSite& note(const perfdata::Sample& sample, symbols::ImageId image,
                   const perfdata::Access& access) {
    Gathered& gathered = sites[{image, access.ip}];
    AccessSite& site = gathered.site;
    gathered.first_time = std::min(gathered.first_time, sample.time);
    gathered.cpumode = std::max(gathered.cpumode, sample.cpumode());
    site.width = std::max(site.width, access.width);
    site.is_locked = site.is_locked || (access.flags & perfdata::kAccessLocked) != 0;
    const uint64_t rank = mix(sample.time, access.address);
    if (access.address == 0 || rank > gathered.highest_rank) return site;
    site.seen.push_back({rank, access.address, sample.time});
    if (site.seen.size() == 2 * kAddressesKept) {
      keep_lowest_ranks(site.seen);
      gathered.highest_rank = site.seen.back().rank;
    }
    return site;
  }

  static void count(AccessSite& site, const perfdata::Sample& sample) {
    ++site.samples;
    if (!sample.data_src.is_load()) return;
    const AccessSite::Loads one{1, sample.weight};
    add_loads(site.all, one);
    // A line that another core holds is contention's matter.
    if (sample.data_src.is_hitm()) return;
    if (sample.weight >= threshold::kMissCycles) add_loads(site.missing, one);
    if (is_from_remote_memory(sample.data_src)) add_loads(site.remote, one);
    if (walked_the_page_table(sample)) add_loads(site.walking, one);
  }

  const Session& session_;
  perfdata::SampleReader reader_;
};

void absorb_site(SiteGatherer::Gathered& total, const SiteGatherer::Gathered& part) {
  total.first_time = std::min(total.first_time, part.first_time);
  total.cpumode = std::max(total.cpumode, part.cpumode);
  AccessSite& site = total.site;
  site.samples += part.site.samples;
  for (const auto kind :
       {&AccessSite::all, &AccessSite::missing, &AccessSite::remote, &AccessSite::walking})
    add_loads(site.*kind, part.site.*kind);
  site.width = std::max(site.width, part.site.width);
  site.is_locked = site.is_locked || part.site.is_locked;
  site.seen.insert(site.seen.end(), part.site.seen.begin(), part.site.seen.end());
}

}  // namespace

Sites gather_sites(const Session& session, const WatchLog& log) {
  const auto workers = read_chunks(
      session, "Following hot instructions",
      [&] { return std::make_unique<SiteGatherer>(session); },
      [](SiteGatherer& worker, const perfdata::Chunk& chunk) { worker.read(chunk); });
  std::map<SiteKey, SiteGatherer::Gathered> all;
  for (const auto& worker : workers) {
    for (const auto& [key, part] : worker->sites) absorb_site(all[key], part);
  }
  for (const perfdata::Burst& burst : log.bursts) {
    const auto known = all.find({session.spaces().image_of(burst.pid, burst.time), burst.ip});
    if (known != all.end()) known->second.site.bursts.push_back(&burst);
  }
  Sites result;
  for (auto& [key, gathered] : all) {
    AccessSite& site = result.sites.emplace_back(std::move(gathered.site));
    site.image = key.first;
    site.code = session.code_place(gathered.cpumode, key.first, gathered.first_time, key.second);
    keep_lowest_ranks(site.seen);
    result.total_latency += site.all.latency;
  }
  return result;
}

}  // namespace amdmem::analysis
