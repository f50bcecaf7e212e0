#include "recording/record_command.h"

#include <unistd.h>

#include "amdmem/base/bytes.h"
#include "amdmem/base/error.h"
#include "amdmem/base/text.h"
#include "amdmem/render/system.h"
#include "amdmem/symbols/elf_file.h"
#include "recording/target_options.h"
#include "version.h"

namespace amdmem::cli {
namespace {

using record::RecordOptions;
using record::SourceKind;

// A number and then one of `units`, whose sizes are given; nothing for other text or 0.
std::optional<uint64_t> with_unit(std::string_view text, std::string_view units,
                                  std::array<uint64_t, 4> sizes) {
  const size_t unit = text.empty() ? std::string_view::npos : units.find(text.back());
  if (unit == std::string_view::npos) return std::nullopt;
  const uint64_t number = parse_unsigned(text.substr(0, text.size() - 1)).value_or(0);
  if (number == 0 || number > INT64_MAX / sizes[unit]) return std::nullopt;
  return number * sizes[unit];
}

std::optional<uint64_t> parse_size(std::string_view text) {
  return with_unit(text, "BKMG", {1, 1 << 10, 1 << 20, 1 << 30});
}

void read_types(const RecordArguments& arguments, pmu::SamplingRequest& request) {
  if (!arguments.type.given()) return;
  request.loads = request.stores = false;
  for (const std::string& type : arguments.type.list()) {
    if (type != "load" && type != "store") {
      throw UsageError(fmt::format("there is no type of op '{}'", type),
                       "-t takes load, store or load,store; for a thread, use --tid");
    }
    (type == "load" ? request.loads : request.stores) = true;
  }
}

void read_call_graph(const RecordArguments& arguments, pmu::SamplingRequest& request) {
  // What is left of a record's 65535 bytes after the other fields.
  constexpr uint64_t kMaxStackBytes = 63 << 10, kMaxAsked = 65528;
  if (arguments.fp_call_graph) request.call_graph = pmu::CallGraph::kFramePointer;
  const auto& text = arguments.call_graph;
  if (!text || *text == "none") return;
  const bool dwarf = *text == "dwarf" || text->starts_with("dwarf,");
  const uint64_t bytes = dwarf && *text != "dwarf"
                             ? parse_unsigned(text->substr(text->find(',') + 1)).value_or(0)
                             : request.stack_bytes;
  if ((!dwarf && *text != "fp") || bytes == 0 || bytes > kMaxAsked) {
    throw UsageError(fmt::format("--call-graph cannot be '{}'", *text),
                     fmt::format("use fp, dwarf, or dwarf,BYTES with up to {}", kMaxAsked));
  }
  request.call_graph = dwarf ? pmu::CallGraph::kDwarf : pmu::CallGraph::kFramePointer;
  request.stack_bytes = std::min(round_up(bytes, 8), kMaxStackBytes);
}

pmu::SamplingRequest request_from(const RecordArguments& arguments) {
  refuse_together(arguments.all_user, arguments.all_kernel);
  refuse_together(arguments.count, arguments.freq);
  refuse_together(arguments.branch_any, arguments.branch_filter);
  pmu::SamplingRequest request{.period = arguments.count.value_or(0),
                               .keeps_to_rate = arguments.count.given() || arguments.freq.given(),
                               .code_page_sizes = arguments.code_page_size,
                               .cgroups = arguments.all_cgroups,
                               .min_latency = static_cast<uint32_t>(arguments.ldlat.value_or(0)),
                               .l3_miss_only = arguments.l3_miss_only,
                               .count_ops = arguments.count_ops,
                               .physical_addresses = arguments.phys_data,
                               .data_page_sizes = arguments.data_page_size,
                               .keep_registers = arguments.raw};
  if (arguments.freq) {
    request.frequency = arguments.freq == "max" ? pmu::read_capabilities().max_sample_rate
                                                : arguments.freq.as_integer(1);
  }
  if (arguments.all_user) request.modes = pmu::Modes::kUser;
  if (arguments.all_kernel) request.modes = pmu::Modes::kKernel;
  if (arguments.branch_any || arguments.branch_filter.given()) {
    request.branch_filter = pmu::parse_branch_filter(join(arguments.branch_filter.all(), ","));
  }
  read_types(arguments, request);
  read_call_graph(arguments, request);
  return request;
}

void apply_event(pmu::EventSyntax event, RecordOptions& options) {
  const bool loads = event.name == "ldlat-loads" || event.name == "mem-loads";
  const bool stores = event.name == "ldlat-stores" || event.name == "mem-stores";
  if (loads || stores) event.terms.emplace_back(loads ? "ldop" : "stop", "1");
  if (event.name == "ibs_op") {
    options.option_that_needs_ibs = "-e " + event.text;
  } else if (!loads && !stores && event.name != "mem-ldst") {
    throw UsageError(fmt::format("amdmem record cannot sample the event '{}'", event.text),
                     "see amdmem record -e list; amdmem stat counts other events");
  }
  pmu::apply_ibs_event(event, options.request);
}

void read_source(const RecordArguments& arguments, RecordOptions& options) {
  if (arguments.event.given()) {
    auto events = pmu::parse_events(join(arguments.event.all(), ","));
    if (events.size() > 1) {
      throw UsageError("amdmem record takes one event", "one covers both loads and stores");
    }
    apply_event(std::move(events[0]), options);
  }
  const pmu::SamplingRequest& request = options.request;
  const std::pair<bool, const char*> needs_ibs[] = {
      {request.modes == pmu::Modes::kKernel, "--all-kernel"},
      {request.min_latency != 0, "--ldlat"},
      {request.l3_miss_only, "--l3-miss-only"},
      {request.count_ops, "--count-ops"},
      {request.physical_addresses, "--phys-data"},
      {request.data_page_sizes, "--data-page-size"},
      {request.keep_registers, "--raw"},
      {!request.ibs_terms.empty(), "-e with terms"}};
  for (const auto& [given, name] : needs_ibs) {
    if (given && options.option_that_needs_ibs.empty()) options.option_that_needs_ibs = name;
  }
  if (!request.loads && (!request.stores || request.min_latency != 0)) {
    throw UsageError(
        "no op can pass these filters",
        "-t, --ldlat and the event's terms combine by AND, and only loads have a latency");
  }
  const auto& source = arguments.source;
  if (source == "ibs") options.source = SourceKind::kIbs;
  if (source != "software") return;
  options.source = SourceKind::kSoftware;
  if (!options.option_that_needs_ibs.empty()) {
    throw UsageError(options.option_that_needs_ibs + " needs IBS",
                     "leave out it or --source=software");
  }
}

record::Switching switching_from(const RecordArguments& arguments) {
  constexpr uint64_t kSecond = 1'000'000'000;
  const auto& text = arguments.switch_output;
  if (!text) return {};
  const record::Switching switching{
      text->empty() || *text == "signal", parse_size(*text).value_or(0),
      with_unit(*text, "smhd", {kSecond, 60 * kSecond, 3600 * kSecond, 86400 * kSecond})
          .value_or(0)};
  if (!switching.wanted() || (switching.bytes != 0 && arguments.overwrite)) {
    throw UsageError(fmt::format("cannot switch output on '{}'", *text),
                     "use signal, a time such as 30s, or (without --overwrite) a size such as 1G");
  }
  return switching;
}

record::OutputOptions output_from(const RecordArguments& arguments) {
  refuse_together(arguments.overwrite, arguments.max_size);
  record::OutputOptions output{.overwrite = arguments.overwrite,
                               .switching = switching_from(arguments)};
  output.path = arguments.output.value_or(output.path);
  if (output.path.empty()) throw UsageError("-o needs a name", "name a file, or - for a pipe");
  if (const auto& level = arguments.compression_level) {
    output.compression_level = level->empty() ? 1 : static_cast<int>(level.as_integer(0, 22));
  }
  output.caches_binaries = !arguments.no_buildid_cache;
  if (const auto& text = arguments.max_size) {
    output.max_bytes = parse_size(*text).value_or(parse_unsigned(*text).value_or(0));
    if (output.max_bytes == 0) {
      throw UsageError(fmt::format("'{}' is no size", *text), "write it like 500K, 100M or 2G");
    }
  }
  return output;
}

uint64_t ring_pages_from(const RecordArguments& arguments) {
  constexpr uint64_t kMaxPages = 1 << 20;
  const auto& text = arguments.mmap_pages;
  if (!text) return 0;
  const auto bytes = parse_size(*text);
  const uint64_t page = ::sysconf(_SC_PAGESIZE);
  return std::bit_ceil(bytes ? std::min(round_up(*bytes, page) / page, kMaxPages)
                             : text.as_integer(1, kMaxPages));
}

// Go always keeps frame pointers, so its call stacks cost little. And without them, a fight inside
// its runtime says nothing of the user's code.
bool is_go_program(const record::Target& target) {
  const std::string path = !target.pids.empty() ? fmt::format("/proc/{}/exe", target.pids.front())
                           : target.is_only_command() && !target.command.empty()
                               ? find_program(target.command.front())
                               : "";
  const auto file = path.empty() ? nullptr : symbols::ElfFile::open(path);
  return file != nullptr && file->section(".go.buildinfo") != nullptr;
}

RecordOptions options_from(const RecordArguments& arguments) {
  RecordOptions options{.target = target_from(arguments.target, arguments.workload),
                        .request = request_from(arguments),
                        .output = output_from(arguments),
                        .heap = arguments.heap,
                        .confirms = !arguments.no_confirm,
                        .delay_nanoseconds = nanoseconds_from(arguments.delay, 1e6),
                        .duration_nanoseconds = nanoseconds_from(arguments.duration, 1e9),
                        .ring_pages = ring_pages_from(arguments),
                        .command_line = arguments.command_line,
                        .version = "amdmem " AMDMEM_VERSION};
  read_source(arguments, options);
  if (options.request.call_graph == pmu::CallGraph::kNone && !arguments.call_graph &&
      is_go_program(options.target))
    options.request.call_graph = pmu::CallGraph::kFramePointer;
  if (arguments.duration.given() && options.duration_nanoseconds == 0) {
    throw UsageError("--duration must be above 0", "leave it out to record until the end");
  }
  // A file without the start of the log would not know the oldest allocations.
  refuse_together(arguments.heap, arguments.overwrite);
  refuse_together(arguments.heap, arguments.switch_output);
  if (options.heap && !options.target.is_only_command()) {
    throw UsageError("--heap works only on a command that amdmem starts",
                     "leave it out: types and fields are still inferred from the code");
  }
  return options;
}

void list_events(Output& out) {
  out.write("mem-ldst      loads and stores\nmem-loads     loads\nmem-stores    stores\n");
  const auto ibs = pmu::read_pmu("ibs_op");
  if (!ibs) return;
  std::vector<std::string> terms;
  for (const auto& format : ibs->formats) terms.push_back(format.first);
  out.print("ibs_op//      loads and stores, with the terms {}\n", join_as_prose(terms));
}

record::Ending record_as_asked(const RecordArguments& arguments, Console& console) {
  if (arguments.event == "list") {
    list_events(console.out);
    return {};
  }
  const RecordOptions options = options_from(arguments);
  Diagnostics silent;
  if (arguments.dry_run) {
    render::print_dry_run(record::dry_run(options, console.diagnostics), console.out);
    return {};
  }
  if (options.target.command.empty() && options.target.is_only_command()) {
    throw UsageError("there is nothing to record", "give a command, or -p PID, or -a");
  }
  if (arguments.verbose) {
    Output error(STDERR_FILENO, "standard error");
    render::print_dry_run(record::dry_run(options, silent), error);
    error.flush();
  }
  return record::record(options, arguments.quiet ? silent : console.diagnostics);
}

}  // namespace

int run_record(const RecordArguments& arguments, Console& console) {
  return record_as_asked(arguments, console).status;
}

int run_record_as_workload(const RecordArguments& arguments, Console& console) {
  return pass_on(record_as_asked(arguments, console));
}

}  // namespace amdmem::cli
