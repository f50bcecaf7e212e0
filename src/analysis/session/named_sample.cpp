#include "amdmem/analysis/named_sample.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "amdmem/base/parallel.h"
#include "amdmem/base/text.h"
#include "amdmem/symbols/stack_walker.h"

namespace amdmem::analysis {

using symbols::Place;

struct NamedSample::Texts {
  std::vector<std::string> comms, paths;  // by id; empty until needed
  std::string unknown_comm, cgroup;
  absl::flat_hash_map<Place, std::vector<std::string>> inlined;
};

NamedSample::NamedSample(Session& session)
    : session_(session),
      events_(session.recording().events()),
      names_(session),
      texts_(std::make_unique<Texts>()) {
  texts_->comms.resize(session.spaces().comms().size());
  texts_->paths.resize(session.spaces().objects().size());
}

NamedSample::~NamedSample() = default;

void NamedSample::set(const perfdata::Sample& sample) {
  sample_ = &sample;
  image_ = session_.spaces().image_of(sample.pid, sample.time);
}

std::string_view NamedSample::comm() {
  const symbols::AddressSpaces& spaces = session_.spaces();
  const symbols::CommId comm = spaces.comm_of(sample_->tid, sample_->time);
  if (comm == symbols::kUnknownComm) {
    return texts_->unknown_comm = spaces.comm_name(comm, sample_->tid);
  }
  std::string& text = texts_->comms[comm];
  if (text.empty()) text = printable(spaces.comms()[comm]);
  return text;
}

std::string_view NamedSample::cgroup() {
  const std::string_view path = session_.spaces().cgroup_path(sample_->cgroup);
  return path.empty() ? path : texts_->cgroup = printable(path);
}

NamedAddress NamedSample::name(Place place) {
  NamedAddress named{names_.without_guesswork(place)};
  if (named.place.mapping == nullptr) return named;
  std::string& path = texts_->paths[place.mapping->object];
  if (path.empty()) {
    // perf knows a module's path only from its build id.
    const symbols::Object& object = session_.spaces().objects()[place.mapping->object];
    const bool by_name = object.kind == symbols::MappingKind::kModule && object.build_id.empty();
    path = printable(by_name ? object.name : object.path);
  }
  named.object = path;
  if (const auto symbol = names_.symbol_at(place)) {
    named.symbol = names_.printable_name(*symbol);
    named.symbol_offset = place.address - symbol->start;
  }
  return named;
}

NamedAddress NamedSample::at(uint64_t address) {
  return name(session_.spaces().data_place(image_, sample_->time, address));
}

void NamedSample::add_inlined(const NamedAddress& frame) {
  const auto [known, is_new] = texts_->inlined.try_emplace(frame.place);
  if (is_new) {
    const auto source_frames = session_.with_symbolizer(
        [&](symbols::Symbolizer& names) { return names.source_frames(frame.place); });
    for (const symbols::SourceFrame& source : source_frames) {
      if (source.inlined) known->second.push_back(printable(source.function));
    }
  }
  for (const std::string& function : known->second) {
    frames_.push_back({frame.place, function, frame.symbol_offset, frame.object, true});
  }
}

const std::vector<NamedAddress>& NamedSample::frames(bool with_inlined) {
  if (!walker_) {
    walker_ = std::make_unique<symbols::StackWalker>(session_.recording(), session_.spaces(),
                                                     session_.symbolizer().files());
  }
  frames_.clear();
  for (const Place place : walker_->frames(*sample_)) {
    const NamedAddress frame = name(place);
    if (with_inlined && !frame.symbol.empty()) add_inlined(frame);
    frames_.push_back(frame);
  }
  return frames_;
}

namespace {

struct StreamWorker {
  StreamWorker(Session& session, std::unique_ptr<SampleSink> its_sink)
      : reader(session.recording()), named(session), sink(std::move(its_sink)) {}

  void read(const Session& session, const perfdata::TimeSlice& slice) {
    const perfdata::Recording& recording = session.recording();
    times.clear();
    for (const uint32_t index : slice.chunks) {
      if (!session.filter().may_keep(recording.chunks()[index])) continue;
      reader.open(recording.chunks()[index], slice.first_time, slice.last_time);
      while (const perfdata::Sample* sample = reader.next()) {
        if (recording.events()[sample->event].is_log() || !session.filter().keeps(*sample)) {
          continue;
        }
        named.set(*sample);
        sink->add(named);
        times.emplace_back(sample->time, times.size());
      }
    }
    // A merge sort, because each CPU's samples come as a sorted run.
    std::stable_sort(times.begin(), times.end(),
                     [](const auto& a, const auto& b) { return a.first < b.first; });
    order.clear();
    for (const auto& [time, number] : times) order.push_back(number);
  }

  perfdata::SampleReader reader;
  NamedSample named;
  std::unique_ptr<SampleSink> sink;
  std::vector<std::pair<uint64_t, uint32_t>> times;
  std::vector<uint32_t> order;
};

}  // namespace

void stream_samples(Session& session, bool shows_progress,
                    const std::function<std::unique_ptr<SampleSink>()>& make_sink) {
  const std::vector<perfdata::TimeSlice> slices = session.recording().time_slices();
  std::vector<std::unique_ptr<StreamWorker>> workers(session.jobs());
  parallel_in_order(
      slices.size(), session.jobs(),
      [&](size_t index, unsigned worker) {
        if (!workers[worker])
          workers[worker] = std::make_unique<StreamWorker>(session, make_sink());
        workers[worker]->read(session, slices[index]);
      },
      [&](size_t index, unsigned worker) {
        workers[worker]->sink->deliver(workers[worker]->order);
        if (shows_progress) session.diagnostics().progress("Writing", index + 1, slices.size());
      });
}

}  // namespace amdmem::analysis
