#include <nlohmann/json.hpp>

#include "amdmem/base/text.h"
#include "amdmem/render/json.h"
#include "amdmem/render/system.h"

namespace amdmem::render {
namespace {

using record::Diagnosis;

template <class Map>
std::vector<std::string> names_in(const Map& map) {
  std::vector<std::string> names;
  for (const auto& entry : map) names.push_back(entry.first);
  return names;
}

std::string generation_of(const pmu::CpuModel& cpu) {
  return cpu.zen_generation() == 0 ? "" : fmt::format("Zen {}", cpu.zen_generation());
}

std::string cpu_text(const pmu::CpuModel& cpu) {
  const std::string generation = generation_of(cpu);
  return fmt::format("{} ({}{}family {:#x}, model {:#x}){}", cpu.name, generation,
                     generation.empty() ? "" : ", ", cpu.family, cpu.model,
                     cpu.is_virtual ? ", in a virtual machine" : "");
}

std::string ibs_text(const std::optional<pmu::Pmu>& ibs) {
  if (!ibs) return "not offered";
  const auto listed = [](const std::vector<std::string>& names) {
    return names.empty() ? "none" : join(names, ", ");
  };
  return fmt::format("terms: {}; capabilities: {}", listed(names_in(ibs->formats)),
                     listed(names_in(ibs->caps)));
}

std::string source_text(const std::optional<record::DryRun>& run) {
  if (!run) return "none";
  if (!run->rung) return source_name(run->source);
  return fmt::format("ibs, filter tier {} of 4 (loads and stores are {})",
                     static_cast<int>(*run->rung), run->filtering);
}

void print_item(std::string lead, const std::string& text, size_t width, Output& out) {
  for (const std::string& line : wrap(printable(text), std::max<size_t>(width, 40) - lead.size()))
    out.print("{}{}\n", std::exchange(lead, std::string(lead.size(), ' ')), line);
}

const char* result_name(record::Check::Result result) {
  constexpr const char* kNames[] = {"pass", "fail", "skipped"};
  return kNames[static_cast<size_t>(result)];
}

Json self_test_json(const record::SelfTest& test) {
  Json checks = Json::array();
  for (const record::Check& check : test.checks) {
    checks.push_back({{"source", source_name(std::optional(check.source))},
                      {"name", check.name},
                      {"result", result_name(check.result)},
                      {"seen", check.seen}});
  }
  return {{"passed", test.passed()}, {"checks", checks}, {"warnings", test.warnings}};
}

void print_machine(const Diagnosis& diagnosis, size_t width, Output& out) {
  const auto item = [&](const char* lead, const std::string& text) {
    print_item(lead, text, width, out);
  };
  const pmu::Capabilities& machine = diagnosis.capabilities;
  item("CPU:       ", cpu_text(machine.cpu));
  item("Kernel:    ", fmt::format("{}, perf_event_paranoid {}{}", diagnosis.kernel_release,
                                  machine.paranoid ? std::to_string(*machine.paranoid) : "absent",
                                  machine.privileged ? " (you are privileged)" : ""));
  item("IBS:       ", ibs_text(machine.ibs));
  item("Source:    ", source_text(diagnosis.plain_record));
  item("Confirms:  ", diagnosis.has_watchpoints ? "with hardware watchpoints" : "no watchpoints");
  item("Counters:  ", diagnosis.has_counters ? "hardware and software" : "no hardware counters");
  item("Branches:  ", diagnosis.has_branch_stacks ? "record -b works" : "no branch stacks");
}

void print_obstacles(const Diagnosis& diagnosis, size_t width, Output& out) {
  out.write(diagnosis.obstacles.empty() ? "\nNothing stands in the way.\n" : "\nIn the way\n");
  for (const record::Obstacle& obstacle : diagnosis.obstacles) {
    print_item("  - ", obstacle.problem, width, out);
    out.print("    fix: {}\n", obstacle.fix);  // whole, so that it can be copied
  }
}

}  // namespace

void print_diagnosis(const Diagnosis& diagnosis, size_t width, Output& out) {
  print_machine(diagnosis, width, out);
  out.write("\nThis machine cannot see\n");
  for (const std::string& spot : diagnosis.blind_spots) print_item("  - ", spot, width, out);
  print_obstacles(diagnosis, width, out);
}

void print_self_test(const Diagnosis& diagnosis, const record::SelfTest& test, Output& out) {
  using Result = record::Check::Result;
  constexpr size_t kWidth = 100;
  out.print("----- To report how amdmem does on this machine, paste from here -----\namdmem {}\n",
            test.version);
  print_machine(diagnosis, kWidth, out);
  print_obstacles(diagnosis, kWidth, out);
  std::optional<record::SourceKind> source;
  for (const record::Check& check : test.checks) {
    if (std::exchange(source, check.source) != check.source)
      out.print("\nSource: {}\n", source_name(source));
    const char* result = check.result == Result::kFail ? "FAIL" : result_name(check.result);
    print_item(fmt::format("  {:8} {:15} ", result, check.name), check.seen, kWidth, out);
  }
  if (!test.warnings.empty()) out.write("\nWarnings\n");
  for (const std::string& warning : test.warnings) print_item("  - ", warning, kWidth, out);
  out.print("\nSelf-test {}: {} passed, {} failed, {} skipped.\n",
            test.passed() ? "passed" : "FAILED", test.count(Result::kPass),
            test.count(Result::kFail), test.count(Result::kSkipped));
}

void print_diagnosis_json(const Diagnosis& diagnosis, const record::SelfTest* test, Output& out) {
  const pmu::Capabilities& machine = diagnosis.capabilities;
  const auto& run = diagnosis.plain_record;
  const std::string generation = generation_of(machine.cpu);
  Json obstacles = Json::array(), ibs;
  for (const record::Obstacle& obstacle : diagnosis.obstacles) {
    obstacles.push_back({{"problem", obstacle.problem}, {"fix", obstacle.fix}});
  }
  if (machine.ibs) {
    ibs = {{"terms", names_in(machine.ibs->formats)}, {"caps", names_in(machine.ibs->caps)}};
  }
  print_json({{"schema", 1},
              {"cpu",
               {{"name", machine.cpu.name},
                {"vendor", machine.cpu.vendor},
                {"family", machine.cpu.family},
                {"model", machine.cpu.model},
                {"generation", generation.empty() ? Json() : Json(generation)},
                {"virtual", machine.cpu.is_virtual}}},
              {"kernel",
               {{"release", diagnosis.kernel_release},
                {"perf_event_paranoid", machine.paranoid ? Json(*machine.paranoid) : Json()},
                {"kptr_restrict", machine.kptr_restrict},
                {"max_sample_rate", machine.max_sample_rate}}},
              {"privileged", machine.privileged},
              {"ibs", ibs},
              {"source", run ? Json(source_name(run->source)) : Json()},
              {"rung", run && run->rung ? Json(static_cast<int>(*run->rung)) : Json()},
              {"hardware_counters", diagnosis.has_counters},
              {"branch_stacks", diagnosis.has_branch_stacks},
              {"watchpoints", diagnosis.has_watchpoints},
              {"blind_spots", diagnosis.blind_spots},
              {"obstacles", obstacles},
              {"self_test", test != nullptr ? self_test_json(*test) : Json()}},
             out);
}

}  // namespace amdmem::render
