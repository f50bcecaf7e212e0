#include "amdmem/analysis/watch_log.h"

#include "amdmem/analysis/passes.h"

namespace amdmem::analysis {
namespace {

bool is_watch_log(const perfdata::Event& event) {
  return event.role() == perfdata::EventRole::kWatchLog;
}

bool filter_keeps(const Session& session, uint32_t pid, uint32_t tid, uint32_t cpu, uint64_t ip,
                  uint64_t time) {
  return session.filter().keeps(
      {.misc = PERF_RECORD_MISC_USER, .pid = pid, .tid = tid, .cpu = cpu, .ip = ip, .time = time});
}

void add_entry(const Session& session, perfdata::WatchEntry entry, WatchLog& log) {
  if (auto* round = std::get_if<perfdata::WatchRound>(&entry)) {
    const size_t dropped = std::erase_if(round->hits, [&](const perfdata::WatchHit& hit) {
      return !filter_keeps(session, hit.pid, hit.tid, hit.cpu, hit.ip, round->time + hit.delay);
    });
    round->on_every_thread = round->on_every_thread && dropped == 0;
    if (dropped == 0 || !round->hits.empty()) log.rounds.push_back(std::move(*round));
  } else if (auto* burst = std::get_if<perfdata::Burst>(&entry)) {
    // It says how an instruction behaves, whenever and wherever that is sampled.
    if (!burst->addresses.empty()) log.bursts.push_back(std::move(*burst));
  } else if (const auto* refusal = std::get_if<perfdata::BreakpointRefusal>(&entry)) {
    log.refusal = *refusal;
  } else if (const auto* times = std::get_if<perfdata::RunTimes>(&entry)) {
    log.times = *times;
  }
}

}  // namespace

WatchLog read_watch_log(const Session& session) {
  const perfdata::Recording& recording = session.recording();
  WatchLog log{std::any_of(recording.events().begin(), recording.events().end(), is_watch_log)};
  if (!log.is_present) return log;
  std::vector<std::vector<perfdata::WatchEntry>> by_chunk(recording.chunks().size());
  read_chunks(
      session, "Reading the watch log",
      [&] { return std::make_unique<perfdata::SampleReader>(recording); },
      [&](perfdata::SampleReader& reader, const perfdata::Chunk& chunk) {
        if (!chunk.has_log) return;
        reader.open(chunk);
        while (const perfdata::Sample* sample = reader.next()) {
          if (!is_watch_log(recording.events()[sample->event])) continue;
          by_chunk[&chunk - recording.chunks().data()].push_back(
              perfdata::read_watch_entry(sample->raw));
        }
      });
  for (auto& entries : by_chunk) {
    for (perfdata::WatchEntry& entry : entries) add_entry(session, std::move(entry), log);
  }
  std::stable_sort(log.rounds.begin(), log.rounds.end(),
                   [](const auto& a, const auto& b) { return a.time < b.time; });
  return log;
}

}  // namespace amdmem::analysis
