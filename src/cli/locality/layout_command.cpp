#include "amdmem/analysis/line_size.h"
#include "amdmem/base/text.h"
#include "amdmem/render/type_layout.h"
#include "locality/locality_commands.h"
#include "reports/input_options.h"
#include "reports/pager.h"
#include "reports/web_report.h"

namespace amdmem::cli {
namespace {

constexpr size_t kTypesShown = 10;

struct LayoutArguments : Arguments {
  Text input{this, input_option(Inputs::kOne)};
  Flag stdio{this, {"stdio", 0, "", "print text, even on a terminal"}};
  Flag json{this, {"json", 0, "", "print JSON"}};
  Text html{this, html_option()};
  Flag show_all{this, {"show-all", 0, "", "print every type, and not only the ten hottest"}};
  Text type{this, access_option()};
  InputOptions inputs{this, input, type};
};

// With or without its scope and template arguments.
bool is_called(const std::string& name, const std::string& wanted) {
  const std::string plain = "::" + name.substr(0, name.find('<'));
  return name == wanted || plain.ends_with("::" + wanted);
}

void keep_type(const std::string& wanted, std::vector<analysis::TypeHeat>& types) {
  std::vector<std::string> names;
  for (const analysis::TypeHeat& type : types) names.push_back(type.layout->name);
  std::erase_if(
      types, [&](const analysis::TypeHeat& type) { return !is_called(type.layout->name, wanted); });
  if (!types.empty()) return;
  throw Error(fmt::format("no sample touched a type called {}", wanted),
              names.empty() ? "build with -g, and record with --heap"
                            : "name one that was touched: " + join_as_prose(names, kTypesShown));
}

int run_layout(const LayoutArguments& arguments, Console& console) {
  refuse_together(arguments.html, arguments.json);
  analysis::Sessions sessions;
  const auto& session = sessions.emplace_back(open_session(arguments.inputs, console));
  const uint32_t line_size = analysis::recorded_line_size(session->recording().features());
  std::vector<analysis::TypeHeat> types = analysis::find_type_heat(*session, line_size);
  if (!arguments.operands.empty()) keep_type(arguments.operands[0], types);
  if (types.empty()) {
    console.diagnostics.note(
        "no sample touched a struct of the program's own; build with -g, and record with --heap");
  }
  if (arguments.json) {
    render::print_layouts_json(types, console.out);
  } else if (arguments.html) {
    render::WebPage page{render::WebPage::Subject::kLayout};
    for (const analysis::TypeHeat& type : types)
      page.types.push_back(render::layout_table(type, line_size));
    write_web_report(*arguments.html, arguments.inputs, sessions, std::move(page), console);
  } else if (!arguments.stdio && types.size() > 1 && render::can_browse()) {
    render::browse(render::layouts_page(types, line_size));
  } else {
    const size_t shown = arguments.show_all ? types.size() : std::min(types.size(), kTypesShown);
    const Pager pager(console);
    render::print_layouts(std::span(types).first(shown), line_size, pager.style(), console.out);
    if (shown < types.size())
      console.out.print("\nAnd {} (--show-all).\n", counted(types.size() - shown, "more type"));
  }
  return kSuccess;
}

}  // namespace

Command layout_command() {
  return {.name = "layout",
          .summary = "show the hottest types' members, with the loads and stores of each",
          .operands = "[TYPE]",
          .description =
              "Shows each sampled struct as pahole does, with its members, holes and line "
              "boundaries, and beside each member its loads, stores, mean latency and number of "
              "threads. Where another order would make the type smaller, or bring its used "
              "members into fewer lines, it gives that order.\n\n"
              "Line boundaries are those of an object that starts a line.",
          .examples = {{"Show the hottest types of the last recording", "amdmem layout"},
                       {"Show one type", "amdmem layout Particle -i sim.data"}},
          .max_operands = 1,
          .action = action<run_layout>()};
}

}  // namespace amdmem::cli
