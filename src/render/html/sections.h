#pragma once

#include "amdmem/render/web_page.h"
#include "data_table.h"

// The parts of the page, as markup. Each is empty if there is nothing to show.
namespace amdmem::render::html {

struct FindingCards {
  std::string markup;
  size_t count = 0;  // the first so many have a card, with the id "finding-N"
};
FindingCards finding_cards(const WebPage& page);

// The result in a sentence, all that qualifies it, and the findings in rank.
std::string overview_section(const WebPage& page, size_t cards);
// For the top of each other section, since a link may lead straight there.
std::string filter_reminder(const WebPage& page);

std::string types_section(const std::vector<LayoutTable>& types);
std::string matrix_section(const analysis::FindingReport& sharing);
std::string levels_section(const std::vector<analysis::LevelLatency>& levels);
std::string heat_section(const std::vector<analysis::HeatMap>& maps);
std::string lines_section(const analysis::FindingReport& sharing, size_t cards);
std::string rows_section(const WebPage& page);
std::string facts_section(const std::vector<analysis::Fact>& facts);

// `cards` is how many findings have one to link to.
std::string account_picture(const analysis::FindingReport& report, size_t cards);
// The bytes that a loop uses, within those that it fetches; empty if they are unknown.
std::string loop_picture(const analysis::FindingReport& report, const analysis::Finding& finding);
std::string line_picture(const analysis::CacheLine& line, uint32_t line_size);
// Who uses which field, from where.
std::string code_table(const analysis::CacheLine& line, const analysis::FindingReport& sharing);
std::string function_of(const analysis::NamedInstruction& code);

}  // namespace amdmem::render::html
