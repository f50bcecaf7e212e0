#include "input_options.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "amdmem/base/parallel.h"
#include "amdmem/base/text.h"
#include "amdmem/symbols/archive.h"
#include "keep_until_exit.h"

namespace amdmem::cli {
namespace {

constexpr unsigned kMaxJobs = 1024;
constexpr const char* kDefaultInput = "perf.data";

// Scripts and CI runners often leave an idle or closed pipe on standard input. So where there is
// a perf.data, a pipe wins only if it soon has something to read.
bool recording_is_piped() {
  constexpr int kPatienceMs = 2000;
  struct stat input {};
  if (fstat(STDIN_FILENO, &input) != 0 || !S_ISFIFO(input.st_mode)) return false;
  pollfd pipe{.fd = STDIN_FILENO, .events = POLLIN};
  poll(&pipe, 1, access(kDefaultInput, F_OK) == 0 ? kPatienceMs : -1);
  return (pipe.revents & POLLIN) != 0;
}

std::vector<uint32_t> task_ids(const Arguments& arguments, std::string_view option) {
  std::vector<uint32_t> ids;
  for (const std::string& item : arguments.list(option)) {
    const auto id = parse_unsigned(item);
    if (!id || *id > UINT32_MAX) {
      throw UsageError(fmt::format("--{} cannot be '{}'", option, item),
                       "give numbers, such as 1200,1201");
    }
    ids.push_back(*id);
  }
  return ids;
}

std::vector<uint32_t> cpu_list(const Arguments& arguments) {
  const std::string text = join(arguments.all("cpu"), ",");
  auto cpus = parse_cpu_list(text);
  if (!cpus) throw UsageError(fmt::format("--cpu cannot be '{}'", text), "give CPUs such as 0-3,8");
  return std::move(*cpus);
}

uint8_t access_flags(const Arguments& arguments) {
  constexpr uint8_t kBoth = perfdata::kAccessLoad | perfdata::kAccessStore;
  uint8_t flags = 0;
  for (const std::string& type : arguments.list("type")) {
    if (type != "load" && type != "store" && type != "ldst") {
      throw UsageError(fmt::format("--type cannot be '{}'", type), "give load, store or both");
    }
    if (type != "store") flags |= perfdata::kAccessLoad;
    if (type != "load") flags |= perfdata::kAccessStore;
  }
  // Both is perf's default, which also lists ops that are neither.
  return flags == kBoth ? 0 : flags;
}

// Commas part the names, except inside a C++ name's brackets.
std::vector<std::string> symbol_names(const Arguments& arguments) {
  std::vector<std::string> names;
  for (const std::string& value : arguments.all("symbols")) {
    names.emplace_back();
    int depth = 0;
    for (const char letter : value) {
      depth += (letter == '(' || letter == '<') - (letter == ')' || letter == '>');
      letter == ',' && depth <= 0 ? void(names.emplace_back()) : names.back().push_back(letter);
    }
  }
  return names;
}

}  // namespace

Option input_option(Inputs inputs) {
  return {"input", 'i', "FILE",
          fmt::format("read this recording, or - for standard input (default: perf.data){}",
                      inputs == Inputs::kSeveral ? "; repeat to merge several" : ""),
          Completion::kRecording};
}

Option force_option() {
  return {"force", 'f', "", "read what is left of a file that has been cut short"};
}

std::vector<Option> reading_options() {
  return {
      force_option(),
      {"jobs", 0, "N", "threads to use (default: one per CPU); the output is the same for any"},
      {"vmlinux", 'k', "FILE", "take kernel symbols from this image", Completion::kFile},
      {"kallsyms", 0, "FILE", "take kernel symbols from this copy of /proc/kallsyms",
       Completion::kFile},
      {"symfs", 0, "DIR", "look for binaries under this directory", Completion::kDirectory},
      {"buildid-dir", 0, "DIR", "the build-id cache (default: ~/.debug)", Completion::kDirectory},
  };
}

std::vector<Option> filter_options(bool with_letters) {
  const auto letter = [&](char wanted) { return with_letters ? wanted : '\0'; };
  return {
      {"time", 0, "RANGE", "only samples in START,STOP (seconds), or a part such as 10%/2"},
      {"cpu", 'C', "LIST", "only samples from these CPUs, such as 0-3,8"},
      {"pid", 0, "LIST", "only samples from these processes", Completion::kPid},
      {"tid", 0, "LIST", "only samples from these threads", Completion::kPid},
      {"comms",
       letter('c'),
       "LIST",
       "only samples from threads with these names",
       {},
       {},
       false,
       {"comm"}},
      {"cgroup",
       0,
       "LIST",
       "only samples from these cgroups and those below them",
       {},
       {},
       false,
       {"cgroups"}},
      {"dsos",
       letter('d'),
       "LIST",
       "only samples in the code of these objects",
       {},
       {},
       false,
       {"dso"}},
      {"symbols",
       letter('S'),
       "LIST",
       "only samples in these functions",
       {},
       {},
       false,
       {"symbol"}},
  };
}

Option access_option() {
  return {"type",           't', "LIST", "only loads or only stores", Completion::kChoiceList,
          {"load", "store"}};
}

std::vector<Option> with_input_options(std::vector<Option> own, Inputs inputs,
                                       bool filter_letters) {
  own.insert(own.begin(), input_option(inputs));
  for (const auto& group : {filter_options(filter_letters), reading_options()}) {
    own.insert(own.end(), group.begin(), group.end());
  }
  return own;
}

analysis::SessionOptions session_options(const Arguments& arguments) {
  const auto text = [&](std::string_view name) { return arguments.text(name).value_or(""); };
  return {
      .read = {.accept_cut_off = arguments.has("force")},
      .symbols = {.symfs = text("symfs"),
                  .vmlinux = text("vmlinux"),
                  .kallsyms = text("kallsyms"),
                  .build_id_dir = text("buildid-dir")},
      .filter = {.time = text("time"),
                 .access = access_flags(arguments),
                 .cpus = cpu_list(arguments),
                 .pids = task_ids(arguments, "pid"),
                 .tids = task_ids(arguments, "tid"),
                 .comms = arguments.list("comms"),
                 .cgroups = arguments.list("cgroup"),
                 .dsos = arguments.list("dsos"),
                 .symbols = symbol_names(arguments)},
      .jobs =
          static_cast<unsigned>(arguments.integer("jobs", 1, kMaxJobs).value_or(default_jobs())),
  };
}

std::vector<std::string> input_paths(const Arguments& arguments) {
  if (arguments.has("input")) return arguments.all("input");
  return {recording_is_piped() ? "-" : kDefaultInput};
}

std::string input_path(const Arguments& arguments) {
  const std::vector<std::string> paths = input_paths(arguments);
  if (paths.size() > 1) throw UsageError("this reads one recording at a time", "give -i once");
  return paths[0];
}

const analysis::Sessions& open_sessions(const Arguments& arguments, Console& console) {
  analysis::Sessions sessions;
  for (const std::string& path : input_paths(arguments)) {
    sessions.push_back(open_session(path, arguments, console));
  }
  return *keep_until_exit(std::move(sessions));
}

std::unique_ptr<analysis::Session> open_session(const std::string& path, const Arguments& arguments,
                                                Console& console) {
  analysis::SessionOptions options = session_options(arguments);
  if (path == "-" || !symbols::is_archive(path))
    return std::make_unique<analysis::Session>(path, options, console.diagnostics);
  options.symbols.archive = path;
  const FileDescriptor recording = symbols::unpack_recording(path);
  return std::make_unique<analysis::Session>(fmt::format("/proc/self/fd/{}", recording.get()),
                                             options, console.diagnostics);
}

}  // namespace amdmem::cli
