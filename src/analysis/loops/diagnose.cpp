#include "analysis/loops/diagnose.h"

#include "analysis/contention/judge/thresholds.h"
#include "analysis/contention/naming/labels.h"

namespace amdmem::analysis {
namespace {

using SiteGroup = std::vector<const HotSite*>;

Diagnosis start_diagnosis(const SiteGroup& group) {
  Diagnosis diagnosis{.sites = group, .object = group.front()->data.object};
  for (const HotSite* hot : group) {
    diagnosis.samples += hot->site->samples;
    diagnosis.latency += hot->site->all.latency;
  }
  return diagnosis;
}

void name_member(const DataName& data, Diagnosis& diagnosis) {
  if (data.structs.empty()) return;
  const Enclosing& inner = data.structs.back();
  diagnosis.type = inner.layout->name;
  if (const auto* member = member_at(*inner.layout, inner.offset))
    add_distinct(diagnosis.fields, member->name);
}

// That of the instruction which shows the most: they each walk all of it.
uint64_t span_of_group(const SiteGroup& group, const MemoryFacts& facts) {
  std::vector<uint64_t> sampled;
  uint64_t span = 0;
  for (const HotSite* hot : group) {
    std::vector<uint64_t> own;
    for (const AccessSite::Seen& seen : hot->site->seen) own.push_back(seen.address);
    if (own.size() < threshold::kLeastSiteSamples && hot->steps.is_scattered) {
      own.clear();  // they would repeat: a tick that falls within a trap has the trap's address
      for (const perfdata::Burst* burst : hot->site->bursts)
        own.insert(own.end(), burst->addresses.begin(), burst->addresses.end());
    }
    if (own.size() >= threshold::kLeastSiteSamples)
      span = std::max(span, span_of(std::move(own), facts.line_size));
  }
  return span;
}

// Hardware says whether loads miss. The timer can only tell that their data cannot fit.
bool misses_the_cache(const SiteGroup& group, uint64_t bytes_fetched, const MemoryFacts& facts) {
  uint64_t loads = 0, missing = 0;
  for (const HotSite* hot : group) {
    loads += hot->site->all.count;
    missing += hot->site->missing.count;
  }
  return bytes_fetched > facts.cache_bytes &&
         (!facts.sees_latency || double(missing) >= threshold::kMissShare * double(loads));
}

size_t places_within_period(const std::vector<AccessSite::Seen>& seen, uint64_t period) {
  std::set<uint64_t> places;
  for (const AccessSite::Seen& one : seen) places.insert(one.address % period);
  return places.size();
}

// Adds what else the loop, or a function that it calls, uses of the same memory. False if that is
// here and there, so that the loop may use all of it.
bool add_other_uses(const HotSite& lead, const std::vector<AccessSite>& all, UsedBytes& used) {
  const auto [lowest, highest] =
      std::minmax_element(lead.site->seen.begin(), lead.site->seen.end(),
                          [](const auto& a, const auto& b) { return a.address < b.address; });
  for (const AccessSite& site : all) {
    const bool in_loop =
        site.code.address >= lead.loop->start && site.code.address < lead.loop->end;
    if (site.image != lead.site->image || !(in_loop || lead.loop->has_calls)) continue;
    std::vector<AccessSite::Seen> inside;
    for (const AccessSite::Seen& seen : site.seen) {
      if (seen.address >= lowest->address && seen.address <= highest->address)
        inside.push_back(seen);
    }
    if (inside.size() * 2 < site.seen.size()) continue;
    if (&site != lead.site && places_within_period(inside, used.period()) >= threshold::kColumns)
      return false;
    for (const AccessSite::Seen& seen : inside)
      used.add(static_cast<int64_t>(seen.address - lead.address), std::max<uint8_t>(site.width, 1));
  }
  return true;
}

std::optional<Diagnosis> diagnose_walk(const SiteGroup& group, const std::vector<AccessSite>& all,
                                       const MemoryFacts& facts) {
  const HotSite& lead = *group.front();
  UsedBytes used(lead.stride(), lead.loop->siblings);
  if (lead.site->seen.empty() || !used.is_sparse(lead.address, facts.line_size))
    return std::nullopt;
  const uint64_t span = span_of_group(group, facts);
  Diagnosis diagnosis = start_diagnosis(group);
  const auto element =
      std::find_if(lead.data.structs.begin(), lead.data.structs.end(),
                   [&](const Enclosing& around) { return around.layout->size == used.period(); });
  const bool is_typed = element != lead.data.structs.end();

  if (places_within_period(lead.site->seen, used.period()) >= threshold::kColumns) {
    const bool is_blocked = std::any_of(group.begin(), group.end(),
                                        [](const HotSite* hot) { return hot->steps.is_blocked; });
    if (is_typed || is_blocked || used.period() < facts.line_size ||
        !misses_the_cache(group, span, facts))
      return std::nullopt;
    diagnosis.problem = Strided{used.period(), span};
    name_member(lead.data, diagnosis);
    return diagnosis;
  }

  if (!add_other_uses(lead, all, used) || !used.is_sparse(lead.address, facts.line_size))
    return std::nullopt;
  const uint64_t bytes = used.bytes().size(),
                 lines = used.lines_fetched(lead.address, facts.line_size);
  if (!misses_the_cache(group, span / used.period() * lines * facts.line_size / kStepsCounted,
                        facts))
    return std::nullopt;
  UsedBytes side_by_side(used.period(), {});
  side_by_side.add(0, bytes);
  diagnosis.problem =
      SparseStruct{used.period(),
                   bytes,
                   span,
                   lines,
                   side_by_side.lines_fetched(0, facts.line_size),
                   round_up(bytes * kStepsCounted, facts.line_size) / facts.line_size};
  if (!is_typed) return diagnosis;
  diagnosis.type = element->layout->name;
  for (const symbols::TypeLayout::Member& member : element->layout->members) {
    if (std::any_of(used.bytes().begin(), used.bytes().end(), [&](uint64_t byte) {
          return (element->offset + byte) % used.period() - member.offset < member.size;
        }))
      add_distinct(diagnosis.fields, member.name);
  }
  return diagnosis;
}

std::optional<Diagnosis> diagnose_chain(const SiteGroup& group, const MemoryFacts& facts) {
  // A list that lies in order is walked as fast as an array. Only a burst or a miss tells them
  // apart.
  const bool is_scattered = std::any_of(group.begin(), group.end(), [&](const HotSite* hot) {
    return hot->site->bursts.empty() ? facts.sees_latency : hot->steps.is_scattered;
  });
  const uint64_t span = span_of_group(group, facts);
  if (!is_scattered || !misses_the_cache(group, span, facts)) return std::nullopt;
  Diagnosis diagnosis = start_diagnosis(group);
  diagnosis.problem = PointerChasing{span};
  for (const HotSite* hot : group) name_member(hot->link, diagnosis);
  return diagnosis;
}

std::optional<Diagnosis> diagnose_split(const HotSite& hot, const MemoryFacts& facts) {
  const std::vector<AccessSite::Seen>& seen = hot.site->seen;
  const uint64_t straddling = std::count_if(seen.begin(), seen.end(), [&](const auto& one) {
    return one.address % facts.line_size + hot.width > facts.line_size;
  });
  const double least = hot.site->is_locked ? 0 : threshold::kStraddlingShare * double(seen.size());
  if (straddling == 0 || double(straddling) < least ||
      (hot.width > threshold::kWidestSplitAccess && !hot.site->is_locked))
    return std::nullopt;
  Diagnosis diagnosis = start_diagnosis({&hot});
  diagnosis.problem = SplitAccess{hot.width, hot.site->is_locked};
  diagnosis.samples = diagnosis.samples * straddling / seen.size();
  diagnosis.latency = diagnosis.latency * straddling / seen.size();
  name_member(hot.data, diagnosis);
  return diagnosis;
}

template <class Problem>
Diagnosis diagnose_loads(const HotSite& hot, const AccessSite::Loads& loads) {
  Diagnosis diagnosis{Problem{loads.count, hot.site->all.count}, {&hot}, hot.data.object};
  if (!hot.data.structs.empty()) diagnosis.type = hot.data.structs.front().layout->name;
  diagnosis.samples = loads.count;
  diagnosis.latency = loads.latency;
  return diagnosis;
}

}  // namespace

std::vector<Diagnosis> diagnose(const std::vector<HotSite>& hot, const std::vector<AccessSite>& all,
                                const MemoryFacts& facts) {
  std::vector<Diagnosis> found;
  // By image and loop; then by stride and object, or with stride 0 for a chain.
  std::map<std::tuple<symbols::ImageId, uint64_t, uint64_t, std::string>, SiteGroup> groups;
  for (const HotSite& one : hot) {
    if (auto split = diagnose_split(one, facts)) {
      found.push_back(std::move(*split));
    } else if (one.loop && one.loop->link) {
      groups[{one.site->image, one.loop->start, 0, ""}].push_back(&one);
    } else if (one.loop && one.stride() != 0) {
      groups[{one.site->image, one.loop->start, one.stride(), one.data.object}].push_back(&one);
    }
    if (one.site->remote.count > 0)
      found.push_back(diagnose_loads<RemoteMemory>(one, one.site->remote));
    if (one.site->walking.count > 0)
      found.push_back(diagnose_loads<PageWalks>(one, one.site->walking));
  }
  for (auto& [key, group] : groups) {
    std::stable_sort(group.begin(), group.end(), [](const HotSite* a, const HotSite* b) {
      return a->site->samples > b->site->samples;
    });
    auto diagnosis =
        std::get<2>(key) == 0 ? diagnose_chain(group, facts) : diagnose_walk(group, all, facts);
    if (diagnosis) found.push_back(std::move(*diagnosis));
  }
  return found;
}

}  // namespace amdmem::analysis
