#include "amdmem/analysis/filter.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <shared_mutex>

#include "amdmem/analysis/session.h"
#include "amdmem/perfdata/access.h"

namespace amdmem::analysis {
namespace {

template <class T, class Item>
bool lists(const std::vector<T>& list, const Item& item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

bool allows(const std::vector<uint32_t>& sorted, uint32_t item) {
  return sorted.empty() || std::binary_search(sorted.begin(), sorted.end(), item);
}

bool is_within_cgroup(std::string_view path, std::string_view wanted) {
  if (path.empty()) return false;
  while (wanted.ends_with('/')) wanted.remove_suffix(1);
  if (!wanted.starts_with('/') && !wanted.empty()) path.remove_prefix(1);
  return path.starts_with(wanted) && (path.size() == wanted.size() || path[wanted.size()] == '/');
}

void require_field(const Session& session, uint64_t field, std::string_view what,
                   std::string remedy) {
  const auto& events = session.recording().events();
  if (std::any_of(events.begin(), events.end(),
                  [&](const perfdata::Event& event) { return event.has(field); })) {
    return;
  }
  throw Error(fmt::format("cannot filter by {0}: the samples of {1} do not say their {0}", what,
                          session.recording().path()),
              std::move(remedy));
}

}  // namespace

struct SampleFilter::SymbolVerdicts {
  std::shared_mutex mutex;
  absl::flat_hash_map<symbols::Place, bool> wanted;
};

SampleFilter::SampleFilter(Session& session, FilterOptions options)
    : session_(session),
      options_(std::move(options)),
      limits_scope_(!options_.time.empty() || options_.access != 0 || !options_.cpus.empty() ||
                    !options_.cgroups.empty()),
      limits_selection_(!options_.pids.empty() || !options_.tids.empty() ||
                        !options_.comms.empty() || !options_.dsos.empty() ||
                        !options_.symbols.empty()),
      symbol_verdicts_(std::make_unique<SymbolVerdicts>()) {
  const perfdata::RecordTotals& totals = session.recording().totals();
  times_ = parse_time_ranges(options_.time, {totals.first_time, totals.last_time});
  if (!times_.empty()) require_field(session, PERF_SAMPLE_TIME, "time", "use perf record -T");
  if (!options_.cpus.empty()) {
    require_field(session, PERF_SAMPLE_CPU, "CPU", "use amdmem record, or perf's --sample-cpu");
  }
  if (!options_.cgroups.empty()) {
    require_field(session, PERF_SAMPLE_CGROUP, "cgroup", "record again with --all-cgroups");
  }
  for (auto* ids : {&options_.cpus, &options_.pids, &options_.tids}) {
    std::sort(ids->begin(), ids->end());
  }
  for (const std::string& comm : session.spaces().comms()) {
    wanted_comms_.push_back(lists(options_.comms, comm));
  }
  for (const symbols::Object& object : session.spaces().objects()) {
    wanted_objects_.push_back(lists(options_.dsos, object.name) ||
                              lists(options_.dsos, object.path));
  }
}

SampleFilter::~SampleFilter() = default;

bool SampleFilter::may_keep(const perfdata::Chunk& chunk) const {
  return times_.empty() || std::any_of(times_.begin(), times_.end(), [&](TimeRange range) {
           return range.first <= chunk.last_time && chunk.first_time <= range.last;
         });
}

bool SampleFilter::passes_scope(const perfdata::Sample& sample) const {
  const auto holds_sample = [&](TimeRange range) {
    return range.first <= sample.time && sample.time <= range.last;
  };
  if (!times_.empty() && std::none_of(times_.begin(), times_.end(), holds_sample)) return false;
  if (options_.access != 0) {
    const perfdata::Event& event = session_.recording().events()[sample.event];
    if ((perfdata::own_access(event, sample).flags & options_.access) == 0) return false;
  }
  if (!allows(options_.cpus, sample.cpu)) return false;
  if (options_.cgroups.empty()) return true;
  const std::string_view path = session_.spaces().cgroup_path(sample.cgroup);
  return std::any_of(options_.cgroups.begin(), options_.cgroups.end(),
                     [&](const std::string& wanted) { return is_within_cgroup(path, wanted); });
}

bool SampleFilter::passes_selection(const perfdata::Sample& sample) const {
  if (!allows(options_.pids, sample.pid) || !allows(options_.tids, sample.tid)) return false;
  if (!options_.comms.empty()) {
    const symbols::CommId comm = session_.spaces().comm_of(sample.tid, sample.time);
    const bool wanted = comm == symbols::kUnknownComm
                            ? lists(options_.comms, session_.spaces().comm_name(comm, sample.tid))
                            : wanted_comms_[comm];
    if (!wanted) return false;
  }
  return (options_.dsos.empty() && options_.symbols.empty()) || passes_code(sample);
}

bool SampleFilter::passes_code(const perfdata::Sample& sample) const {
  const symbols::Place code = session_.code_place(sample);
  if (code.mapping == nullptr) return options_.symbols.empty() && lists(options_.dsos, "[unknown]");
  if (!options_.dsos.empty() && !wanted_objects_[code.mapping->object]) return false;
  if (options_.symbols.empty()) return true;
  {
    const std::shared_lock lock(symbol_verdicts_->mutex);
    const auto known = symbol_verdicts_->wanted.find(code);
    if (known != symbol_verdicts_->wanted.end()) return known->second;
  }
  const bool wanted = session_.with_symbolizer([&](symbols::Symbolizer& names) {
    const auto symbol = names.symbol_at(code);
    return symbol && (lists(options_.symbols, names.perf_name(*symbol)) ||
                      lists(options_.symbols, names.full_name(*symbol)));
  });
  const std::scoped_lock lock(symbol_verdicts_->mutex);
  return symbol_verdicts_->wanted[code] = wanted;
}

bool SampleFilter::keeps_only_loads() const { return options_.access == perfdata::kAccessLoad; }

}  // namespace amdmem::analysis
