#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "amdmem/analysis/data_source_text.h"
#include "analysis/report/keys/sort_keys.h"

namespace amdmem::analysis {
namespace {

using perfdata::Sample;

template <auto Field>
Probe field_token(KeyedSample& keyed) {
  return {keyed.sample().*Field};
}

Label not_available() { return {"N/A"}; }

// Tasks

Label task_label(KeyedSample& keyed, uint32_t id) {
  const auto& spaces = keyed.spaces();
  return {.text = fmt::format("{}:{}", static_cast<int32_t>(id),
                              spaces.comm_name(spaces.comm_of(id, UINT64_MAX), id)),
          .identity = std::to_string(keyed.source.number)};
}
Label thread_label(KeyedSample& keyed) { return task_label(keyed, keyed.sample().tid); }
Label process_label(KeyedSample& keyed) { return task_label(keyed, keyed.sample().pid); }

Probe comm_probe(KeyedSample& keyed) {
  const Sample& sample = keyed.sample();
  const symbols::CommId comm = keyed.spaces().comm_of(sample.tid, sample.time);
  return {comm, comm == symbols::kUnknownComm ? sample.tid : 0};
}
Label comm_label(KeyedSample& keyed) {
  return {keyed.spaces().comm_name(comm_probe(keyed).token, keyed.sample().tid)};
}

Label cgroup_label(KeyedSample& keyed) {
  if (keyed.sample().cgroup == 0) return not_available();
  const std::string_view path = keyed.spaces().cgroup_path(keyed.sample().cgroup);
  return {std::string(path.empty() ? "unknown" : path)};
}

// Places and times

const perfdata::Features& features(const KeyedSample& keyed) {
  return keyed.source.session.recording().features();
}

Label cpu_label(KeyedSample& keyed) {
  const uint32_t cpu = keyed.sample().cpu;
  return {cpu == perfdata::kNone ? "-001" : fmt::format("{:03}", cpu)};
}

Label socket_label(KeyedSample& keyed) {
  const auto& places = features(keyed).cpu_places;
  if (keyed.sample().cpu >= places.size()) return {"-001"};
  return {fmt::format("{:03}", places[keyed.sample().cpu].socket)};
}

Label node_label(KeyedSample& keyed) {
  for (const perfdata::NumaNode& node : features(keyed).numa_nodes) {
    if (std::binary_search(node.cpus.begin(), node.cpus.end(), keyed.sample().cpu)) {
      return {std::to_string(node.id)};
    }
  }
  return not_available();
}

Probe memory_block_probe(KeyedSample& keyed) {
  const uint64_t size = features(keyed).memory_block_size, address = keyed.sample().phys_addr;
  return size == 0 || address == 0 ? Probe{} : Probe{address / size, 1};
}
Label data_node_label(KeyedSample& keyed) {
  const Probe probe = memory_block_probe(keyed);
  for (const perfdata::MemoryNode& node : features(keyed).memory_nodes) {
    if (probe.second_token != 0 && probe.token / 64 < node.blocks.size() &&
        bit_field(node.blocks[probe.token / 64], probe.token % 64, 1) != 0) {
      return {std::to_string(node.id)};
    }
  }
  return not_available();
}

Probe time_probe(KeyedSample& keyed) {
  const uint64_t time = keyed.sample().time;
  return {.number = time - time % keyed.source.query.time_quantum};
}
Label time_label(KeyedSample& /*keyed*/) { return {.style = NumberStyle::kSeconds}; }

// Memory

Probe source_probe(KeyedSample& keyed) { return {keyed.sample().data_src.word}; }
template <auto Text>
Label source_label(KeyedSample& keyed) {
  return {Text(keyed.sample().data_src)};
}

template <auto Field>
Probe latency_probe(KeyedSample& keyed) {
  return {.token = keyed.event().is_timer_tick(), .number = keyed.sample().*Field};
}
template <NumberStyle Style>
Label latency_label(KeyedSample& keyed) {
  return keyed.event().is_timer_tick() ? not_available() : Label{.style = Style};
}
template <auto Field, NumberStyle Style>
constexpr SortKey latency_key(std::string_view name, std::string_view header) {
  return {name, header, latency_probe<Field>, latency_label<Style>, 1, 8 * sizeof(Sample{}.*Field)};
}

// Samples without a physical address make one row.
Probe physical_probe(KeyedSample& keyed) {
  const uint64_t address = keyed.sample().phys_addr;
  return {.token = static_cast<uint64_t>(address == 0 ? '.' : keyed.level()), .number = address};
}
Label physical_label(KeyedSample& keyed) {
  return {fmt::format("[{:c}] ", static_cast<char>(physical_probe(keyed).token)),
          NumberStyle::kAddress, std::to_string(keyed.source.number)};
}

template <auto Field>
Label page_size_label(KeyedSample& keyed) {
  return {page_size_text(keyed.sample().*Field)};
}

// Branches

Probe branch_probe(KeyedSample& keyed) { return {keyed.branch().flags}; }
Label label_or_not_available(std::string_view text) {
  return {std::string(text.empty() ? "N/A" : text)};
}
Label mispredict_label(KeyedSample& keyed) {
  if (keyed.branch().predicted()) return {"N"};
  return label_or_not_available(keyed.branch().mispredicted() ? "Y" : "");
}
Label speculation_label(KeyedSample& keyed) {
  return label_or_not_available(keyed.branch().speculation());
}
Label branch_type_label(KeyedSample& keyed) {
  return label_or_not_available(keyed.branch().type());
}
Label in_tx_label(KeyedSample& keyed) { return {keyed.branch().in_transaction() ? "T" : "."}; }
Label abort_label(KeyedSample& keyed) { return {keyed.branch().aborted() ? "A" : "."}; }
Label cycles_label(KeyedSample& keyed) {
  return {keyed.branch().cycles() == 0 ? "-" : std::to_string(keyed.branch().cycles())};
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
