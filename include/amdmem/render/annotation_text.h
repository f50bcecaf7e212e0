#pragma once

#include "amdmem/analysis/annotation.h"
#include "amdmem/base/output.h"
#include "amdmem/render/terminal.h"

namespace amdmem::render {

struct ListingLine {
  std::string text;  // not yet printable
  Tone tone = Tone::kPlain;
  const analysis::AnnotatedInstruction* instruction = nullptr;
};

// A title, the column headings, and then source and instructions. `total` is all samples.
std::vector<ListingLine> listing(const analysis::AnnotatedFunction& function, uint64_t total);

void print_annotation(const analysis::Annotation& annotation, Output& out, const Style& style);
void print_annotation_json(const analysis::Annotation& annotation, Output& out);

}  // namespace amdmem::render
