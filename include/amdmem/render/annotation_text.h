#pragma once

#include "amdmem/analysis/annotation.h"
#include "amdmem/base/output.h"
#include "amdmem/render/terminal.h"

namespace amdmem::render {

void print_annotation(const analysis::Annotation& annotation, Output& out, const Style& style);
void print_annotation_json(const analysis::Annotation& annotation, Output& out);

}  // namespace amdmem::render
