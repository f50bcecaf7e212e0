#include "web_report.h"

#include "amdmem/base/text.h"
#include "amdmem/render/web_page.h"
#include "output_file.h"

namespace amdmem::cli {
namespace {

analysis::Report overview(const analysis::Sessions& sessions) {
  analysis::ReportQuery query = analysis::default_query(sessions);
  query.sort = {"symbol", "dso", "op", "mem", "snoop"};
  query.call_graph.reset();
  return analysis::build_report(sessions, query);
}

}  // namespace

Option html_option() {
  return {"html", 0, "FILE", "write one self-contained web page instead of text",
          Completion::kFile};
}

void write_web_report(const std::string& path, const analysis::Sessions& sessions,
                      std::optional<analysis::SharingReport> sharing,
                      std::optional<analysis::Report> report, Console& console) {
  constexpr size_t kMaxHeatMaps = 4;
  render::WebPage page{.sharing = std::move(sharing),
                       .report = report ? std::move(*report) : overview(sessions)};
  std::vector<std::string> names;
  std::vector<analysis::Session*> with_memory;
  for (const auto& session : sessions) {
    names.emplace_back(base_name(session->recording().path()));
    for (analysis::Fact& fact : analysis::header_facts(session->recording())) {
      page.facts.push_back(std::move(fact));
    }
    if (!session->has_memory_samples()) continue;
    with_memory.push_back(session.get());
    if (page.heat_maps.size() < kMaxHeatMaps) page.heat_maps.push_back(build_heat_map(*session));
  }
  page.title = join_as_prose(names, 3);
  page.levels = analysis::latency_by_level(with_memory);
  if (!page.sharing && with_memory.size() == sessions.size()) {
    page.sharing = analysis::find_sharing(sessions, {.call_graphs = false, .matrices = true});
  }
  write_output_file(path, console, [&](Output& out) { render::write_web_page(page, out); });
  if (path != "-") console.diagnostics.note("wrote " + path);
}

}  // namespace amdmem::cli
