#pragma once

#include "amdmem/analysis/session.h"
#include "amdmem/cli/command.h"

// The options of every command that reads a recording.
namespace amdmem::cli {

enum class Inputs { kOne, kSeveral };

Option input_option(Inputs inputs);  // -i
Option force_option();               // -f
Option access_option();              // -t load,store

struct ReadingOptions {
  static constexpr unsigned kMaxJobs = 1024;

  Arguments* owner;

  Flag force{owner, force_option()};
  Integer jobs{
      owner,
      {"jobs", 0, "N", "threads to use (default: one per CPU); the output is the same for any"},
      1,
      kMaxJobs};
  Text vmlinux{owner,
               {"vmlinux", 'k', "FILE", "take kernel symbols from this image", Completion::kFile}};
  Text kallsyms{owner,
                {"kallsyms", 0, "FILE", "take kernel symbols from this copy of /proc/kallsyms",
                 Completion::kFile}};
  Text symfs{owner,
             {"symfs", 0, "DIR", "look for binaries under this directory", Completion::kDirectory}};
  Text buildid_dir{
      owner,
      {"buildid-dir", 0, "DIR", "the build-id cache (default: ~/.debug)", Completion::kDirectory}};
};

struct FilterOptions {
  Arguments* owner;
  // -c, -d and -S are --comms, --dsos and --symbols, unless the command needs the letters.
  bool with_letters = true;

  [[nodiscard]] char letter(char wanted) const { return with_letters ? wanted : '\0'; }
  [[nodiscard]] std::vector<const Field*> all() const {
    return {&time, &cpu, &pid, &tid, &comms, &cgroup, &dsos, &symbols};
  }

  Text time{owner,
            {"time", 0, "RANGE", "only samples in START,STOP (seconds), or a part such as 10%/2"}};
  Text cpu{owner, {"cpu", 'C', "LIST", "only samples from these CPUs, such as 0-3,8"}};
  Text pid{owner, {"pid", 0, "LIST", "only samples from these processes", Completion::kPid}};
  Text tid{owner, {"tid", 0, "LIST", "only samples from these threads", Completion::kPid}};
  Text comms{owner,
             {.name = "comms",
              .letter = letter('c'),
              .value = "LIST",
              .help = "only samples from threads with these names",
              .aliases = {"comm"}}};
  Text cgroup{owner,
              {.name = "cgroup",
               .value = "LIST",
               .help = "only samples from these cgroups and those below them",
               .aliases = {"cgroups"}}};
  Text dsos{owner,
            {.name = "dsos",
             .letter = letter('d'),
             .value = "LIST",
             .help = "only samples in the code of these objects",
             .aliases = {"dso"}}};
  Text symbols{owner,
               {.name = "symbols",
                .letter = letter('S'),
                .value = "LIST",
                .help = "only samples in these functions",
                .aliases = {"symbol"}}};
};

// Declare this last. The command declares -i and -t itself, where its --help should list them.
struct InputOptions {
  Arguments* owner;
  const Text& paths;
  const Text& access;
  bool filter_letters = true;

  FilterOptions filters{owner, filter_letters};
  ReadingOptions reading{owner};
};

analysis::SessionOptions session_options(const ReadingOptions& reading);
analysis::SessionOptions session_options(const InputOptions& inputs);

// Without -i, a pipe on standard input as in perf, else perf.data. Refuses a second -i.
std::string input_path(const Text& input);

const analysis::Sessions& open_sessions(const InputOptions& inputs, Console& console);
std::unique_ptr<analysis::Session> open_session(const InputOptions& inputs, Console& console);
std::unique_ptr<analysis::Session> open_session(const std::string& path,
                                                analysis::SessionOptions options, Console& console);

}  // namespace amdmem::cli
