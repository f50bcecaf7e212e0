#include "amdmem/pmu/event_syntax.h"

#include <fmt/format.h>

#include "amdmem/base/error.h"
#include "amdmem/base/text.h"

namespace amdmem::pmu {
namespace {

using Terms = std::vector<std::pair<std::string, std::string>>;

UsageError malformed(std::string_view text, std::string_view why) {
  return {fmt::format("cannot read the event '{}': {}", text, why),
          "write PMU/term=value,.../modifiers or NAME:modifiers, such as ibs_op/cnt_ctl=1/u"};
}

Terms parse_terms(std::string_view text) {
  Terms terms;
  for (const std::string_view term : split(text, ',')) {
    const size_t equals = term.find('=');
    terms.emplace_back(term.substr(0, equals),
                       equals == std::string_view::npos ? "1" : term.substr(equals + 1));
  }
  return terms;
}

EventSyntax parse_event(std::string_view text) {
  const size_t name_end = std::min(text.find_first_of("/:"), text.size());
  EventSyntax event{.text = std::string(text), .name = std::string(text.substr(0, name_end))};
  if (event.name.empty()) throw malformed(text, "it has no name");
  if (event.name.starts_with('{')) throw malformed(text, "groups are not supported");
  std::string_view modifiers = text.substr(name_end);
  event.names_pmu = modifiers.starts_with('/');
  if (event.names_pmu) {
    const size_t close = modifiers.find('/', 1);
    if (close == std::string_view::npos) throw malformed(text, "the closing / is missing");
    event.terms = parse_terms(modifiers.substr(1, close - 1));
    modifiers.remove_prefix(close + 1);
  }
  if (modifiers.starts_with(':')) modifiers.remove_prefix(1);
  for (const char modifier : modifiers) {
    event.user = event.user || modifier == 'u';
    event.kernel = event.kernel || modifier == 'k';
    // IBS is always as precise as p or P can ask.
    if (std::string_view("ukpP").find(modifier) == std::string_view::npos) {
      throw malformed(text, fmt::format("the modifier '{}' is not supported", modifier));
    }
  }
  return event;
}

void apply_term(const Pmu& pmu, const std::string& term, const std::string& text,
                perf_event_attr& attr) {
  const auto value = parse_unsigned(text);
  if (!value) {
    throw UsageError(fmt::format("the term {}={} needs a number", term, text),
                     "give it in decimal, or in hexadecimal after 0x");
  }
  if (term == "config") {
    attr.config = *value;
  } else if (term == "config1") {
    attr.config1 = *value;
  } else if (term == "config2") {
    attr.config2 = *value;
  } else {
    pmu.set(attr, term, *value);
  }
}

}  // namespace

std::vector<EventSyntax> parse_events(std::string_view text) {
  std::vector<EventSyntax> events;
  bool in_terms = false;
  size_t start = 0;
  for (size_t at = 0; at <= text.size(); ++at) {
    if (at == text.size() || (text[at] == ',' && !in_terms)) {
      events.push_back(parse_event(text.substr(start, at - start)));
      start = at + 1;
    } else if (text[at] == '/') {
      in_terms = !in_terms;
    }
  }
  return events;
}

void apply_terms(const Pmu& pmu, const Terms& terms, perf_event_attr& attr) {
  attr.type = pmu.type;
  for (const auto& term : terms) {
    const auto alias = pmu.events.find(term.first);
    const Terms meant = alias == pmu.events.end() ? Terms{term} : parse_terms(alias->second);
    for (const auto& [name, value] : meant) apply_term(pmu, name, value, attr);
  }
}

}  // namespace amdmem::pmu
