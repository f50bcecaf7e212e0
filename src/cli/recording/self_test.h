#pragma once

#include <optional>
#include <string>

#include "amdmem/record/diagnosis.h"

namespace amdmem::cli {

// Records the known workloads with each source that opens, and compares the reports with their
// answers. The recordings go in `keep_in`, if it is given. Throws Error.
record::SelfTest run_self_test(const record::Diagnosis& diagnosis,
                               std::optional<record::SourceKind> only,
                               const std::optional<std::string>& keep_in, Diagnostics& diagnostics);

}  // namespace amdmem::cli
