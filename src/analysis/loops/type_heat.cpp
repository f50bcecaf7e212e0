#include "amdmem/analysis/type_heat.h"

#include "amdmem/perfdata/access.h"
#include "analysis/account/data_names.h"

namespace amdmem::analysis {
namespace {

class HeatTally {
 public:
  explicit HeatTally(Session& session) : session_(session), namer_(session) {}

  void add(const perfdata::Sample& sample, const perfdata::Access& access, uint64_t latency) {
    if (access.flags == 0) return;
    const symbols::ImageId image = session_.spaces().image_of(sample.pid, sample.time);
    const symbols::Place code =
        session_.code_place(sample.cpumode(), image, sample.time, access.ip);
    for (const Enclosing& around : namer_.name(image, code, access.address, sample.time).structs) {
      const symbols::TypeLayout& layout = *around.layout;
      // Each unit has a copy of the type.
      TypeHeat& type = types[{layout.name, layout.size, layout.members.size()}];
      if (!type.layout)
        type = {around.layout, std::vector<TypeHeat::Member>(layout.members.size())};
      type.accesses += sample.ticks;
      const uint64_t end = around.offset + std::max<uint8_t>(access.width, 1);
      for (size_t index = 0; index < layout.members.size(); ++index) {
        const symbols::TypeLayout::Member& member = layout.members[index];
        if (member.offset >= end ||
            (member.size > 0 && member.offset + member.size <= around.offset))
          continue;
        AccessCounts& counts = type.members[index].counts;
        ((access.flags & perfdata::kAccessStore) != 0 ? counts.stores : counts.loads) +=
            sample.ticks;
        counts.latency += latency;
        counts.timed_loads += latency != 0;
        type.members[index].tids.insert(sample.tid);
      }
    }
  }

  std::map<std::tuple<std::string, uint64_t, size_t>, TypeHeat> types;

 private:
  Session& session_;
  DataNamer namer_;
};

}  // namespace

std::vector<TypeHeat> find_type_heat(Session& session, uint32_t line_size) {
  if (!session.has_memory_samples()) throw session.no_memory_samples();
  HeatTally tally(session);
  const std::vector<perfdata::Chunk>& chunks = session.recording().chunks();
  perfdata::SampleReader reader(session.recording());
  for (size_t index = 0; index < chunks.size(); ++index) {
    session.diagnostics().progress("Naming samples", index, chunks.size());
    reader.open(chunks[index]);
    while (const perfdata::Sample* sample = reader.next()) {
      const perfdata::Event& event = session.recording().events()[sample->event];
      if (event.is_log() || !session.filter().keeps(*sample)) continue;
      tally.add(*sample, own_access(event, *sample),
                sample->data_src.is_load() ? sample->weight : 0);
      for_each_neighbour(event, *sample,
                         [&](const perfdata::Access& near) { tally.add(*sample, near, 0); });
    }
  }
  session.diagnostics().progress("Naming samples", 1, 1);
  std::vector<TypeHeat> types;
  for (auto& entry : tally.types) {
    entry.second.better_order = find_better_order(entry.second, line_size);
    types.push_back(std::move(entry.second));
  }
  std::stable_sort(types.begin(), types.end(),
                   [](const TypeHeat& a, const TypeHeat& b) { return a.accesses > b.accesses; });
  return types;
}

}  // namespace amdmem::analysis
