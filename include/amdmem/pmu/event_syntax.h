#pragma once

#include "amdmem/pmu/capabilities.h"

namespace amdmem::pmu {

// perf's "pmu/term=1,flag/u" or "name:u".
struct EventSyntax {
  std::string text;
  std::string name;  // of the PMU, if `names_pmu`; else of the event
  bool names_pmu = false;
  std::vector<std::pair<std::string, std::string>> terms;  // a bare term's value is "1"
  bool user = false, kernel = false;                       // the modifiers given
};

// A comma-separated list of events. Throws UsageError.
std::vector<EventSyntax> parse_events(std::string_view text);

// Sets the PMU's type and the config that the terms ask for: those in its format/, the names in
// its events/, and config, config1 and config2. Throws UsageError.
void apply_terms(const Pmu& pmu, const std::vector<std::pair<std::string, std::string>>& terms,
                 perf_event_attr& attr);

}  // namespace amdmem::pmu
