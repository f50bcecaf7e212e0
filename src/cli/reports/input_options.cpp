#include "input_options.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "amdmem/base/parallel.h"
#include "amdmem/base/text.h"
#include "amdmem/symbols/archive.h"
#include "keep_until_exit.h"

namespace amdmem::cli {
namespace {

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

std::vector<std::string> input_paths(const Text& input) {
  if (input) return input.all();
  return {recording_is_piped() ? "-" : kDefaultInput};
}

// Each recording stays open, and the usual soft limit is 1,024.
void allow_many_open_files() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

std::vector<uint32_t> task_ids(const Text& given) {
  std::vector<uint32_t> ids;
  for (const std::string& item : given.list()) {
    const auto id = parse_unsigned(item);
    if (!id || *id > UINT32_MAX) {
      throw UsageError(fmt::format("--{} cannot be '{}'", given.option.name, item),
                       "give numbers, such as 1200,1201");
    }
    ids.push_back(*id);
  }
  return ids;
}

std::vector<uint32_t> cpu_list(const Text& given) {
  const std::string text = join(given.all(), ",");
  auto cpus = parse_cpu_list(text);
  if (!cpus) throw UsageError(fmt::format("--cpu cannot be '{}'", text), "give CPUs such as 0-3,8");
  return std::move(*cpus);
}

uint8_t access_flags(const Text& given) {
  constexpr uint8_t kBoth = perfdata::kAccessLoad | perfdata::kAccessStore;
  uint8_t flags = 0;
  for (const std::string& type : given.list()) {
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
std::vector<std::string> symbol_names(const Text& given) {
  std::vector<std::string> names;
  for (const std::string& value : given.all()) {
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

Option access_option() {
  return {"type",           't', "LIST", "only loads or only stores", Completion::kChoiceList,
          {"load", "store"}};
}

analysis::SessionOptions session_options(const ReadingOptions& reading) {
  return {.read = {.accept_cut_off = reading.force},
          .symbols = {.symfs = reading.symfs.value_or(""),
                      .vmlinux = reading.vmlinux.value_or(""),
                      .kallsyms = reading.kallsyms.value_or(""),
                      .build_id_dir = reading.buildid_dir.value_or("")},
          .jobs = static_cast<unsigned>(reading.jobs.value_or(default_jobs()))};
}

analysis::SessionOptions session_options(const InputOptions& inputs) {
  const FilterOptions& filters = inputs.filters;
  analysis::SessionOptions options = session_options(inputs.reading);
  options.filter = {.time = filters.time.value_or(""),
                    .access = access_flags(inputs.access),
                    .cpus = cpu_list(filters.cpu),
                    .pids = task_ids(filters.pid),
                    .tids = task_ids(filters.tid),
                    .comms = filters.comms.list(),
                    .cgroups = filters.cgroup.list(),
                    .dsos = filters.dsos.list(),
                    .symbols = symbol_names(filters.symbols)};
  return options;
}

std::string input_path(const Text& input) {
  const std::vector<std::string> paths = input_paths(input);
  if (paths.size() > 1) throw UsageError("this reads one recording at a time", "give -i once");
  return paths[0];
}

const analysis::Sessions& open_sessions(const InputOptions& inputs, Console& console) {
  analysis::SessionOptions options = session_options(inputs);
  allow_many_open_files();
  analysis::Sessions sessions;
  for (const std::string& path : input_paths(inputs.paths)) {
    sessions.push_back(open_session(path, options, console));
    options.symbols.shares_with = &sessions.front()->symbolizer();
  }
  return *keep_until_exit(std::move(sessions));
}

std::unique_ptr<analysis::Session> open_session(const InputOptions& inputs, Console& console) {
  return open_session(input_path(inputs.paths), session_options(inputs), console);
}

std::unique_ptr<analysis::Session> open_session(const std::string& path,
                                                analysis::SessionOptions options,
                                                Console& console) {
  if (path == "-" || !symbols::is_archive(path))
    return std::make_unique<analysis::Session>(path, options, console.diagnostics);
  options.symbols.archive = path;
  const FileDescriptor recording = symbols::unpack_recording(path);
  return std::make_unique<analysis::Session>(fmt::format("/proc/self/fd/{}", recording.get()),
                                             options, console.diagnostics);
}

}  // namespace amdmem::cli
