#pragma once

#include "amdmem/base/output.h"
#include "amdmem/record/counting.h"
#include "amdmem/record/diagnosis.h"

namespace amdmem::render {

void print_dry_run(const record::DryRun& run, Output& out);
// "ibs", "software" or "none".
std::string source_name(std::optional<record::SourceKind> source);

// In perf stat's layouts.
void print_counts(const record::CountResult& result, Output& out);
void print_counts_separated(const record::CountResult& result, std::string_view separator,
                            Output& out);
void print_counts_json(const record::CountResult& result, Output& out);

void print_diagnosis(const record::Diagnosis& diagnosis, size_t width, Output& out);
// `test` may be null.
void print_diagnosis_json(const record::Diagnosis& diagnosis, const record::SelfTest* test,
                          Output& out);
// With the machine's description, to be pasted into a bug report.
void print_self_test(const record::Diagnosis& diagnosis, const record::SelfTest& test, Output& out);

}  // namespace amdmem::render
