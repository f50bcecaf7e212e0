#include "analysis/account/hot_code.h"

#include "amdmem/base/percent.h"
#include "analysis/loops/thresholds.h"

namespace amdmem::analysis {
namespace {

struct FunctionHeat {
  symbols::Place start;
  uint64_t size = 0, offset = 0;  // in its object
  std::span<const SampledInstruction> instructions;
  double heat = 0;
};

double heat_of(std::span<const SampledInstruction> instructions, const AccessTally& total) {
  AccessTally::Part sum;
  for (const SampledInstruction& one : instructions) sum += one.tally.all;
  return std::max(percent_of(sum.count, total.all.count),
                  percent_of(sum.latency, total.all.latency));
}

// Code that nothing describes goes by pages.
std::pair<uint64_t, uint64_t> extent_around(symbols::Place code, symbols::Symbolizer& symbolizer) {
  constexpr uint64_t kPage = 4096;
  if (const auto function = symbolizer.function_extent(code)) return *function;
  if (const auto symbol = symbolizer.symbol_at(code)) return {symbol->start, symbol->size};
  return {code.address / kPage * kPage, kPage};
}

template <class IsSame>
std::span<const SampledInstruction> take_while(std::span<const SampledInstruction>& rest,
                                               IsSame is_same) {
  const size_t count = std::find_if_not(rest.begin() + 1, rest.end(), is_same) - rest.begin();
  return std::exchange(rest, rest.subspan(count)).first(count);
}

std::vector<FunctionHeat> hottest_functions(const InstructionSamples& samples,
                                            symbols::Symbolizer& symbolizer) {
  std::vector<FunctionHeat> functions;
  for (std::span<const SampledInstruction> rest = samples.instructions; !rest.empty();) {
    const uint64_t object = rest.front().key.first;
    auto of_object = take_while(rest, [&](const auto& one) { return one.key.first == object; });
    if (heat_of(of_object, samples.total) < loop_threshold::kHotFunctionPercent) continue;
    while (!of_object.empty()) {
      const SampledInstruction& first = of_object.front();
      const auto [start, size] = extent_around(first.code, symbolizer);
      FunctionHeat function{
          {first.code.mapping, start}, size, first.key.second - (first.code.address - start)};
      function.instructions = take_while(of_object, [&](const SampledInstruction& one) {
        return one.key.second - function.offset < function.size;
      });
      function.heat = heat_of(function.instructions, samples.total);
      if (function.heat >= loop_threshold::kHotFunctionPercent) functions.push_back(function);
    }
  }
  std::stable_sort(functions.begin(), functions.end(),
                   [](const auto& a, const auto& b) { return a.heat > b.heat; });
  functions.resize(std::min(functions.size(), loop_threshold::kMostHotFunctions));
  return functions;
}

class CodeStudy {
 public:
  CodeStudy(Session& session, DataNamer& namer)
      : session_(session), symbolizer_(session.symbolizer()), namer_(namer) {}

  void study(const FunctionHeat& sampled, HotFunction& function) {
    constexpr uint64_t kLongestFunction = 1 << 17;
    function.start = sampled.start;
    if (const auto symbol = symbolizer_.symbol_at(sampled.instructions.front().code))
      function.name = symbolizer_.perf_name(*symbol);
    function.is_runtime = symbolizer_.is_runtime(sampled.instructions.front().code);
    if (sampled.size <= kLongestFunction && symbolizer_.function_extent(sampled.start)) {
      auto steps = x86::flow::decode(symbolizer_.x86_code(sampled.start, sampled.size).bytes,
                                     sampled.start.address);
      if (!steps.empty()) function.loops.emplace(std::move(steps));
    }
    for (const SampledInstruction& instruction : sampled.instructions) {
      const uint64_t address = sampled.start.address + (instruction.key.second - sampled.offset);
      HotAccess& access = function.accesses.emplace_back(HotAccess{&instruction,
                                                                   {sampled.start.mapping, address},
                                                                   function.follow(address),
                                                                   instruction.width});
      for (const auto& sibling : access.loop ? access.loop->siblings : kNoSiblings) {
        if (access.width == 0 && sibling.instruction == address) access.width = sibling.size;
      }
      if (instruction.tally.all.count == 0) continue;
      access.frame = frame_of(access.code);
      name_data(function, access);
    }
  }

 private:
  inline static const std::vector<x86::LoopAccess::Sibling> kNoSiblings;

  symbols::SourceFrame frame_of(symbols::Place code) {
    symbols::SourceFrame frame = symbolizer_.user_frame(code).value_or(symbols::SourceFrame{});
    const auto symbol =
        frame.inlined && !frame.function.empty() ? std::nullopt : symbolizer_.symbol_at(code);
    if (symbol) frame.function = symbolizer_.perf_name(*symbol);
    if (frame.function.empty()) frame.function = session_.spaces().object_name(code.mapping);
    return frame;
  }

  // A few addresses, from ticks or else from bursts.
  std::vector<SeenAddress> examples_of(const SampledInstruction& instruction) const {
    constexpr size_t kExamples = 5;
    std::vector<SeenAddress> examples(
        instruction.seen.begin(),
        instruction.seen.begin() + ptrdiff_t(std::min(kExamples, instruction.seen.size())));
    for (const perfdata::Burst* burst : instruction.bursts) {
      if (examples.size() == kExamples) break;
      examples.push_back({0, burst->addresses.back(), burst->time, burst->tid,
                          session_.spaces().image_of(burst->pid, burst->time)});
    }
    return examples;
  }

  void name_data(const HotFunction& function, HotAccess& access) {
    const std::vector<SeenAddress> examples = examples_of(*access.sampled);
    std::vector<DataName> names;
    for (const SeenAddress& one : examples)
      names.push_back(namer_.name(one.image, access.code, one.address, one.time));
    // Code that is handed one variable after another goes by its own name for them.
    const auto usual = std::find_if(names.begin(), names.end(), [&](const DataName& name) {
      const auto is_same = [&](const DataName& other) { return other.object == name.object; };
      return size_t(std::count_if(names.begin(), names.end(), is_same)) * 2 > names.size();
    });
    access.data = usual != names.end() ? *usual : namer_.name(access.code);
    if (!examples.empty()) {
      const SeenAddress& example = examples[usual != names.end() ? usual - names.begin() : 0];
      access.address = session_.spaces().data_place(example.image, example.time, example.address);
    }
    // A chain is better known by where it starts than by the cursor that walks it.
    const bool is_cursor = access.loop && !access.loop->links.empty() && access.data.size == 0 &&
                           access.data.object.find_first_of(".-[") == std::string::npos &&
                           !access.loop->is_indexed;
    if (access.loop && !access.loop->is_in_frame && (access.data.object.empty() || is_cursor)) {
      if (std::string holder = holder_of(function, access.loop->pointer_load); !holder.empty())
        access.data.object = std::move(holder);
    }
    if (!access.data.object.empty() || access.data.allocation == nullptr) return;
    if (const auto frame = symbolizer_.user_frame(*access.data.allocation))
      access.data.object = "memory from " + frame->function;
  }

  // What the program's own variable for some memory is, by the loads that lead to it.
  std::string holder_of(const HotFunction& function, uint64_t load) {
    constexpr int kMostLoads = 4;
    bool is_element = false;
    for (int count = 0; count < kMostLoads; ++count) {
      const std::optional<x86::LoopAccess> access = function.follow(load);
      if (!access) break;
      is_element =
          is_element || access->is_indexed || access->motion == x86::LoopAccess::Motion::kStepped;
      const DataName name = namer_.name({function.start.mapping, load});
      if (name.object.empty()) {
        load = access->pointer_load;
        continue;
      }
      const auto* member = name.structs.empty()
                               ? nullptr
                               : member_at(*name.structs.back().layout, name.structs.back().offset);
      const std::string object = name.object + (is_element ? "[]" : "");
      return member != nullptr ? symbols::join_path(object, member->name) : object;
    }
    return "";
  }

  Session& session_;
  symbols::Symbolizer& symbolizer_;
  DataNamer& namer_;
};

}  // namespace

std::deque<HotFunction> study_hot_code(Session& session, const InstructionSamples& samples,
                                       DataNamer& namer) {
  std::deque<HotFunction> functions;
  CodeStudy study(session, namer);
  for (const FunctionHeat& sampled : hottest_functions(samples, session.symbolizer()))
    study.study(sampled, functions.emplace_back());
  return functions;
}

}  // namespace amdmem::analysis
