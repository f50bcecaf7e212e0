#include "amdmem/analysis/passes.h"
#include "amdmem/analysis/pricing.h"

namespace amdmem::analysis {

namespace {

std::string function_name(Session& session, symbols::Place code) {
  const auto symbol = session.symbolizer().symbol_at(code);
  return lasting_name(symbol ? session.symbolizer().full_name(*symbol) : "",
                      code.mapping != nullptr ? session.spaces().object_name(code.mapping) : "");
}

}  // namespace

// JIT code is filed under its process's id, and which of its functions are inlined, or have been
// written to the map, differs from run to run.
std::string lasting_name(const std::string& function, std::string_view file) {
  if (file.starts_with("[JIT]") || file.starts_with("jitted-")) return "[JIT]";
  return function.empty() ? std::string(file) : function;
}

RunProfile profile_run(Session& session, double wall, double cpu) {
  // Of the busiest thread's time.
  constexpr double kBusyShare = 0.05;
  RunProfile profile{wall, cpu};
  std::map<std::pair<const symbols::Mapping*, uint64_t>, std::string> names;
  std::map<uint32_t, const std::string*> latest;  // by thread
  std::map<uint32_t, double> threads, cpus;
  double total = 0;
  perfdata::SampleReader reader(session.recording());
  for (const perfdata::Chunk& chunk : session.recording().chunks()) {
    reader.open(chunk);
    while (const perfdata::Sample* tick = reader.next()) {
      const symbols::Place code = session.code_place(*tick);
      const auto [known, is_new] = names.try_emplace({code.mapping, code.address});
      if (is_new) known->second = function_name(session, code);
      const std::string& name = known->second;
      const std::string* before = std::exchange(latest[tick->tid], &name);
      if (before != nullptr && *before != name) ++profile.changes[std::minmax(*before, name)];
      const double seconds = double(tick->period) / 1e9;
      profile.functions[name] += seconds;
      ++profile.ticks;
      threads[tick->tid] += seconds;
      cpus[tick->cpu] += seconds;
      total += seconds;
    }
  }
  double busiest = 0;
  for (const auto& [tid, seconds] : threads) busiest = std::max(busiest, seconds);
  for (const auto& [tid, seconds] : threads)
    profile.busy_threads += seconds >= kBusyShare * busiest;
  for (const auto& [number, seconds] : cpus)
    profile.busiest_cpu_share = std::max(profile.busiest_cpu_share, seconds / total);
  return profile;
}

}  // namespace amdmem::analysis
