#include "web_report.h"

#include "amdmem/base/text.h"

#include "output_file.h"

namespace amdmem::cli {
namespace {

analysis::Report overview(const analysis::Sessions& sessions) {
  analysis::ReportQuery query = analysis::default_query(sessions);
  query.sort = {"symbol", "dso", "op", "mem", "snoop"};
  return analysis::build_report(sessions, query);
}

}  // namespace

Option html_option() {
  return {"html", 0, "FILE", "write one self-contained web page instead of text",
          Completion::kFile};
}

std::vector<std::string> as_typed(const std::vector<const Field*>& fields) {
  std::vector<std::string> typed;
  for (const Field* field : fields) {
    for (const std::string& value : field->all())
      typed.push_back("--" + field->option.name + (field->option.value.empty() ? "" : " " + value));
  }
  return typed;
}

void write_web_report(const std::string& path, const InputOptions& inputs,
                      const analysis::Sessions& sessions, render::WebPage page, Console& console) {
  constexpr size_t kMaxHeatMaps = 4;
  std::vector<const Field*> filters = inputs.filters.all();
  filters.push_back(&inputs.access);
  page.filters = as_typed(filters);
  if (!page.report.rows) page.report = overview(sessions);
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
  if (page.subject == render::WebPage::Subject::kSamples && with_memory.size() == sessions.size()) {
    page.findings = analysis::find_problems(sessions, {.matrices = true});
  }
  if (page.findings) page.excerpts = analysis::excerpts_of(*page.findings);
  page.warnings = console.diagnostics.warnings();
  write_output_file(path, console, [&](Output& out) { render::write_web_page(page, out); });
  if (path != "-") console.diagnostics.note("wrote " + path);
}

}  // namespace amdmem::cli
