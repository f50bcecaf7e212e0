#include "analysis/account/take_account.h"

#include "amdmem/base/percent.h"
#include "analysis/contention/naming/labels.h"
#include "analysis/loops/loop_findings.h"

namespace amdmem::analysis {
namespace {

// Says which contention finding, if any, an instruction's time is owed to.
class ContendedCode {
 public:
  explicit ContendedCode(const FindingReport& report) : report_(report) {
    for (size_t index = 0; index < report.findings.size(); ++index) {
      for (const uint32_t line : report.findings[index].contention()->lines) {
        lines_.insert(report.lines[line].address / report.line_size);
        for (const LineOffset& offset : report.lines[line].offsets) {
          for (const CodeSite& site : offset.code) {
            if (offset.contended) findings_.try_emplace(site.instruction->ip, index);
          }
        }
      }
    }
  }

  // Such code as memcpy works on other data too. A finding that has most of the instruction's time
  // may stand for more lines than it lists.
  [[nodiscard]] std::optional<size_t> finding_of(const HotAccess& access, double percent) const {
    auto found = findings_.find(access.code.address);
    if (found == findings_.end()) found = findings_.find(access.sampled->code.address);
    if (found == findings_.end()) return std::nullopt;
    const std::vector<SeenAddress>& seen = access.sampled->seen;
    const size_t on_lines = std::count_if(seen.begin(), seen.end(), [&](const SeenAddress& one) {
      return lines_.contains(one.address / report_.line_size);
    });
    if (on_lines * 4 < seen.size() && report_.findings[found->second].share.percent * 2 < percent)
      return std::nullopt;
    return found->second;
  }

 private:
  const FindingReport& report_;
  std::set<uint64_t> lines_;
  std::map<uint64_t, size_t> findings_;  // by instruction
};

// The parts of the account that have no rows, and how much one sample or cycle is of it.
Scale open_account(Session& session, const InstructionSamples& samples, const FindingReport& report,
                   Account& account) {
  const bool is_timer = session.source() == SourceKind::kSoftware;
  const AccessTally::Part& accesses = samples.total.all;
  account.basis = is_timer               ? CostBasis::kCpuTime
                  : accesses.latency > 0 ? CostBasis::kLoadLatency
                                         : CostBasis::kSamples;
  const uint64_t seen = accesses.count + samples.elsewhere + samples.unread;
  // Nothing says which process the kernel's time, or a lost sample, was for.
  const uint64_t ticks_each =
      std::max<uint64_t>(accesses.count / std::max<uint64_t>(samples.total.taken, 1), 1);
  const uint64_t lost = samples.is_filtered ? 0 : report.lost * ticks_each;
  const std::optional<perfdata::RunTimes>& times = session.watch_log().times;
  if (is_timer && !samples.is_filtered && times && times->kernel && times->cpu > 0)
    account.unseen.kernel = std::min(percent_of(*times->kernel, times->cpu), 100.0);
  const double sampled = 100 - account.unseen.kernel.value_or(0);
  Scale scale{account.basis, seen > 0 ? sampled / double(seen + lost) : 0};
  account.unseen.lost = double(lost) * scale.per_sample;
  if (account.basis == CostBasis::kLoadLatency) {
    scale.per_cycle = (sampled - account.unseen.lost) / double(accesses.latency);
    account.amount = double(accesses.latency);
  } else {
    account.other = seen > 0 ? double(samples.elsewhere) * scale.per_sample : sampled;
    account.unseen.unread_code = double(samples.unread) * scale.per_sample;
    account.amount = !is_timer               ? double(seen)
                     : account.unseen.kernel ? double(times->cpu) / 1e9
                                             : report.seconds.sampled;
  }
  account.unseen.no_address = scale.percent(samples.total.addressless);
  account.memory = scale.percent(accesses) - account.unseen.no_address;
  return scale;
}

Region::Kind region_of(const LoopRow& row) {
  using enum symbols::MappingKind;
  const symbols::Place& place = row.lead().address;
  if (row.loop() != nullptr && row.loop()->is_in_frame) return Region::Kind::kStack;
  if (place.address >> 63 != 0) return Region::Kind::kKernel;
  if (place.mapping == nullptr) return Region::Kind::kUnmapped;
  if (place.mapping->shared) return Region::Kind::kShared;
  switch (place.mapping->kind) {
    case kHeap:
      return Region::Kind::kHeap;
    case kStack:
      return Region::Kind::kStack;
    case kFile:
      return Region::Kind::kFile;
    default:
      return Region::Kind::kAnonymous;
  }
}

AccountRow describe_row(const LoopRow& row, const Scale& scale, const CacheModel& caches) {
  AccountRow described{scale.percent(row.tally.all), row.data.object, row.data.type,
                       region_of(row)};
  for (const HotAccess* access : row.accesses)
    add_distinct(described.functions, access->frame.function);
  described.symbol = row.function->name;
  described.source = source_of(row);
  const Walk& walk = row.walk;
  // Samples seldom reach both ends of a variable.
  const bool is_whole = walk.bytes <= row.data.size && walk.bytes * 8 >= row.data.size * 7;
  described.width = row.lead().width;
  if (walk.bytes > 0) described.bytes = is_whole ? row.data.size : walk.bytes;
  const bool is_small = walk.bytes > 0 && walk.bytes <= caches.size_of(CacheLevel::kL1);
  described.pattern = row.contention ? Pattern::kContended
                      : is_small     ? Pattern::kLocal
                                     : walk.pattern;
  const auto& served = row.tally.served;
  const auto slowest =
      std::max_element(served.begin(), served.end(), [](const auto& a, const auto& b) {
        return std::tie(a.latency, a.count) < std::tie(b.latency, b.count);
      });
  if (slowest->count > 0) described.level = CacheLevel(slowest - served.begin());
  if (row.tally.loads.latency > 0)
    described.latency = double(row.tally.loads.latency) / double(row.tally.loads.count);
  return described;
}

}  // namespace

void take_account(Session& session, FindingReport& report) {
  const InstructionSamples samples = gather_instructions(session, session.watch_log());
  Account& account = report.account.emplace();
  const Scale scale = open_account(session, samples, report, account);
  if (account.basis == CostBasis::kCpuTime && !report.was_watched)
    report.notes.push_back({Note::Kind::kLoadsNotFollowed});

  DataNamer namer(session);
  const std::deque<HotFunction> functions = study_hot_code(session, samples, namer);
  const ContendedCode contended(report);
  std::vector<LoopRow> rows;
  for (const HotFunction& function : functions) {
    std::vector<std::optional<size_t>> findings;
    for (const HotAccess& access : function.accesses)
      findings.push_back(contended.finding_of(access, scale.percent(access.sampled->tally.all)));
    for (LoopRow& row : rows_of(function, findings)) {
      // Without an address, breakpoints or the code may still tell what the data is.
      const bool is_seen = row.lead().address.address != 0 || !row.data.type.empty() ||
                           !row.data.object.empty() ||
                           row.tally.addressless.count < row.tally.all.count;
      if (!is_seen) continue;
      const double recovered = scale.percent(row.tally.addressless);
      account.memory += recovered;
      account.unseen.no_address = std::max(account.unseen.no_address - recovered, 0.0);
      if (std::max(scale.percent(row.tally.all), double(row.tally.all.count) * scale.per_sample) <
          loop_threshold::kLeastRowPercent)
        continue;
      row.walk = walk_of(row, report.line_size);
      rows.push_back(std::move(row));
    }
  }
  std::stable_sort(rows.begin(), rows.end(), [](const LoopRow& a, const LoopRow& b) {
    return std::tie(a.tally.all.latency, a.tally.all.count) >
           std::tie(b.tally.all.latency, b.tally.all.count);
  });

  const CacheModel caches(session.recording().features(), report.line_size);
  for (const LoopRow& row : rows) {
    if (row.contention) report.findings[*row.contention].rows.push_back(account.rows.size());
    account.rows.push_back(describe_row(row, scale, caches));
  }
  explain_rows({session.symbolizer(), namer, caches, rows, samples, scale}, account.rows,
               report.findings);
}

}  // namespace amdmem::analysis
