#include "analysis/report/report_inputs.h"

#include <algorithm>
#include <map>

#include "amdmem/base/text.h"

namespace amdmem::analysis {
namespace {

using perfdata::Event;

bool is_listed(const Event& event, ReportMode mode) {
  const bool is_dummy =
      event.attr.type == PERF_TYPE_SOFTWARE && event.attr.config == PERF_COUNT_SW_DUMMY;
  if (!is_reported(event) || (is_dummy && event.sample_count == 0)) return false;
  return mode != ReportMode::kBranch || event.has(PERF_SAMPLE_BRANCH_STACK);
}

template <class Test>
bool any_event(const Sessions& sessions, Test test) {
  return std::any_of(sessions.begin(), sessions.end(), [&](const auto& session) {
    const auto& events = session->recording().events();
    return std::any_of(events.begin(), events.end(), test);
  });
}

ReportMode natural_mode(const Sessions& sessions) {
  if (std::any_of(sessions.begin(), sessions.end(),
                  [](const auto& session) { return session->has_memory_samples(); })) {
    return ReportMode::kMemory;
  }
  const bool has_branches = any_event(sessions, [](const Event& event) {
    return event.has(PERF_SAMPLE_BRANCH_STACK) &&
           (event.attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) == 0;
  });
  return has_branches ? ReportMode::kBranch : ReportMode::kPlain;
}

std::string_view default_sort(ReportMode mode, bool merging) {
  if (mode == ReportMode::kPlain) return "comm,dso,symbol";
  if (mode == ReportMode::kBranch) {
    return "comm,dso_from,symbol_from,symbol_to,cycles,mispredict,speculation";
  }
  // perf's keys give nearly a row for each sample, so they would merge nothing.
  if (merging) return "mem,sym,dso,symbol_daddr,typeoff";
  return "local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked,local_ins_lat,"
         "local_p_stage_cyc";
}

}  // namespace

ReportQuery default_query(const Sessions& sessions, std::optional<ReportMode> mode) {
  ReportQuery query{.mode = mode ? *mode : natural_mode(sessions),
                    .fields = {"overhead", "sample"}};
  for (const std::string_view key : split(default_sort(query.mode, sessions.size() > 1), ',')) {
    query.sort.emplace_back(key);
  }
  const bool has_stacks = any_event(sessions, [](const Event& event) {
    return is_reported(event) && event.has(PERF_SAMPLE_CALLCHAIN);
  });
  if (has_stacks && query.mode != ReportMode::kBranch) query.call_graph.emplace();
  return query;
}

ReportInputs::ReportInputs(const Sessions& sessions, const ReportQuery& query) {
  std::map<std::string, std::string> name_of_build;
  // One recording may have several events of one name.
  std::map<std::pair<std::string, size_t>, uint32_t> event_index;
  for (const auto& session : sessions) {
    KeySource source{*session, query, sources.size(), sessions.size() > 1};
    for (const symbols::Object& object : session->spaces().objects()) {
      const std::string& name = query.full_paths ? object.path : object.name;
      const std::string build =
          object.build_id.substr(0, object.build_id.find_last_not_of('\0') + 1);
      source.object_names.push_back(source.merging && !build.empty()
                                        ? name_of_build.try_emplace(build, name).first->second
                                        : name);
    }
    sources.push_back(std::move(source));

    std::map<std::string, size_t> seen;
    std::vector<uint32_t>& places = report_events.emplace_back();
    for (const Event& event : session->recording().events()) {
      places.push_back(perfdata::kNone);
      if (!is_listed(event, query.mode)) continue;
      const auto [entry, is_new] =
          event_index.try_emplace({event.name, seen[event.name]++}, event_names.size());
      if (is_new) event_names.push_back(event.name);
      places.back() = entry->second;
    }
  }
}

}  // namespace amdmem::analysis
