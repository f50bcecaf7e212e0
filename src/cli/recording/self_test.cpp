#include "recording/self_test.h"

#include <fmt/format.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <functional>

#include "amdmem/analysis/finding_report.h"
#include "amdmem/analysis/session.h"
#include "amdmem/base/error.h"
#include "amdmem/base/file.h"
#include "amdmem/base/percent.h"
#include "amdmem/base/text.h"
#include "amdmem/perfdata/access.h"
#include "amdmem/record/known_workloads.h"
#include "amdmem/render/sharing.h"
#include "version.h"

namespace amdmem::cli {
namespace {

namespace known = record::known;
using analysis::Verdict;
using record::SourceKind;

// Fewer prove nothing; a twentieth of what the rate gives.
constexpr uint64_t kLeastKnownSamples = 100;

// The loads and stores of one recording.
struct AccessTally {
  uint64_t loads = 0, stores = 0, in_kernel = 0;
  uint64_t fastest = UINT64_MAX;  // latency
  // The rest are of those in the workload's memory.
  uint64_t own = 0, own_loads = 0, in_slots = 0, on_lines = 0;
  uint64_t l1_hits = 0, from_memory = 0, latency = 0;

  [[nodiscard]] uint64_t all() const { return loads + stores; }
  // The others are the workload's start, and its looks at the clock.
  [[nodiscard]] bool is_mostly_own() const {
    return own >= kLeastKnownSamples && own * 10 >= all() * 8;
  }

  void add(const perfdata::Sample& sample, const perfdata::Access& access) {
    const perfdata::DataSource source = sample.data_src;
    ++(source.is_load() ? loads : stores);
    in_kernel += sample.cpumode() != PERF_RECORD_MISC_USER;
    fastest = std::min<uint64_t>(fastest, sample.weight);
    const uint64_t offset = access.address - known::kMemory;
    if (offset >= known::kWalkBytes) return;
    ++own;
    own_loads += source.is_load();
    // An op whose instruction IBS does not give has no width.
    for (const known::Slot slot : known::kSlots)
      in_slots += offset == slot.offset && (access.width == slot.width || access.width == 0);
    on_lines += offset % 64 == 0;
    constexpr uint32_t kL1Hit = PERF_MEM_LVL_L1 | PERF_MEM_LVL_HIT;
    l1_hits += (source.level() & kL1Hit) == kL1Hit;
    from_memory += source.level_number() == PERF_MEM_LVLNUM_RAM ||
                   (source.level() &
                    (PERF_MEM_LVL_LOC_RAM | PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2)) != 0;
    latency += sample.weight;
  }
};

// A signal ends the whole test, where any other error fails one check.
class SelfTestStopped : public Error {
  using Error::Error;
};

class SourceTest {
 public:
  SourceTest(SourceKind source, const record::Diagnosis& diagnosis, std::filesystem::path folder,
             Diagnostics& progress, record::SelfTest& results)
      : source_(source),
        cpu_(diagnosis.capabilities.cpu),
        folder_(std::move(folder)),
        progress_(progress),
        results_(results) {}

  void run() {
    check("loads", [&] { return check_slots(loads_ = tally("loads"), true); });
    check("stores", [&] { return check_slots(tally("stores"), false); });
    check("rate", [&] { return check_rate(); });
    check("-t load", [&] { return check_type(true); });
    check("-t store", [&] { return check_type(false); });
    check("walk", [&] { return check_walk(); });
    const char* unseen = source_ == SourceKind::kIbs ? nullptr : "the timer cannot see it";
    check(
        "levels", [&] { return check_levels(); }, unseen);
    check(
        "--ldlat", [&] { return check_latency_filter(); }, unseen);
    check(
        "default modes", [&] { return check_default_modes(); }, unseen);
    const char* alone = known::two_cores().size() < 2 ? "needs two cores" : nullptr;
    check(
        "false sharing",
        [&] { return check_verdict(shared_ = report("false-sharing"), Verdict::kFalseSharing); },
        alone);
    check(
        "true sharing",
        [&] { return check_verdict(report("true-sharing"), Verdict::kTrueSharing); }, alone);
    check(
        "no sharing", [&] { return check_verdict(padded_ = report("padded"), std::nullopt); },
        alone);
    check(
        "watchpoints", [&] { return check_watchpoints(); }, alone);
    if (unseen == nullptr && !cpu_.reports_hitm()) unseen = "Zen 3 never reports them";
    check(
        "HITMs", [&] { return check_hitms(); }, alone != nullptr ? alone : unseen);
    for (const std::string& warning : heard_.warnings())
      results_.warnings.push_back(fmt::format("{}: {}", source_name(source_), warning));
  }

 private:
  struct Outcome {
    bool passes;
    std::string seen;
  };

  void check(const char* name, const std::function<Outcome()>& examine,
             const char* why_not = nullptr) {
    using Result = record::Check::Result;
    if (why_not != nullptr)
      return results_.checks.push_back({source_, name, Result::kSkipped, why_not});
    try {
      const Outcome outcome = examine();
      results_.checks.push_back(
          {source_, name, outcome.passes ? Result::kPass : Result::kFail, outcome.seen});
    } catch (const SelfTestStopped&) {
      throw;
    } catch (const Error& error) {
      results_.checks.push_back({source_, name, Result::kFail, error.what()});
    }
  }

  // Only user mode, since the kernel's samples would tell where it lies.
  static pmu::SamplingRequest in_user_mode() { return {.modes = pmu::Modes::kUser}; }

  // By cycles, IBS tags whichever op follows a stall, which in so short a loop may never be a load.
  static pmu::SamplingRequest counting_ops() {
    pmu::SamplingRequest request = in_user_mode();
    request.count_ops = true;
    return request;
  }

  std::filesystem::path path_of(std::string_view name) const {
    return folder_ / fmt::format("{}-{}.data", source_name(source_), name);
  }

  std::unique_ptr<analysis::Session> recorded(const std::string& workload,
                                              const pmu::SamplingRequest& request,
                                              std::string_view name) {
    const std::string path = path_of(name),
                      step = fmt::format("Testing {}: {}", source_name(source_), name);
    progress_.progress(step, 0, 1);
    const record::RecordOptions options{
        .target = {.command = {std::filesystem::read_symlink("/proc/self/exe"), "doctor",
                               "--workload", workload}},
        .source = source_,
        .request = request,
        .output = {.path = path, .caches_binaries = false},
        .command_line = {"amdmem", "doctor", "--self-test"},
        .version = "amdmem " AMDMEM_VERSION,
        .names_the_host = false};
    const record::Ending ending =
        record::record(options, request.min_latency != 0 ? unheard_ : heard_);
    progress_.progress(step, 1, 1);
    if (ending.signal == SIGINT || ending.signal == SIGTERM || ending.signal == SIGHUP ||
        ending.signal == SIGQUIT)
      throw SelfTestStopped("the self-test was interrupted", "run it again");
    if (ending.status != 0)
      throw Error(fmt::format("its workload ended with status {}", ending.status), "");
    return std::make_unique<analysis::Session>(path, analysis::SessionOptions{}, unheard_);
  }

  AccessTally tally(const std::string& workload,
                    const pmu::SamplingRequest& request = in_user_mode(),
                    std::string_view name = {}) {
    const auto session = recorded(workload, request, name.empty() ? workload : name);
    const perfdata::Recording& recording = session->recording();
    AccessTally tally;
    perfdata::SampleReader reader(recording);
    for (const perfdata::Chunk& chunk : recording.chunks()) {
      reader.open(chunk);
      while (const perfdata::Sample* sample = reader.next()) {
        const perfdata::Event& event = recording.events()[sample->event];
        const perfdata::Access access = own_access(event, *sample);
        if (analysis::is_reported(event) && access.flags != 0) tally.add(*sample, access);
      }
    }
    return tally;
  }

  analysis::FindingReport report(const std::string& workload) {
    return analysis::find_problems(*recorded(workload, in_user_mode(), workload),
                                   {.source_lines = false, .call_graphs = false});
  }

  static Outcome check_slots(const AccessTally& seen, bool loads) {
    const uint64_t of_the_kind = loads ? seen.own_loads : seen.own - seen.own_loads;
    return {seen.is_mostly_own() && seen.in_slots == seen.own && of_the_kind == seen.own &&
                seen.in_kernel == 0,
            fmt::format("{} of {} samples in its memory, {} at the right address and width, {} {}; "
                        "{} in the kernel",
                        seen.own, seen.all(), seen.in_slots, of_the_kind,
                        loads ? "loads" : "stores", seen.in_kernel)};
  }

  // Nearly every op of that workload is a load, but a kernel that filters delivers fewer.
  [[nodiscard]] Outcome check_rate() const {
    const double rate = double(loads_.all()) / known::kSeconds, asked = pmu::kDefaultFrequency;
    return {rate > asked / 3 && rate < asked * 1.5,
            fmt::format("{:.0f} loads a second of CPU time, at {} Hz", rate, asked)};
  }

  Outcome check_type(bool loads) {
    pmu::SamplingRequest request = in_user_mode();
    (loads ? request.stores : request.loads) = false;
    const AccessTally seen = tally("mixed", request, loads ? "only-loads" : "only-stores");
    return {seen.own >= kLeastKnownSamples / 2 && (loads ? seen.stores : seen.loads) == 0,
            fmt::format("{}, {}", counted(seen.loads, "load"), counted(seen.stores, "store"))};
  }

  Outcome check_walk() {
    walk_ = tally("walk", counting_ops());
    return {walk_.own >= kLeastKnownSamples / 2 && walk_.own * 2 > walk_.all() &&
                walk_.on_lines == walk_.own,
            fmt::format("{} of {} samples in its memory, {} at the start of a line", walk_.own,
                        walk_.all(), walk_.on_lines)};
  }

  // The largest L3 that one core can use holds three eighths of the walk's memory.
  [[nodiscard]] Outcome check_levels() const {
    constexpr uint64_t kLeastMeanLatency = 60;
    const uint64_t latency = walk_.latency / std::max<uint64_t>(walk_.own, 1);
    return {loads_.l1_hits * 10 > loads_.own * 9 && walk_.from_memory * 5 > walk_.own * 2 &&
                latency >= kLeastMeanLatency,
            fmt::format("{:.0f}% of the loads hit L1; {:.0f}% of the walk came from memory, mean "
                        "latency {} cycles",
                        percent_of(loads_.l1_hits, loads_.own),
                        percent_of(walk_.from_memory, walk_.own), latency)};
  }

  // From 128 the hardware filters, where it can.
  Outcome check_latency_filter() {
    pmu::SamplingRequest request = counting_ops();
    request.min_latency = 130;
    const AccessTally seen = tally("walk", request, "slow-loads");
    return {seen.own >= kLeastKnownSamples / 4 && seen.stores == 0 &&
                seen.fastest > request.min_latency,
            fmt::format("{} over {} cycles, the fastest {}; {}", counted(seen.loads, "load"),
                        request.min_latency, seen.all() == 0 ? 0 : seen.fastest,
                        counted(seen.stores, "store"))};
  }

  // A plain record has the kernel too, if it may. So this recording is never kept.
  Outcome check_default_modes() {
    const AccessTally seen = tally("loads", {}, "default");
    std::filesystem::remove(path_of("default"));
    return {seen.own >= kLeastKnownSamples && seen.in_slots == seen.own,
            fmt::format("{} of {} samples at the right addresses; {} in the kernel", seen.in_slots,
                        seen.all(), seen.in_kernel)};
  }

  static Outcome check_verdict(const analysis::FindingReport& report,
                               std::optional<Verdict> expected) {
    std::vector<std::string> seen;
    bool is_right = report.findings.size() == (expected ? 1 : 0) && (expected || !report.undecided);
    for (const analysis::Finding& finding : report.findings) {
      const uint64_t address = report.lines[finding.contention()->lines[0]].address;
      seen.push_back(fmt::format("{} at {:#x}", finding.kind(), address));
      is_right = is_right && finding.contention()->verdict == expected && address == known::kMemory;
    }
    return {is_right,
            fmt::format("{} in {}{}", seen.empty() ? "no finding" : join(seen, ", "),
                        counted(report.samples, "sample"),
                        report.undecided ? ". " + render::note_text(*report.undecided) : "")};
  }

  [[nodiscard]] Outcome check_watchpoints() const {
    for (const analysis::Finding& finding : shared_.findings) {
      if (finding.contention()->confidence == analysis::Confidence::kConfirmed)
        return {true, "confirmed the false sharing"};
    }
    std::string seen = "did not confirm the false sharing";
    for (const analysis::Note& note : shared_.notes) {
      if (note.kind == analysis::Note::Kind::kBreakpointsRefused) seen = render::note_text(note);
    }
    return {false, seen};
  }

  // Most adds find the line still in their own core.
  [[nodiscard]] Outcome check_hitms() const {
    constexpr uint64_t kLeastHitms = 10;
    const analysis::AccessCounts &shared = shared_.totals, &padded = padded_.totals;
    return {
        shared.hitm() >= kLeastHitms && padded.hitm() * 4 < shared.hitm(),
        fmt::format("{} local and {} remote in {} of the shared line; {} in {} of the padded ones",
                    shared.local_hitm, shared.remote_hitm, counted(shared.loads, "load"),
                    padded.hitm(), counted(padded.loads, "load"))};
  }

  SourceKind source_;
  pmu::CpuModel cpu_;
  std::filesystem::path folder_;
  Diagnostics& progress_;
  record::SelfTest& results_;
  Diagnostics heard_, unheard_;  // --ldlat always warns, and the reader repeats the recorder
  AccessTally loads_, walk_;
  analysis::FindingReport shared_, padded_;
};

}  // namespace

record::SelfTest run_self_test(const record::Diagnosis& diagnosis, std::optional<SourceKind> only,
                               const std::optional<std::string>& keep_in,
                               Diagnostics& diagnostics) {
  std::optional<ScratchDirectory> scratch;
  const std::string folder = keep_in ? *keep_in : scratch.emplace().path();
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) throw system_error("cannot create " + folder, failure.value());
  record::SelfTest results{AMDMEM_VERSION};
  for (const SourceKind source : {SourceKind::kIbs, SourceKind::kSoftware}) {
    if (only && source != *only) continue;
    try {
      Diagnostics silent;
      record::dry_run({.source = source}, silent);
    } catch (const Error& error) {
      results.checks.push_back({source, "opens", record::Check::Result::kSkipped, error.what()});
      continue;
    }
    SourceTest(source, diagnosis, folder, diagnostics, results).run();
  }
  return results;
}

}  // namespace amdmem::cli
