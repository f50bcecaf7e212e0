#pragma once

#include "amdmem/analysis/session.h"
#include "amdmem/cli/command.h"

// The options of every command that reads a recording.
namespace amdmem::cli {

enum class Inputs { kOne, kSeveral };

Option input_option(Inputs inputs);     // -i
Option force_option();                  // -f
std::vector<Option> reading_options();  // -f, --jobs, -k, --kallsyms, --symfs, --buildid-dir
// -c, -d and -S are --comms, --dsos and --symbols, unless the command needs the letters.
std::vector<Option> filter_options(bool with_letters = true);
Option access_option();  // -t load,store

// `own`, then -i, the reading options and the filters.
std::vector<Option> with_input_options(std::vector<Option> own, Inputs inputs,
                                       bool filter_letters = true);

// From whichever of those options the command has.
analysis::SessionOptions session_options(const Arguments& arguments);

// Without -i, a pipe on standard input as in perf, else perf.data.
std::vector<std::string> input_paths(const Arguments& arguments);
// Refuses a second -i.
std::string input_path(const Arguments& arguments);

const analysis::Sessions& open_sessions(const Arguments& arguments, Console& console);
std::unique_ptr<analysis::Session> open_session(const std::string& path, const Arguments& arguments,
                                                Console& console);

}  // namespace amdmem::cli
