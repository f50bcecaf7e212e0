#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "amdmem/analysis/data_source_text.h"
#include "sort_keys.h"

namespace amdmem::analysis {
namespace {

using perfdata::Sample;

template <auto Field>
Probe field_token(Subject& subject) {
  return {subject.sample().*Field};
}

Label not_available() { return {"N/A"}; }

// Tasks

Label task_label(Subject& subject, uint32_t id) {
  const auto& spaces = subject.spaces();
  return {.text = fmt::format("{}:{}", static_cast<int32_t>(id),
                              spaces.comm_name(spaces.comm_of(id, UINT64_MAX), id)),
          .identity = std::to_string(subject.source.number)};
}
Label thread_label(Subject& subject) { return task_label(subject, subject.sample().tid); }
Label process_label(Subject& subject) { return task_label(subject, subject.sample().pid); }

Probe comm_probe(Subject& subject) {
  const Sample& sample = subject.sample();
  const symbols::CommId comm = subject.spaces().comm_of(sample.tid, sample.time);
  return {comm, comm == symbols::kUnknownComm ? sample.tid : 0};
}
Label comm_label(Subject& subject) {
  return {subject.spaces().comm_name(comm_probe(subject).token, subject.sample().tid)};
}

Label cgroup_label(Subject& subject) {
  if (subject.sample().cgroup == 0) return not_available();
  const std::string_view path = subject.spaces().cgroup_path(subject.sample().cgroup);
  return {std::string(path.empty() ? "unknown" : path)};
}

// Places and times

const perfdata::Features& features(const Subject& subject) {
  return subject.source.session.recording().features();
}

Label cpu_label(Subject& subject) {
  const uint32_t cpu = subject.sample().cpu;
  return {cpu == perfdata::kNone ? "-001" : fmt::format("{:03}", cpu)};
}

Label socket_label(Subject& subject) {
  const auto& places = features(subject).cpu_places;
  if (subject.sample().cpu >= places.size()) return {"-001"};
  return {fmt::format("{:03}", places[subject.sample().cpu].socket)};
}

Label node_label(Subject& subject) {
  for (const perfdata::NumaNode& node : features(subject).numa_nodes) {
    if (std::binary_search(node.cpus.begin(), node.cpus.end(), subject.sample().cpu)) {
      return {std::to_string(node.id)};
    }
  }
  return not_available();
}

Probe memory_block_probe(Subject& subject) {
  const uint64_t size = features(subject).memory_block_size, address = subject.sample().phys_addr;
  return size == 0 || address == 0 ? Probe{} : Probe{address / size, 1};
}
Label data_node_label(Subject& subject) {
  const Probe probe = memory_block_probe(subject);
  for (const perfdata::MemoryNode& node : features(subject).memory_nodes) {
    if (probe.second_token != 0 && probe.token / 64 < node.blocks.size() &&
        bit_field(node.blocks[probe.token / 64], probe.token % 64, 1) != 0) {
      return {std::to_string(node.id)};
    }
  }
  return not_available();
}

Probe time_probe(Subject& subject) {
  const uint64_t time = subject.sample().time;
  return {.number = time - time % subject.source.query.time_quantum};
}
Label time_label(Subject& /*subject*/) { return {.style = NumberStyle::kSeconds}; }

// Memory

Probe source_probe(Subject& subject) { return {subject.sample().data_src.word}; }
template <auto Text>
Label source_label(Subject& subject) {
  return {Text(subject.sample().data_src)};
}

template <auto Field>
Probe latency_probe(Subject& subject) {
  return {.token = subject.event().is_timer_tick(), .number = subject.sample().*Field};
}
template <NumberStyle Style>
Label latency_label(Subject& subject) {
  return subject.event().is_timer_tick() ? not_available() : Label{.style = Style};
}
template <auto Field, NumberStyle Style>
constexpr SortKey latency_key(std::string_view name, std::string_view header) {
  return {name, header, latency_probe<Field>, latency_label<Style>, 1, 8 * sizeof(Sample{}.*Field)};
}

// Samples without a physical address make one row.
Probe physical_probe(Subject& subject) {
  const uint64_t address = subject.sample().phys_addr;
  return {.token = static_cast<uint64_t>(address == 0 ? '.' : subject.level()), .number = address};
}
Label physical_label(Subject& subject) {
  return {fmt::format("[{:c}] ", static_cast<char>(physical_probe(subject).token)),
          NumberStyle::kAddress, std::to_string(subject.source.number)};
}

template <auto Field>
Label page_size_label(Subject& subject) {
  return {page_size_text(subject.sample().*Field)};
}

// Branches

Probe branch_probe(Subject& subject) { return {subject.branch().flags}; }
Label or_not_available(std::string_view text) { return {std::string(text.empty() ? "N/A" : text)}; }
Label mispredict_label(Subject& subject) {
  if (subject.branch().predicted()) return {"N"};
  return or_not_available(subject.branch().mispredicted() ? "Y" : "");
}
Label speculation_label(Subject& subject) {
  return or_not_available(subject.branch().speculation());
}
Label branch_type_label(Subject& subject) { return or_not_available(subject.branch().type()); }
Label in_tx_label(Subject& subject) { return {subject.branch().in_transaction() ? "T" : "."}; }
Label abort_label(Subject& subject) { return {subject.branch().aborted() ? "A" : "."}; }
Label cycles_label(Subject& subject) {
  return {subject.branch().cycles() == 0 ? "-" : std::to_string(subject.branch().cycles())};
}

constexpr auto kEach = NumberStyle::kDecimal, kTotal = NumberStyle::kTotal;

// A narrow label has bits for every text that its field can spell.
constexpr SortKey kSampleKeys[] = {
    {"pid", "Pid:Command", field_token<&Sample::tid>, thread_label},
    {"comm", "Command", comm_probe, comm_label},
    {"cpu", "CPU", field_token<&Sample::cpu>, cpu_label},
    {"socket", "Socket", field_token<&Sample::cpu>, socket_label},
    {"cgroup", "Cgroup", field_token<&Sample::cgroup>, cgroup_label},
    {"time", "Time", time_probe, time_label, 0, 64},
    {"tid", "Tid:Command", field_token<&Sample::tid>, thread_label},
    {"tgid", "Tgid:Command", field_token<&Sample::pid>, process_label},
    {"node", "Node", field_token<&Sample::cpu>, node_label},
    latency_key<&Sample::weight, kEach>("local_weight", "Local Weight"),
    latency_key<&Sample::weight, kTotal>("weight", "Weight"),
    latency_key<&Sample::instruction_latency, kEach>("local_ins_lat", "Local INSTR Latency"),
    latency_key<&Sample::instruction_latency, kTotal>("ins_lat", "INSTR Latency"),
    latency_key<&Sample::retire_latency, kEach>("local_p_stage_cyc", "Local Retire Latency"),
    latency_key<&Sample::retire_latency, kTotal>("p_stage_cyc", "Retire Latency"),
    latency_key<&Sample::retire_latency, kEach>("local_retire_lat", "Local Retire Latency"),
    latency_key<&Sample::retire_latency, kTotal>("retire_lat", "Retire Latency"),
    {"mem", "Memory access", source_probe, source_label<level_text>, 13},
    {"snoop", "Snoop", source_probe, source_label<snoop_text>, 7},
    {"tlb", "TLB access", source_probe, source_label<tlb_text>, 7},
    {"locked", "Locked", source_probe, source_label<lock_text>, 2},
    {"blocked", "Blocked", source_probe, source_label<blocked_text>, 2},
    {"op", "Operation", source_probe, source_label<op_text>, 3},
    {"phys_daddr", "Data Physical Address", physical_probe, physical_label, kNameBits, 64},
    {"data_page_size", "Data Page Size", field_token<&Sample::data_page_size>,
     page_size_label<&Sample::data_page_size>},
    {"code_page_size", "Code Page Size", field_token<&Sample::code_page_size>,
     page_size_label<&Sample::code_page_size>},
    {"data_node", "Data Node", memory_block_probe, data_node_label},
    {"mispredict", "Branch Mispredicted", branch_probe, mispredict_label, 2, 0, true},
    {"speculation", "Speculation", branch_probe, speculation_label, 2, 0, true},
    {"branch_type", "Branch Type", branch_probe, branch_type_label, 5, 0, true},
    {"in_tx", "Branch in transaction", branch_probe, in_tx_label, 1, 0, true},
    {"abort", "Transaction abort", branch_probe, abort_label, 1, 0, true},
    {"cycles", "Basic Block Cycles", branch_probe, cycles_label, 16, 0, true},
};

}  // namespace

std::span<const SortKey> sample_keys() { return kSampleKeys; }

const SortKey* find_sort_key(std::string_view typed) {
  const std::string wanted = absl::AsciiStrToLower({typed.data(), typed.size()});
  const SortKey* by_prefix = nullptr;
  for (const auto keys : {address_keys(), sample_keys()}) {
    for (const SortKey& key : keys) {
      if (key.name == wanted) return &key;
      if (by_prefix == nullptr && key.name.starts_with(wanted)) by_prefix = &key;
    }
  }
  return by_prefix;
}

std::vector<std::string> sort_key_names() {
  std::vector<std::string> names;
  for (const auto keys : {address_keys(), sample_keys()}) {
    for (const SortKey& key : keys) names.emplace_back(key.name);
  }
  return names;
}

}  // namespace amdmem::analysis
