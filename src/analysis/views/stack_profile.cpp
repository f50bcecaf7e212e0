#include "amdmem/analysis/stack_profile.h"

#include <absl/container/flat_hash_map.h>

#include <map>
#include <tuple>

#include "amdmem/analysis/data_source_text.h"
#include "amdmem/analysis/name_cache.h"
#include "amdmem/analysis/passes.h"
#include "amdmem/base/text.h"
#include "amdmem/symbols/stack_walker.h"

namespace amdmem::analysis {
namespace {

using symbols::Place;

// A stack and its tags in one recording's own terms.
struct RawStack {
  uint32_t event = 0, comm = 0, unnamed_thread = 0;
  uint64_t data_source = 0;
  Place data;  // the start of the variable, or address 0 in the mapping
  std::vector<Place> frames;

  [[nodiscard]] auto fields() const {
    return std::tie(event, comm, unnamed_thread, data_source, data, frames);
  }
  bool operator==(const RawStack&) const = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const RawStack& stack) {
    return Hash::combine(std::move(hash), stack.fields());
  }
};

struct Sums {
  uint64_t samples = 0, weight = 0, ticks = 0;
};

struct Worker {
  explicit Worker(Session& its_session)
      : session(its_session),
        names(session),
        walker(session.recording(), session.spaces(), session.symbolizer().files()) {}

  void add(const perfdata::Sample& sample, bool weighs_latency) {
    const symbols::AddressSpaces& spaces = session.spaces();
    const symbols::ImageId image = spaces.image_of(sample.pid, sample.time);
    stack.event = sample.event;
    stack.comm = spaces.comm_of(sample.tid, sample.time);
    stack.unnamed_thread = stack.comm == symbols::kUnknownComm ? sample.tid : 0;
    stack.data_source = sample.data_src.word;
    const Place data = names.without_guesswork(spaces.data_place(image, sample.time, sample.addr));
    const auto variable = names.symbol_at(data);
    stack.data = {data.mapping, variable ? variable->start : 0};
    stack.frames = walker.frames(sample);
    if (stack.frames.empty()) stack.frames.push_back(session.code_place(sample, image));
    ++samples_of_image[image];
    Sums& sum = sums[stack];
    ++sum.samples;
    sum.weight += weighs_latency ? std::max<uint64_t>(sample.weight, sample.ticks) : sample.period;
    sum.ticks += sample.ticks;
  }

  Session& session;
  NameCache names;
  symbols::StackWalker walker;
  RawStack stack;
  absl::flat_hash_map<RawStack, Sums> sums;
  absl::flat_hash_map<symbols::ImageId, uint64_t> samples_of_image;
};

// By image. An exec maps the program before any other file, and a forked child keeps its parent's.
std::vector<const symbols::Mapping*> programs_of(const Session& session) {
  const symbols::AddressSpaces& spaces = session.spaces();
  std::vector<const symbols::Mapping*> programs(spaces.images().size());
  for (const perfdata::SideBand& entry : session.recording().side_band()) {
    const auto* map = std::get_if<perfdata::MmapRecord>(&entry.record);
    if (map == nullptr) continue;
    const symbols::ImageId image = spaces.image_of(map->pid, entry.time);
    const symbols::Mapping* mapping = spaces.find(image, entry.time, map->start, false);
    if (programs[image] == nullptr && mapping != nullptr &&
        mapping->kind == symbols::MappingKind::kFile && spaces.objects()[mapping->object].has_code)
      programs[image] = mapping;
  }
  for (size_t image = 0; image < programs.size(); ++image) {
    const symbols::ImageId parent = spaces.images()[image].parent;
    if (parent != symbols::kUnknownImage) programs[image] = programs[parent];
  }
  return programs;
}

// Everything is kept in ordered maps and numbered at the end, so that no order of arrival shows.
class ProfileMerger {
 public:
  explicit ProfileMerger(bool with_source_lines) : with_source_lines_(with_source_lines) {}

  void add(Worker& worker) {
    for (const auto& [image, samples] : worker.samples_of_image) {
      if (programs_[image] != nullptr)
        samples_of_program_[object_ids_[programs_[image]->object]] += samples;
    }
    absl::flat_hash_map<Place, const FrameEntry*> known;
    for (const auto& [raw, sums] : worker.sums) {
      std::vector<const FrameEntry*> frames;
      for (const Place place : raw.frames) {
        const FrameEntry*& frame = known[place];
        if (frame == nullptr) frame = frame_at(place, worker);
        frames.push_back(frame);
      }
      Sums& total = stacks_[{&*tags_.try_emplace(tags_of(raw, worker)).first, std::move(frames)}];
      total.samples += sums.samples;
      total.weight += sums.weight;
      total.ticks += sums.ticks;
    }
  }

  // Call for each recording in order, before its stacks: the first path of a build names it.
  void add_objects(const Session& session) {
    object_ids_.clear();
    programs_ = programs_of(session);
    for (const symbols::Object& object : session.spaces().objects()) {
      const std::string build = to_hex(object.build_id);
      const auto [entry, is_new] =
          object_of_build_.try_emplace(build.empty() ? object.path : build, objects_.size());
      if (is_new) objects_.push_back({printable(object.name), printable(object.path), build});
      object_ids_.push_back(entry->second);
    }
  }

  void finish(StackProfile& profile) && {
    profile.objects = std::move(objects_);
    const auto busiest =
        std::max_element(samples_of_program_.begin(), samples_of_program_.end(),
                         [](const auto& a, const auto& b) { return a.second < b.second; });
    if (busiest != samples_of_program_.end()) profile.program = busiest->first;
    for (auto& [frame, number] : frames_) {
      number = profile.frames.size();
      const auto& [object, offset, function, file, line] = frame;
      profile.frames.push_back({object, offset, function, file, line});
    }
    for (auto& [tags, number] : tags_) {
      number = profile.tags.size();
      profile.tags.push_back(tags);
    }
    for (const auto& [key, sums] : stacks_) {
      profile.stacks.push_back({key.first->second, {}, sums.samples, sums.weight, sums.ticks});
      for (const FrameEntry* frame : key.second)
        profile.stacks.back().frames.push_back(frame->second);
    }
    std::sort(profile.stacks.begin(), profile.stacks.end(), [](const auto& a, const auto& b) {
      return std::tie(a.frames, a.tags) < std::tie(b.frames, b.tags);
    });
  }

 private:
  using FrameKey = std::tuple<uint32_t, uint64_t, std::string, std::string, uint32_t>;
  using FrameEntry = std::pair<const FrameKey, uint32_t>;
  using TagsEntry = std::pair<const StackProfile::Tags, uint32_t>;

  const FrameEntry* frame_at(Place place, Worker& worker) {
    place = worker.names.without_guesswork(place);
    const auto symbol = worker.names.symbol_at(place);
    const symbols::SourceLine source =
        with_source_lines_ ? worker.names.source(place) : symbols::SourceLine{};
    const uint32_t object = place.mapping == nullptr ? 0 : object_ids_[place.mapping->object];
    return &*frames_
                 .try_emplace({object, object_address(place),
                               symbol ? worker.names.printable_name(*symbol) : "",
                               printable(source.file), source.line})
                 .first;
  }

  static StackProfile::Tags tags_of(const RawStack& raw, Worker& worker) {
    const symbols::AddressSpaces& spaces = worker.session.spaces();
    const perfdata::Event& event = worker.session.recording().events()[raw.event];
    StackProfile::Tags tags{printable(event.name),
                            printable(spaces.comm_name(raw.comm, raw.unnamed_thread))};
    if (!event.has(PERF_SAMPLE_DATA_SRC)) return tags;
    tags.op = op_text({raw.data_source});
    tags.level = level_text({raw.data_source});
    tags.snoop = snoop_text({raw.data_source});
    const auto variable = raw.data.address == 0 ? std::nullopt : worker.names.symbol_at(raw.data);
    tags.data = variable ? worker.names.printable_name(*variable)
                         : printable(spaces.object_name(raw.data.mapping));
    return tags;
  }

  bool with_source_lines_;
  std::vector<StackProfile::Object> objects_{{"[unknown]", "[unknown]"}};
  std::map<std::string, uint32_t> object_of_build_;
  std::vector<uint32_t> object_ids_;               // by the current recording's id
  std::vector<const symbols::Mapping*> programs_;  // by its image
  std::map<uint32_t, uint64_t> samples_of_program_;
  std::map<FrameKey, uint32_t> frames_;
  std::map<StackProfile::Tags, uint32_t> tags_;
  absl::flat_hash_map<std::pair<const TagsEntry*, std::vector<const FrameEntry*>>, Sums> stacks_;
};

}  // namespace

StackProfile build_stack_profile(const Sessions& sessions, bool with_source_lines) {
  StackProfile profile;
  profile.weighs_latency = std::any_of(sessions.begin(), sessions.end(), [](const auto& session) {
    return session->has_memory_samples();
  });
  ProfileMerger merger(with_source_lines);
  for (const auto& session : sessions) {
    const auto workers = visit_samples(
        *session, "Reading call stacks", [&] { return std::make_unique<Worker>(*session); },
        [&](Worker& worker, const perfdata::Sample& sample) {
          worker.add(sample, profile.weighs_latency);
        });
    merger.add_objects(*session);
    for (const auto& worker : workers) merger.add(*worker);
    const perfdata::RecordTotals& totals = session->recording().totals();
    profile.duration += totals.last_time - totals.first_time;
  }
  std::move(merger).finish(profile);
  return profile;
}

}  // namespace amdmem::analysis
