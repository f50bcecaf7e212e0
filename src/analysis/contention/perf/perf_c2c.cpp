#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <map>

#include "amdmem/analysis/name_cache.h"
#include "analysis/contention/scan/counters.h"
#include "analysis/contention/scan/evidence.h"

namespace amdmem::analysis {
namespace {

using enum Counter;
using perfdata::kNone;
using perfdata::Sample;

// The first pass: the whole recording's counters, and each line's hits.
struct alignas(kWorkerAlignment) HitCounter {
  const LineScan* scan;
  HitKind ranked_by;
  bool every_line;
  Counters all;
  absl::flat_hash_map<LineId, uint64_t> hits;

  void add(const Sample& sample, symbols::ImageId image, bool is_inside) {
    if (!is_inside) return;
    const Session& session = scan->session();
    CounterSet set = counters_of(sample);
    if (sample.addr != 0 && (set & bit_of(kUnparsed)) == 0) {
      // As in perf, data is looked for among the mappings of the code's own mode only.
      const bool kernel = sample.cpumode() == PERF_RECORD_MISC_KERNEL;
      const symbols::Mapping* data = session.spaces().find(image, sample.time, sample.addr, kernel);
      const bool is_guess = kernel && data != nullptr && data->continues != nullptr;
      if (data == nullptr || is_guess || session.code_place(sample, image).mapping == nullptr) {
        set |= bit_of(kUnmapped);
      }
    }
    analysis::add(all, set);
    const CounterSet transfers = transfers_of(sample);
    if (transfers == 0 && !every_line) return;
    AccessCounts counts;
    analysis::add(counts, sample.data_src, sample.weight, transfers);
    hits[scan->line_of(sample, image, sample.addr)] += counts.hits(ranked_by);
  }
  void end_slice(const perfdata::TimeSlice& /*slice*/) {}
};

// A tally while it is being counted, and the earliest of its samples, which lends it names.
struct OpenTally {
  PerfTally tally;
  std::map<uint32_t, PerfTally::Node> nodes;
  std::vector<uint64_t> physical_addresses;  // sorted
  std::tuple<uint64_t, uint32_t, uint32_t, uint64_t, uint64_t, uint16_t> first{
      UINT64_MAX, kNone, kNone, 0, 0, 0};

  void add_physical(uint64_t address) {
    const auto at = std::lower_bound(physical_addresses.begin(), physical_addresses.end(), address);
    if (at == physical_addresses.end() || *at != address) physical_addresses.insert(at, address);
  }

  void add(const Sample& sample, HitKind ranked_by, const Topology& topology) {
    Counters one;
    analysis::add(one, counters_of(sample));
    tally.counters += one;
    const bool by_peer = ranked_by == HitKind::kPeer;
    Mean* cycles = one[by_peer ? kRemotePeer : kRemoteHitm] > 0   ? &tally.remote_cycles
                   : one[by_peer ? kLocalPeer : kLocalHitm] > 0   ? &tally.local_cycles
                   : one[kLoads] > 0 && transfers_of(sample) == 0 ? &tally.load_cycles
                                                                  : nullptr;
    if (cycles != nullptr) *cycles = {cycles->sum + sample.weight, cycles->count + 1};
    if (sample.phys_addr != 0) add_physical(sample.phys_addr);
    if (const uint32_t id = topology.node_of(sample.cpu); id != kNone) {
      PerfTally::Node& node = nodes[id];
      insert_id(node.cpus, sample.cpu);
      node.hits += one.hits(ranked_by);
      node.stores += one[kStores];
    }
    first =
        std::min(first, {sample.time, sample.pid, sample.tid, sample.ip, sample.addr, sample.misc});
  }

  void absorb(const OpenTally& other) {
    tally.counters += other.tally.counters;
    for (const auto mean :
         {&PerfTally::remote_cycles, &PerfTally::local_cycles, &PerfTally::load_cycles}) {
      (tally.*mean).sum += (other.tally.*mean).sum;
      (tally.*mean).count += (other.tally.*mean).count;
    }
    for (const uint64_t address : other.physical_addresses) add_physical(address);
    for (const auto& [id, theirs] : other.nodes) {
      PerfTally::Node& node = nodes[id];
      for (const uint32_t cpu : theirs.cpus) insert_id(node.cpus, cpu);
      node.hits += theirs.hits;
      node.stores += theirs.stores;
    }
    first = std::min(first, other.first);
  }

  [[nodiscard]] Sample first_sample() const {
    Sample sample;
    std::tie(sample.time, sample.pid, sample.tid, sample.ip, sample.addr, sample.misc) = first;
    return sample;
  }

  [[nodiscard]] PerfTally close(const Topology& topology) const {
    PerfTally closed = tally;
    closed.physical_addresses = physical_addresses.size();
    for (const uint64_t address : physical_addresses) {
      insert_id(closed.memory_nodes, topology.node_of_memory(address));
    }
    for (const auto& [id, node] : nodes) {
      closed.cpu_nodes.push_back(node);
      closed.cpu_nodes.back().id = id;
    }
    return closed;
  }
};

// A line's place in the list, its offset, then whatever the coalescing asks for.
using CoalescedKey = std::tuple<uint32_t, uint32_t, uint32_t, uint32_t, uint64_t, uint32_t>;

// The second pass. The first `listed` of `lines` get rows; the rest are only shared.
struct alignas(kWorkerAlignment) RowCounter {
  const LineScan* scan;
  const Topology* topology;
  const LineSet* lines;
  size_t listed;
  const PerfC2cReport* report;
  absl::flat_hash_map<uint32_t, Counters> by_line;
  absl::flat_hash_map<CoalescedKey, OpenTally> rows;

  void add(const Sample& sample, symbols::ImageId image, bool is_inside) {
    const uint32_t line =
        is_inside ? lines->find(scan->line_of(sample, image, sample.addr)) : kNone;
    if (line == kNone) return;
    analysis::add(by_line[line], counters_of(sample));
    if (line >= listed) return;
    const Coalescing& by = report->coalescing;
    const symbols::Mapping* code =
        by.dso ? scan->session().code_place(sample, image).mapping : nullptr;
    rows[{line, sample.addr & (scan->line_size() - 1), by.pid ? sample.pid : 0,
          by.tid ? sample.tid : 0, by.ip ? sample.ip : 0, code != nullptr ? code->object + 1 : 0}]
        .add(sample, report->ranked_by, *topology);
  }
  void end_slice(const perfdata::TimeSlice& /*slice*/) {}
};

PerfRow name_row(uint32_t offset, const Sample& sample, Session& session, NameCache& names,
                 bool with_source) {
  const symbols::AddressSpaces& spaces = session.spaces();
  const symbols::Place code = session.code_place(sample);
  const auto symbol = names.symbol_at(code);
  return {offset,
          sample.pid,
          sample.tid,
          sample.ip,
          spaces.comm_name(spaces.comm_of(sample.tid, sample.time), sample.tid),
          fmt::format("[{}] {}", sample.cpumode() == PERF_RECORD_MISC_KERNEL ? 'k' : '.',
                      symbol ? names.name(*symbol) : fmt::format("{:#018x}", object_address(code))),
          std::string(spaces.object_name(code.mapping)),
          with_source ? names.source_text(code) : ""};
}

void add_lines(const LineScan& scan, const Topology& topology,
               const std::vector<RowCounter>& workers, const FindingOptions& options,
               PerfC2cReport& report) {
  std::map<CoalescedKey, OpenTally> rows;
  for (const RowCounter& worker : workers) {
    for (const auto& [key, row] : worker.rows) rows[key].absorb(row);
  }
  NameCache names(scan.session());
  for (auto row = rows.begin(); row != rows.end();) {
    PerfLine line;
    OpenTally whole;
    for (const uint32_t index = std::get<0>(row->first);
         row != rows.end() && std::get<0>(row->first) == index; ++row) {
      const OpenTally& open = row->second;
      whole.absorb(open);
      if (open.tally.counters[kStores] + open.tally.counters.hits(report.ranked_by) == 0) continue;
      line.rows.push_back(name_row(std::get<1>(row->first), open.first_sample(), scan.session(),
                                   names, options.source_lines));
      line.rows.back().tally = open.close(topology);
    }
    std::stable_sort(line.rows.begin(), line.rows.end(), [&](const PerfRow& a, const PerfRow& b) {
      return std::pair(a.offset, b.tally.counters.hits(report.ranked_by)) <
             std::pair(b.offset, a.tally.counters.hits(report.ranked_by));
    });
    line.address = whole.first_sample().addr & -uint64_t{scan.line_size()};
    line.tally = whole.close(topology);
    report.lines.push_back(std::move(line));
  }
  std::stable_sort(report.lines.begin(), report.lines.end(),
                   [&](const PerfLine& a, const PerfLine& b) {
                     return std::pair(b.tally.counters.hits(report.ranked_by), a.address) <
                            std::pair(a.tally.counters.hits(report.ranked_by), b.address);
                   });
}

}  // namespace

PerfC2cReport perf_c2c(Session& session, const PerfC2cOptions& options) {
  const LineScan scan(session, options.sharing);
  const Topology topology(session.recording().features());
  const bool is_arm = session.recording().features().arch == "aarch64";
  PerfC2cReport report{
      .ranked_by = options.sharing.rank_by.value_or(is_arm ? HitKind::kPeer : HitKind::kTotal),
      .coalescing = options.coalescing};
  for (const perfdata::Event& event : session.recording().events())
    report.events.push_back(event.name);

  const bool lists_all = options.sharing.show_all && !options.statistics_only;
  std::vector<HitCounter> counters(scan.worker_count(), {&scan, report.ranked_by, lists_all});
  scan.run("Counting hits", counters);
  std::map<LineId, uint64_t> hits;
  for (const HitCounter& counter : counters) {
    report.all += counter.all;
    for (const auto& [line, count] : counter.hits) hits[line] += count;
  }
  std::vector<LineId> ids;
  for (const auto& entry : hits) ids.push_back(entry.first);
  const uint64_t total_hits = report.all.hits(report.ranked_by);
  const auto unlisted = std::stable_partition(ids.begin(), ids.end(), [&](LineId line) {
    return lists_all ||
           (!options.statistics_only && hits[line] > 0 && hits[line] * 1000 >= total_hits);
  });

  const LineSet lines(ids);
  std::vector<RowCounter> workers(
      scan.worker_count(), {&scan, &topology, &lines, size_t(unlisted - ids.begin()), &report});
  scan.run("Examining shared lines", workers);
  std::vector<Counters> by_line(ids.size());
  for (const RowCounter& worker : workers) {
    for (const auto& [line, counted] : worker.by_line) by_line[line] += counted;
  }
  for (const Counters& line : by_line) {
    if (line.hits(HitKind::kTotal) + line.hits(HitKind::kPeer) == 0) continue;
    ++report.shared_lines;
    report.on_shared_lines += line;
  }
  add_lines(scan, topology, workers, options.sharing, report);
  return report;
}

}  // namespace amdmem::analysis
