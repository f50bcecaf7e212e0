#include "amdmem/analysis/annotation.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "amdmem/analysis/name_cache.h"
#include "amdmem/analysis/type_names.h"
#include "amdmem/base/file.h"
#include "amdmem/base/parallel.h"
#include "amdmem/base/text.h"
#include "amdmem/x86/flow.h"

namespace amdmem::analysis {
namespace {

using symbols::Place;

constexpr uint64_t kMaxCodeSize = 1 << 20;
constexpr size_t kMaxSourceSize = 1 << 24, kSuggestions = 5;

struct Tally {
  uint64_t samples = 0, ticks = 0, latency = 0, timed_samples = 0;
  Place data;  // with no mapping unless every sample has the same address

  void add(const Tally& other) {
    if (other.samples == 0) return;
    data = samples == 0 || data == other.data ? other.data : Place();
    samples += other.samples;
    ticks += other.ticks;
    latency += other.latency;
    timed_samples += other.timed_samples;
  }
};

struct SampledFunction {
  std::optional<symbols::Symbol> symbol;
  const symbols::Mapping* mapping = nullptr;
  uint64_t start = 0, size = 0;
  uint64_t samples = 0, ticks = 0;
  std::map<uint64_t, Tally> tallies;  // by offset
};

std::vector<absl::flat_hash_map<Place, Tally>> count_samples(const Session& session) {
  const perfdata::Recording& recording = session.recording();
  std::vector<absl::flat_hash_map<Place, Tally>> tallies(session.jobs());
  struct alignas(kWorkerAlignment) Reader : perfdata::SampleReader {};
  std::vector<Reader> readers(session.jobs(), {perfdata::SampleReader(recording)});
  parallel_for(recording.chunks().size(), session.jobs(), [&](size_t chunk, unsigned worker) {
    readers[worker].open(recording.chunks()[chunk]);
    while (const perfdata::Sample* sample = readers[worker].next()) {
      const perfdata::Event& event = recording.events()[sample->event];
      if (event.is_log() || !session.filter().keeps(*sample)) continue;
      const symbols::ImageId image = session.spaces().image_of(sample->pid, sample->time);
      // A tick that only landed near an access counts for nothing, but its function can be listed.
      Tally& tally = tallies[worker][session.code_place(*sample, image)];
      if (!is_reported(event)) continue;
      tally.add({1, sample->ticks, sample->weight, sample->weight != 0 ? 1U : 0U,
                 session.spaces().data_place(image, sample->time, sample->addr)});
    }
  });
  return tallies;
}

std::vector<SampledFunction> sampled_functions(Session& session, Annotation& total) {
  // Those with a symbol by its id, and then the others by object and offset.
  std::map<std::pair<uint64_t, uint64_t>, SampledFunction> by_symbol;
  for (const auto& tallies : count_samples(session)) {
    for (const auto& [place, tally] : tallies) {
      total.samples += tally.samples;
      total.ticks += tally.ticks;
      const auto symbol = session.symbolizer().symbol_at(place);
      const auto extent = symbol ? std::pair(symbol->start, symbol->size)
                                 : session.symbolizer().function_extent(place);
      if (!extent) continue;
      const auto [start, size] = *extent;
      SampledFunction& function = symbol ? by_symbol[{0, symbol->id()}]
                                         : by_symbol[{place.mapping->object + uint64_t{1},
                                                      object_address({place.mapping, start})}];
      if (function.mapping == nullptr || place.mapping < function.mapping) {
        function.symbol = symbol;
        function.mapping = place.mapping;
        function.start = start;
        function.size = size;
      }
      function.samples += tally.samples;
      function.ticks += tally.ticks;
      function.tallies[place.address - start].add(tally);
    }
  }
  std::vector<SampledFunction> functions;
  for (auto& [id, function] : by_symbol) functions.push_back(std::move(function));
  std::stable_sort(functions.begin(), functions.end(),
                   [](const auto& a, const auto& b) { return a.ticks > b.ticks; });
  return functions;
}

uint64_t offset_of(const SampledFunction& function) {
  return object_address({function.mapping, function.start});
}

bool is_name_of(const std::string& function, const std::string& wanted) {
  const auto ends_so = [&](const std::string& name) {
    return name == wanted || name.ends_with("::" + wanted) || name.ends_with("." + wanted);
  };
  return ends_so(function) || ends_so(short_name(function, symbols::Language::kRust)) ||
         ends_so(short_name(function, symbols::Language::kGo));
}

class Annotator {
 public:
  Annotator(Session& session, const SourceRoot& root)
      : session_(session), symbolizer_(session.symbolizer()), root_(root) {}

  bool has_name(const SampledFunction& function, const std::string& wanted) {
    if (!function.symbol) {
      const auto address = wanted.starts_with("0x") ? parse_unsigned(wanted) : std::nullopt;
      return address && *address - offset_of(function) < function.size;
    }
    const std::string full = symbolizer_.full_name(*function.symbol);
    if (full == wanted || is_name_of(symbolizer_.perf_name(*function.symbol), wanted)) return true;
    const std::vector<std::string> folded = absl::StrSplit(full, " or ");
    return folded.size() > 1 &&
           std::any_of(folded.begin(), folded.end(), [&](const std::string& name) {
             return name == wanted || is_name_of(name.substr(0, name.find('(')), wanted);
           });
  }

  bool has_inlined(const SampledFunction& function, const std::string& wanted) {
    for (const auto& sampled : function.tallies) {
      for (const symbols::SourceFrame& frame :
           symbolizer_.source_frames({function.mapping, function.start + sampled.first}))
        if (frame.inlined && is_name_of(frame.function, wanted)) return true;
    }
    return false;
  }

  AnnotatedFunction annotate(const SampledFunction& sampled) {
    const uint64_t start = sampled.start;
    AnnotatedFunction function{sampled.symbol ? symbolizer_.full_name(*sampled.symbol)
                                              : fmt::format("{:#018x}", offset_of(sampled)),
                               std::string(session_.spaces().object_name(sampled.mapping)), start,
                               sampled.samples, sampled.ticks};
    symbols::Code code =
        symbolizer_.x86_code({sampled.mapping, start}, std::min(sampled.size, kMaxCodeSize));
    if (!sampled.symbol) code.address = offset_of(sampled);
    auto tally = sampled.tallies.begin();
    for (const x86::flow::Step& step : x86::flow::decode(code.bytes, code.address)) {
      const uint64_t offset = step.address - code.address;
      const Place place{sampled.mapping, start + offset};
      Tally sum;
      for (; tally != sampled.tallies.end() && tally->first < offset + step.length; ++tally)
        sum.add(tally->second);
      const symbols::SourceFrame frame =
          symbolizer_.user_frame(place).value_or(symbols::SourceFrame());
      function.instructions.push_back({step.address, instruction_text(code, step, place),
                                       frame.source, source_text(frame.source),
                                       frame.inlined ? frame.function : "",
                                       field_name(place, sum.data, step.memory.size), sum.samples,
                                       sum.ticks, sum.latency, sum.timed_samples});
    }
    return function;
  }

 private:
  std::string instruction_text(const symbols::Code& code, const x86::flow::Step& step,
                               Place place) {
    std::string text =
        x86::flow::disassemble(code.bytes.subspan(step.address - code.address), step.address);
    if (step.target == 0 || step.target - code.address < code.bytes.size()) return text;
    const auto target =
        symbolizer_.symbol_at({place.mapping, place.address + (step.target - step.address)});
    return target ? fmt::format("{} <{}>", text, symbolizer_.perf_name(*target)) : text;
  }

  static std::string field_list(const std::string& object,
                                const std::vector<symbols::Field>& fields) {
    std::vector<std::string> paths;
    for (const symbols::Field& field : fields) paths.push_back(field.path);
    if (!paths.empty()) paths[0] = symbols::join_path(object, paths[0]);
    if (paths.size() > 2) return fmt::format("{} to {}", paths.front(), paths.back());
    return paths.empty() ? object : join(paths, ", ");
  }

  std::string field_name(Place code, Place data, uint64_t size) {
    const auto inferred = symbolizer_.infer_object(code);
    if (inferred && !inferred->fields.front().name.empty()) {
      // An array goes by its element's name.
      const symbols::Field& first = inferred->fields.front();
      const bool is_array = first.path.starts_with('[');
      return field_list(is_array ? first.arrays.front().element_type : inferred->type.name,
                        inferred->fields);
    }
    if (const auto variable = symbolizer_.variable_at(data)) {
      return field_list(variable->name,
                        symbolizer_.fields(variable->type, data.address - variable->start,
                                           std::max<uint64_t>(size, 1)));
    }
    if (!inferred || inferred->pointer.empty()) return {};
    if (inferred->pointer.starts_with('&'))
      return field_list(inferred->pointer.substr(1), inferred->fields);
    return inferred->is_element ? inferred->pointer + "[]" : "*" + inferred->pointer;
  }

  [[nodiscard]] std::string moved_path(std::string path) const {
    if (root_.prefix.empty()) return path;
    for (size_t level = 0; level < root_.strip && path.find('/', 1) != std::string::npos; ++level)
      path.erase(0, path.find('/', 1));
    return root_.prefix + "/" + path;
  }

  std::string source_text(const symbols::SourceLine& source) {
    const auto [known, added] = files_.try_emplace(source.file);
    if (added)
      known->second =
          absl::StrSplit(read_file(moved_path(source.file), kMaxSourceSize).value_or(""), '\n');
    if (source.line == 0 || source.line > known->second.size()) return {};
    std::string text(absl::StripAsciiWhitespace(known->second[source.line - 1]));
    std::replace(text.begin(), text.end(), '\t', ' ');
    return text;
  }

  Session& session_;
  symbols::Symbolizer& symbolizer_;
  const SourceRoot& root_;
  std::map<std::string, std::vector<std::string>> files_;
};

Error no_such_function(Session& session, const std::string& name,
                       const std::vector<SampledFunction>& functions) {
  std::vector<std::string> hottest;
  for (size_t i = 0; i < std::min(functions.size(), kSuggestions); ++i)
    hottest.push_back(functions[i].symbol ? session.symbolizer().perf_name(*functions[i].symbol)
                                          : fmt::format("{:#x}", offset_of(functions[i])));
  return {fmt::format("no function named '{}' has samples", name),
          fmt::format("name one of the busiest: {}", join(hottest, ", "))};
}

}  // namespace

Annotation annotate(Session& session, const std::vector<std::string>& names,
                    const SourceRoot& root) {
  Annotation annotation;
  const std::vector<SampledFunction> functions = sampled_functions(session, annotation);
  if (functions.empty()) {
    throw Error("no sample is in a known function",
                "loosen the filters, or pass --symfs DIR with the recorded binaries under DIR");
  }
  Annotator annotator(session, root);
  std::vector<bool> wanted(functions.size());
  for (const std::string& name : names) {
    const auto choose = [&](auto has) {
      bool found = false;
      for (size_t i = 0; i < functions.size(); ++i)
        if ((annotator.*has)(functions[i], name)) wanted[i] = found = true;
      return found;
    };
    // Only the second needs the debug information of every sampled binary.
    if (!choose(&Annotator::has_name) && !choose(&Annotator::has_inlined))
      throw no_such_function(session, name, functions);
  }
  for (size_t i = 0; i < functions.size(); ++i) {
    if (names.empty() ? functions[i].samples == 0 : !wanted[i]) continue;
    AnnotatedFunction function = annotator.annotate(functions[i]);
    if (!function.instructions.empty()) annotation.functions.push_back(std::move(function));
  }
  if (annotation.functions.empty()) {
    throw Error("the code to annotate is not at hand, or is not x86-64",
                "for the kernel, pass --vmlinux FILE; generated code cannot be annotated");
  }
  return annotation;
}

Annotation annotate(const Sessions& sessions, const std::string& name) {
  for (size_t i = 0;; ++i) {
    try {
      return annotate(*sessions[i], {name});
    } catch (const Error&) {
      if (i + 1 == sessions.size()) throw;
    }
  }
}

}  // namespace amdmem::analysis
