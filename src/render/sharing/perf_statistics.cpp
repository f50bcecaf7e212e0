// The labels here are perf's, so that scripts written for its output keep working.

#include "amdmem/base/percent.h"
#include "amdmem/base/text.h"
#include "amdmem/render/sharing.h"
#include "perf_style.h"

namespace amdmem::render {

void print_perf_statistics(const analysis::PerfC2cReport& report, Output& out) {
  using namespace analysis;
  using enum Counter;
  using Rows = std::initializer_list<std::pair<const char*, uint64_t>>;
  const auto print = [&](Rows rows) {
    for (const auto& [label, count] : rows) out.print("  {:<34}: {:10}\n", label, count);
  };
  const Counters& all = report.all;
  print_title("Trace Event Information", out);
  print({{"Total records", all[kRecords]},
         {"Locked Load/Store Operations", all[kLocks]},
         {"Load Operations", all[kLoads]},
         {"Loads - uncacheable", all[kUncachedLoads]},
         {"Loads - IO", all[kIoLoads]},
         {"Loads - Miss", all[kMissingLoads]},
         {"Loads - no mapping", all[kLoadsWithoutAddress]},
         {"Load Fill Buffer Hit", all[kFillBufferHits]},
         {"Load L1D hit", all[kL1Hits]},
         {"Load L2D hit", all[kL2Hits]},
         {"Load LLC hit", all[kLlcHits] + all[kLocalHitm]},
         {"Load Local HITM", all[kLocalHitm]},
         {"Load Remote HITM", all[kRemoteHitm]},
         {"Load Remote HIT", all[kRemoteHits]},
         {"Load Local DRAM", all[kLocalDram]},
         {"Load Remote DRAM", all[kRemoteDram]},
         {"Load MESI State Exclusive", all[kExclusiveLoads]},
         {"Load MESI State Shared", all[kSharedLoads]},
         {"Load LLC Misses", all.llc_misses()},
         {"Load access blocked by data", all[kBlockedData]},
         {"Load access blocked by address", all[kBlockedAddress]},
         {"Load HIT Local Peer", all[kLocalPeer]},
         {"Load HIT Remote Peer", all[kRemotePeer]}});
  for (const auto& [label, count] : Rows{{"Local DRAM", all[kLocalDram]},
                                         {"Remote DRAM", all[kRemoteDram]},
                                         {"Remote cache (HIT)", all[kRemoteHits]},
                                         {"Remote cache (HITM)", all[kRemoteHitm]}}) {
    out.print("  LLC Misses to {:<20}: {:10.1f}%\n", label, percent_of(count, all.llc_misses()));
  }
  print({{"Store Operations", all[kStores]},
         {"Store - uncacheable", all[kUncachedStores]},
         {"Store - no mapping", all[kStoresWithoutAddress]},
         {"Store L1D Hit", all[kL1StoreHits]},
         {"Store L1D Miss", all[kL1StoreMisses]},
         {"Store No available memory level", all[kStoresWithoutLevel]},
         {"No Page Map Rejects", all[kUnmapped]},
         {"Unable to parse data source", all[kUnparsed]}});

  const Counters& shared = report.on_shared_lines;
  out.write("\n");
  print_title("Global Shared Cache Line Event Information", out);
  print({{"Total Shared Cache Lines", report.shared_lines},
         {"Load HITs on shared lines", shared[kLoads]},
         {"Fill Buffer Hits on shared lines", shared[kFillBufferHits]},
         {"L1D hits on shared lines", shared[kL1Hits]},
         {"L2D hits on shared lines", shared[kL2Hits]},
         {"LLC hits on shared lines", shared[kLlcHits] + shared[kLocalHitm]},
         {"Load hits on peer cache or nodes", shared.hits(HitKind::kPeer)},
         {"Locked Access on shared lines", shared[kLocks]},
         {"Blocked Access on shared lines", shared[kBlockedData] + shared[kBlockedAddress]},
         {"Store HITs on shared lines", shared[kStores]},
         {"Store L1D hits on shared lines", shared[kL1StoreHits]},
         {"Store No available memory level", shared[kStoresWithoutLevel]},
         {"Total Merged records", shared.hits(HitKind::kTotal) + shared[kStores]}});

  constexpr const char* kRankings[] = {"Total HITMs", "Local HITMs", "Remote HITMs", "Peer Snoop"};
  const Coalescing& by = report.coalescing;
  out.write("\n");
  print_title("c2c details", out);
  for (const std::string& event : report.events) {
    out.print("  {:<34}: {}\n", &event == report.events.data() ? "Events" : "", printable(event));
  }
  out.print("  {:<34}: {}\n", "Cachelines sort on",
            kRankings[static_cast<size_t>(report.ranked_by)]);
  out.print("  {:<34}: offset{}{}{}{}\n", "Cacheline data grouping", by.pid ? ",pid" : "",
            by.tid ? ",tid" : "", by.ip ? ",iaddr" : "", by.dso ? ",dso" : "");
}

}  // namespace amdmem::render
