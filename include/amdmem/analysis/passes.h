#pragma once

#include <memory>
#include <vector>

#include "amdmem/analysis/session.h"
#include "amdmem/base/parallel.h"

namespace amdmem::analysis {

// Calls read(state, chunk) for each chunk, in parallel, showing progress. Each worker gets its own
// state from make(), which returns a unique_ptr; the states are returned for merging.
template <class Make, class Read>
auto read_chunks(const Session& session, std::string_view step, Make make, Read read) {
  constexpr size_t kChunksBetweenUpdates = 64;
  const std::vector<perfdata::Chunk>& chunks = session.recording().chunks();
  std::vector<decltype(make())> states(session.jobs());
  parallel_for(chunks.size(), session.jobs(), [&](size_t index, unsigned worker) {
    if (!states[worker]) states[worker] = make();
    read(*states[worker], chunks[index]);
    if (index % kChunksBetweenUpdates == 0) {
      session.diagnostics().progress(step, index, chunks.size());
    }
  });
  session.diagnostics().progress(step, 1, 1);
  std::erase(states, nullptr);
  return states;
}

// As read_chunks, with visit(state, sample) for each reported sample that the filter keeps.
template <class Make, class Visit>
auto visit_samples(const Session& session, std::string_view step, Make make, Visit visit) {
  using State = decltype(make());
  struct Worker {
    perfdata::SampleReader reader;
    State state;
  };
  const perfdata::Recording& recording = session.recording();
  const auto workers = read_chunks(
      session, step,
      [&] {
        return std::make_unique<Worker>(Worker{perfdata::SampleReader(recording), make()});
      },
      [&](Worker& worker, const perfdata::Chunk& chunk) {
        if (!session.filter().may_keep(chunk)) return;
        worker.reader.open(chunk);
        while (const perfdata::Sample* sample = worker.reader.next()) {
          if (is_reported(recording.events()[sample->event]) && session.filter().keeps(*sample)) {
            visit(*worker.state, *sample);
          }
        }
      });
  std::vector<State> states;
  for (const auto& worker : workers) states.push_back(std::move(worker->state));
  return states;
}

}  // namespace amdmem::analysis
