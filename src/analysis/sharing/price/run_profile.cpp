#include "amdmem/analysis/passes.h"
#include "amdmem/analysis/pricing.h"

namespace amdmem::analysis {

RunProfile profile_run(Session& session, double wall, double cpu) {
  // Of the busiest thread's time.
  constexpr double kBusyShare = 0.05;
  RunProfile profile{wall, cpu};
  std::map<std::pair<const symbols::Mapping*, uint64_t>, double> places;
  std::map<uint32_t, double> threads, cpus;
  double total = 0;
  perfdata::SampleReader reader(session.recording());
  for (const perfdata::Chunk& chunk : session.recording().chunks()) {
    reader.open(chunk);
    while (const perfdata::Sample* tick = reader.next()) {
      const double seconds = double(tick->period) / 1e9;
      places[{session.code_place(*tick).mapping, tick->ip}] += seconds;
      threads[tick->tid] += seconds;
      cpus[tick->cpu] += seconds;
      total += seconds;
    }
  }
  for (const auto& [place, seconds] : places) {
    const auto symbol = session.symbolizer().symbol_at({place.first, place.second});
    profile
        .functions[symbol                   ? session.symbolizer().full_name(*symbol)
                   : place.first != nullptr ? std::string(session.spaces().object_name(place.first))
                                            : ""] += seconds;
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
