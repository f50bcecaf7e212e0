#include "code_pages.h"

#include "amdmem/base/text.h"
#include "amdmem/render/annotation_text.h"
#include "amdmem/render/call_tree_text.h"

namespace amdmem::render {
namespace {

Page annotation_page(const analysis::Annotation& annotation, uint64_t ip) {
  // Several functions may have the name.
  const auto offset_in = [&](const analysis::AnnotatedFunction& function) {
    return ip - function.start;
  };
  const auto has_ip = [&](const analysis::AnnotatedFunction& function) {
    return offset_in(function) <=
           function.instructions.back().address - function.instructions.front().address;
  };
  const auto found = std::find_if(annotation.functions.begin(), annotation.functions.end(), has_ip);
  const analysis::AnnotatedFunction& function =
      found != annotation.functions.end() ? *found : annotation.functions.front();

  const std::vector<ListingLine> lines = listing(function, annotation.ticks);
  Page page{lines[0].text, lines[1].text};
  std::vector<uint64_t> samples;
  std::optional<size_t> row_of_ip;
  for (const ListingLine& line : std::span(lines).subspan(2)) {
    if (line.instruction != nullptr &&
        line.instruction->address - function.instructions.front().address == offset_in(function))
      row_of_ip = page.rows.size();
    page.rows.push_back({line.text, line.tone});
    samples.push_back(line.instruction != nullptr ? line.instruction->ticks : 0);
  }
  const size_t busiest = std::max_element(samples.begin(), samples.end()) - samples.begin();
  page.first_choice = row_of_ip.value_or(busiest);
  page.actions['H'] = [busiest](Browser& browser) {
    browser.select_next([&](size_t row) { return row == busiest; });
  };
  page.actions[kKeyTab] = [samples](Browser& browser) {
    browser.select_next([&](size_t row) { return samples[row] != 0; });
  };
  page.help = {{"H", "go to the busiest instruction"},
               {"Tab", "go to the next instruction with samples"}};
  return page;
}

}  // namespace

Action open_annotation(const Analyses& analyses, std::string symbol, uint64_t ip) {
  return [&analyses, symbol = std::move(symbol), ip](Browser& browser) {
    browser.open(annotation_page(analyses.annotate(symbol), ip));
  };
}

std::vector<PageRow> call_tree_rows(const Analyses& analyses, const analysis::CallTree& tree,
                                    uint64_t total) {
  std::vector<PageRow> rows;
  const std::string drawing = call_tree_text(tree, {.total = total, .indent = 4}, {});
  for (const std::string_view line : split(drawing, '\n')) {
    PageRow& row = rows.emplace_back(PageRow{std::string(line)});
    std::string_view name;
    for (const analysis::CallTree::Node& node : tree.nodes)
      if (node.name.size() > name.size() && line.ends_with(node.name)) name = node.name;
    if (!name.empty())
      row.actions['a'] = row.actions[kKeyEnter] = open_annotation(analyses, std::string(name));
  }
  return rows;
}

}  // namespace amdmem::render
