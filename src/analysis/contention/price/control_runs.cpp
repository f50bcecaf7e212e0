// The form in which control runs are kept with their recording; see docs/file-format.md.

#include <bit>
#include <cmath>

#include "amdmem/analysis/pricing.h"
#include "amdmem/analysis/session.h"
#include "amdmem/base/byte_cursor.h"
#include "amdmem/perfdata/appendix.h"

namespace amdmem::analysis {
namespace {

void put_name(const std::string& name, ByteBuffer& out) {
  out.put(uint64_t{name.size()}).put_bytes(bytes_of(name));
}

void put_profile(const RunProfile& run, ByteBuffer& out) {
  out.put(run.wall).put(run.cpu).put(run.ticks).put(uint64_t{run.functions.size()});
  for (const auto& [name, seconds] : run.functions) put_name(name, out.put(seconds));
  out.put(uint64_t{run.changes.size()});
  for (const auto& [names, count] : run.changes) {
    put_name(names.first, out.put(count));
    put_name(names.second, out);
  }
}

std::string take_name(ByteCursor& in) { return std::string(as_text(in.take(in.u64()))); }

double take_seconds(ByteCursor& in) {
  const auto seconds = std::bit_cast<double>(in.u64());
  if (!std::isfinite(seconds) || seconds < 0) throw FormatError("a control run has no valid time");
  return seconds;
}

RunProfile take_profile(ByteCursor& in) {
  RunProfile run{.wall = take_seconds(in), .cpu = take_seconds(in), .ticks = in.u64()};
  for (uint64_t left = in.u64(); left > 0; --left) {
    const double seconds = take_seconds(in);
    run.functions[take_name(in)] = seconds;
  }
  for (uint64_t left = in.u64(); left > 0; --left) {
    const uint64_t count = in.u64();
    const std::pair<std::string, std::string> names{take_name(in), take_name(in)};
    if (run.functions.contains(names.first) && run.functions.contains(names.second))
      run.changes[names] = count;
  }
  return run;
}

}  // namespace

void keep_control_runs(const ControlRuns& runs, const std::string& recording) {
  ByteBuffer out;
  out.put(runs.fault ? static_cast<uint64_t>(*runs.fault) + 1 : uint64_t{0});
  out.put(uint64_t{runs.pairs.size()});
  for (const RunPair& pair : runs.pairs) {
    put_profile(pair.on_many, out);
    put_profile(pair.on_one, out);
  }
  perfdata::write_appendix(recording, out.bytes());
}

void price_as_kept(Session& session, FindingReport& report) {
  const std::string kept = perfdata::read_appendix(session.recording().path());
  if (kept.empty()) return;
  ControlRuns runs;
  try {
    ByteCursor in(bytes_of(kept), "the control runs");
    if (const uint64_t fault = in.u64()) runs.fault = static_cast<NoFigure>(fault - 1);
    for (uint64_t left = in.u64(); left > 0; --left)
      runs.pairs.push_back({take_profile(in), take_profile(in)});
  } catch (const FormatError& error) {
    return session.diagnostics().warn(std::string(error.what()) + "; nothing is shown as measured");
  }
  price(report, runs);
}

}  // namespace amdmem::analysis
