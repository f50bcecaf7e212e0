#pragma once

#include "amdmem/cli/command.h"
#include "amdmem/record/target.h"

// What record and stat have in common.
namespace amdmem::cli {

// -p, --tid, -a, -C and -G. `tid_letter` may be 0.
std::vector<Option> target_options(char tid_letter);
record::Target target_from(const Arguments& arguments);

// 0 if the option was not given. `unit` is in nanoseconds.
uint64_t nanoseconds_from(const Arguments& arguments, std::string_view name, double unit);

// Ends as the workload ended: returns its status, or dies of its signal.
int pass_on(const record::Ending& ending);

}  // namespace amdmem::cli
