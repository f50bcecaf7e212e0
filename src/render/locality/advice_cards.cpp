#include <algorithm>

#include "amdmem/base/text.h"
#include "amdmem/render/advice.h"
#include "amdmem/render/sharing.h"

namespace amdmem::render {
namespace {

AdviceCard sharing_card(const analysis::SharingReport& report, const analysis::Finding& finding) {
  AdviceCard card{
      .kind = std::string(analysis::verdict_name(finding.verdict)),
      .title = std::string(verdict_title(finding.verdict)) + " in " + place_text(report, finding),
      .object = finding.object,
      .type = finding.type,
      .functions = finding.functions,
      .cost_percent = finding.cost_percent,
      .cost_basis = finding.cost_basis,
      .summary = summary_text(*finding.advice),
      .evidence = std::string(confidence_text(finding.confidence)),
      .advice = advice_text(*finding.advice),
      .cost = cost_text(finding),
      .sharing = &finding};
  uint64_t busiest = 0;
  for (const analysis::LineOffset& offset : report.lines[finding.lines.front()].offsets) {
    if (!offset.contended) continue;
    for (const symbols::Field& field : offset.fields) {
      const std::string name = field.name.substr(0, field.name.find('['));
      if (!name.empty() && std::count(card.fields.begin(), card.fields.end(), name) == 0)
        card.fields.push_back(name);
    }
    for (const analysis::CodeSite& site : offset.code) {
      if (site.instruction->source.line == 0 || site.counts.accesses() < busiest) continue;
      busiest = site.counts.accesses() + 1;
      card.source = site.instruction->source.brief();
    }
  }
  return card;
}

}  // namespace

std::string AdviceCard::code() const {
  constexpr size_t kFunctionsListed = 4;
  const std::string names = join_as_prose(functions, kFunctionsListed);
  return names + (names.empty() || source.empty() ? "" : ", at ") + source;
}

std::vector<AdviceCard> advice_cards(const analysis::Advisory& advisory) {
  std::vector<AdviceCard> cards;
  for (const analysis::Finding& finding : advisory.sharing.findings)
    cards.push_back(sharing_card(advisory.sharing, finding));
  for (const analysis::LocalityFinding& finding : advisory.locality)
    cards.push_back(locality_card(finding, advisory.sharing.line_size));
  std::stable_sort(cards.begin(), cards.end(), [](const AdviceCard& a, const AdviceCard& b) {
    return a.cost_percent > b.cost_percent;
  });
  return cards;
}

std::vector<std::string> advice_notes(const analysis::Advisory& advisory) {
  using Kind = analysis::Note::Kind;
  std::vector<std::string> notes;
  for (const analysis::Note& note : advisory.sharing.notes) {
    if (note.kind == Kind::kSoftwareSource) {
      notes.emplace_back(
          "The software source sees addresses and times, but not cache misses, remote memory or "
          "page walks.");
    } else if (note.kind != Kind::kHiddenTicks || !advisory.followed_loads) {
      notes.push_back(note_text(note));
    }
  }
  if (!advisory.followed_loads) {
    notes.emplace_back(
        "No load was followed with breakpoints, so pointer chasing, and strides that the code does "
        "not show, are missed.");
  }
  return notes;
}

}  // namespace amdmem::render
