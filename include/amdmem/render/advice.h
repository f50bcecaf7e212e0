#pragma once

#include "amdmem/analysis/locality.h"
#include "amdmem/base/output.h"
#include "amdmem/render/pages.h"

namespace amdmem::render {

// A finding of any kind, in words, as every view of `advise` shows it. Nothing is printable yet,
// unknown strings are empty, and names in sentences are in `backquotes`.
struct AdviceCard {
  std::string kind;   // "sparse-struct"
  std::string title;  // "Sparse use of bodies (body)"
  std::string object, type;
  std::vector<std::string> fields, functions;
  std::string source;  // "sim.cpp:41"
  double cost_percent = 0;
  analysis::CostBasis cost_basis = analysis::CostBasis::kSamples;
  std::string summary, evidence, advice, cost;
  const analysis::Finding* sharing = nullptr;  // if it is contention

  [[nodiscard]] std::string code() const;  // "step, sim.cpp:41"
};

// Worst first.
std::vector<AdviceCard> advice_cards(const analysis::Advisory& advisory);
AdviceCard locality_card(const analysis::LocalityFinding& finding, uint32_t line_size);
// What the recording cannot show, as sentences.
std::vector<std::string> advice_notes(const analysis::Advisory& advisory);

void print_advice(const analysis::Advisory& advisory, const Style& style, Output& out);
void print_advice_json(const analysis::Advisory& advisory, Output& out);
// The arguments must outlast the browser.
Page advice_page(const Analyses& analyses, const analysis::Advisory& advisory);

}  // namespace amdmem::render
