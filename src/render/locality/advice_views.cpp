#include <cmath>
#include <nlohmann/json.hpp>

#include "amdmem/base/text.h"
#include "amdmem/render/advice.h"
#include "amdmem/render/json.h"
#include "amdmem/render/patch_text.h"
#include "render/tui/code_pages.h"
#include "render/wording/wording.h"

namespace amdmem::render {
namespace {

std::vector<std::pair<const char*, std::string>> labelled_parts(const AdviceCard& card) {
  return {{"Seen:", card.evidence},
          {"Code:", card.code()},
          {"Fix:", card.advice},
          {"Cost:", card.cost}};
}

std::string advice_heading(const analysis::Advisory& advisory, size_t count) {
  return fmt::format("{} in {} from the {} source", counted(count, "finding"),
                     counted(advisory.sharing.samples, "sample"), advisory.sharing.source);
}

Page card_page(const Analyses& analyses, const AdviceCard& card) {
  Page page{card.title};
  page.rows = {{.text = card.summary, .is_prose = true}, {}};
  for (const auto& [label, text] : labelled_parts(card))
    page.rows.push_back({.text = fmt::format("{} {}", label, text), .is_prose = true});
  if (card.sharing != nullptr) {
    for (const std::string& line : patch_lines(*card.sharing->advice)) page.rows.push_back({line});
  }
  page.rows.push_back({});
  page.first_choice = page.rows.size();
  for (const std::string& function : card.functions) {
    const Action annotate = open_annotation(analyses, function);
    page.rows.push_back({function, Tone::kPlain, {{kKeyEnter, annotate}, {'a', annotate}}});
  }
  page.help = {{"Enter a", "annotate the function"}};
  return page;
}

}  // namespace

void print_advice(const analysis::Advisory& advisory, const Style& style, Output& out) {
  constexpr size_t kTextIndent = 3, kLabelledIndent = 9;
  const std::vector<AdviceCard> cards = advice_cards(advisory);
  out.print("{}.\n", advice_heading(advisory, cards.size()));
  for (const std::string& note : advice_notes(advisory)) print_paragraph("", 0, note, style, out);
  if (cards.empty())
    out.print("\n{}\n", style.paint(Tone::kGreen, "Found nothing worth changing."));
  for (size_t index = 0; index < cards.size(); ++index) {
    const AdviceCard& card = cards[index];
    out.print("\n{}\n",
              style.paint(Tone::kRed, fmt::format("{}. {}", index + 1, printable(card.title))));
    print_paragraph("", kTextIndent, card.summary, style, out);
    for (const auto& [label, text] : labelled_parts(card))
      print_paragraph(fmt::format("   {}", label), kLabelledIndent, text, style, out);
    if (card.sharing == nullptr) continue;
    const std::vector<std::string> patch = patch_lines(*card.sharing->advice);
    if (!patch.empty()) out.write("\n");
    for (const std::string& line : patch) out.print("{:{}}{}\n", "", kTextIndent, line);
  }
}

void print_advice_json(const analysis::Advisory& advisory, Output& out) {
  const auto text_or_null = [](const std::string& text) {
    return text.empty() ? Json() : Json(text);
  };
  Json findings = Json::array();
  for (const AdviceCard& card : advice_cards(advisory)) {
    findings.push_back({{"kind", card.kind},
                        {"object", text_or_null(card.object)},
                        {"type", text_or_null(card.type)},
                        {"fields", card.fields},
                        {"functions", card.functions},
                        {"source", text_or_null(card.source)},
                        {"cost_percent", std::round(card.cost_percent * 1000) / 1000},
                        {"cost_basis", cost_basis_name(card.cost_basis)},
                        {"summary", card.summary},
                        {"evidence", card.evidence},
                        {"advice", card.advice}});
  }
  print_json({{"schema", 1},
              {"source", advisory.sharing.source},
              {"notes", advice_notes(advisory)},
              {"findings", std::move(findings)}},
             out);
}

Page advice_page(const Analyses& analyses, const analysis::Advisory& advisory) {
  const std::vector<AdviceCard> cards = advice_cards(advisory);
  Page page{advice_heading(advisory, cards.size())};
  for (const AdviceCard& card : cards) {
    const Action open = [&analyses, card](Browser& browser) {
      browser.open(card_page(analyses, card));
    };
    page.rows.push_back({fmt::format("{:>5.1f}%  {}", card.cost_percent, card.title),
                         tone_for_percent(card.cost_percent),
                         {{kKeyEnter, open}}});
    page.rows.push_back({"        " + card.summary, Tone::kPlain, {{kKeyEnter, open}}, true});
  }
  page.rows.push_back({});
  for (const std::string& note : advice_notes(advisory))
    page.rows.push_back({note, Tone::kDim, {}, true});
  page.help = {{"Enter", "show the finding's evidence, code and fix"}};
  return page;
}

}  // namespace amdmem::render
