#include "amdmem/analysis/type_names.h"
#include "amdmem/base/text.h"
#include "amdmem/render/advice.h"
#include "amdmem/render/sharing.h"

namespace amdmem::render {

AdviceCard advice_card(const analysis::FindingReport& report, const analysis::Finding& finding) {
  constexpr size_t kFunctionsListed = 4;
  AdviceCard card;
  if (const analysis::Contention* contention = finding.contention()) {
    card = {std::string(verdict_title(contention->verdict)) + " in " + place_text(report, finding),
            summary_text(*contention->advice), contention_evidence(*contention),
            advice_text(*contention->advice)};
  } else {
    card = locality_card(finding, report.line_size);
  }
  card.cost = cost_text(finding);
  std::vector<std::string> functions;
  for (const std::string& name : finding.code.functions)
    functions.push_back(analysis::short_name(name, finding.code.language));
  const std::string names = join_as_prose(functions, kFunctionsListed);
  const std::string source = finding.code.source.brief();
  card.code = names + (names.empty() || source.empty() ? "" : ", at ") + source;
  return card;
}

}  // namespace amdmem::render
