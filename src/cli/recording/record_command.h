#pragma once

#include "amdmem/cli/command.h"
#include "recording/record_arguments.h"

namespace amdmem::cli {

// Returns the workload's status as a shell would give it.
int run_record(const RecordArguments& arguments, Console& console);

Command record_command();
// As run_record, but if a signal killed the workload, amdmem dies of it too.
int run_record_as_workload(const RecordArguments& arguments, Console& console);

}  // namespace amdmem::cli
