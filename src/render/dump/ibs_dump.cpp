#include <fmt/format.h>

#include <initializer_list>

#include "amdmem/pmu/capabilities.h"
#include "render/dump/sample_dump.h"

// The registers' fields, under the names that AMD's manuals and perf use.
namespace amdmem::render {
namespace {

using DumpLines = std::vector<std::string>;

enum Capability : unsigned {
  kBranchTarget = 5,
  kFetchExtension = 9,
  kData4 = 10,
  kZen4 = 11,
  kLoadLatency = 12,
  kStreamingStore = 16,
  kPageSize = 19
};

struct Machine {
  uint32_t capabilities = 0;
  bool has_zen3_errata = false;  // 1238, 1293 and 1347

  [[nodiscard]] bool has(Capability bit) const { return bit_field(capabilities, bit, 1) != 0; }
};

// One register's line, built a field at a time.
class Register {
 public:
  Register(std::string_view name, uint64_t value, DumpLines& lines)
      : value_(value), line_(lines.emplace_back(fmt::format("{:<15} {:016x}", name, value))) {}

  struct Field {
    std::string_view name;
    unsigned first_bit, width = 1;
  };

  [[nodiscard]] uint64_t bits(unsigned first_bit, unsigned width = 1) const {
    return bit_field(value_, first_bit, width);
  }
  template <class Value>
  void show(std::string_view name, const Value& value) {
    line_ += fmt::format(" {} {}", name, value);
  }
  void show(std::initializer_list<Field> fields) {
    for (const Field& field : fields) show(field.name, bits(field.first_bit, field.width));
  }

 private:
  uint64_t value_;
  std::string& line_;  // no other line is added while this one is built
};

void add_address(std::string_view name, uint64_t address, DumpLines& lines) {
  const Register line(name, address, lines);
}

std::string_view page_size(uint64_t code) {
  return std::array<std::string_view, 4>{"4KB", "2MB", "1GB", "RESERVED"}[code];
}

void add_op_control(Register control, const Machine& machine) {
  control.show("MaxCnt", (control.bits(20, 7) << 16 | control.bits(0, 16)) << 4);
  if (machine.has(kZen4)) control.show({{"L3MissOnly", 16}});
  control.show({{"En", 17}, {"Val", 18}});
  control.show("CntCtl", control.bits(19) != 0 ? "1=uOps" : "0=cycles");
  control.show({{"CurCnt", 32, 27}});
  if (machine.has(kLoadLatency)) control.show({{"LdLatThrsh", 59, 4}, {"LdLatEn", 63}});
}

void add_op_data(Register data) {
  data.show({{"CompToRetCtr", 0, 16}, {"TagToRetCtr", 16, 16}});
  if (data.bits(37) != 0) data.show({{"OpReturn", 34}, {"OpBrnTaken", 35}, {"OpBrnMisp", 36}});
  data.show({{"BrnRet", 37}, {"RipInvalid", 38}, {"BrnFuse", 39}, {"Microcode", 40}});
}

std::string_view source_meaning(uint64_t source, bool zen4) {
  if (source == 3) return "DRAM";
  if (!zen4) {
    return source == 2   ? "Local node cache"
           : source == 4 ? "Remote node cache"
           : source == 7 ? "Other"
                         : "(reserved)";
  }
  switch (source) {
    case 1:
      return "Local L3 or other L1/L2 in CCX";
    case 2:
      return "Another CCX cache in the same NUMA node";
    case 5:
      return "Another CCX cache in a different NUMA node";
    case 6:
      return "Long-latency DIMM";
    case 7:
      return "MMIO/Config/PCI/APIC";
    case 8:
      return "Extension Memory";
    case 12:
      return "Coherent Memory of a different processor type";
    default:
      return "(reserved)";
  }
}

void add_op_data2(Register data, const Machine& machine) {
  const bool zen4 = machine.has(kZen4);
  const uint64_t source = data.bits(0, 3) | (zen4 ? data.bits(6, 2) << 3 : 0);
  if (source == 2 || (zen4 && (source == 1 || source == 5))) {
    data.show("CacheHitSt", data.bits(5) != 0 ? "1=O-State" : "0=M-state");
  }
  data.show({{"RmtNode", 4}});
  if (machine.has(kStreamingStore)) data.show({{"StrmSt", 8}, {"RmtSocket", 9}});
  if (source != 0) data.show("DataSrc", fmt::format("{}={}", source, source_meaning(source, zen4)));
}

void add_op_data3(Register data, const Machine& machine, bool distrusted) {
  data.show({{"LdOp", 0}, {"StOp", 1}});
  const bool sizes_by_bit = !machine.has(kPageSize);
  if (sizes_by_bit || data.bits(18) != 0) data.show({{"DcL1TlbMiss", 2}, {"DcL2TlbMiss", 3}});
  if (sizes_by_bit) {
    data.show({{"DcL1TlbHit2M", 4}, {"DcL1TlbHit1G", 5}, {"DcL2TlbHit2M", 6}});
  } else if (data.bits(18) != 0) {
    data.show("DcPageSize", page_size(data.bits(4, 2)));
  }
  data.show({{"DcMiss", 7},
             {"DcMisAcc", 8},
             {"DcWcMemAcc", 13},
             {"DcUcMemAcc", 14},
             {"DcLockedOp", 15},
             {"DcMissNoMabAlloc", 16},
             {"DcLinAddrValid", 17},
             {"DcPhyAddrValid", 18}});
  if (sizes_by_bit) data.show({{"DcL2TlbHit1G", 19}});
  if (!distrusted) data.show({{"L2Miss", 20}});
  data.show({{"SwPf", 21}});
  if (const uint64_t width = data.bits(22, 4); width != 0) {
    data.show("OpMemWidth", fmt::format("{} bytes", 1 << (width - 1)));
  }
  if (!distrusted) data.show({{"OpDcMissOpenMemReqs", 26, 6}});
  data.show({{"DcMissLat", 32, 16}, {"TlbRefillLat", 48, 16}});
}

bool add_op(Words words, const Machine& machine, DumpLines& lines) {
  enum { kControl, kRip, kData, kData2, kData3, kLinear, kPhysical, kFirstOptional };
  if (words.size() < kFirstOptional || bit_field(words[kControl], 17, 2) != 3) return false;
  const auto is_set = [&](size_t word, unsigned bit) {
    return bit_field(words[word], bit, 1) != 0;
  };
  const bool distrusted = machine.has_zen3_errata && (is_set(kData3, 16) || is_set(kData3, 21));
  add_op_control({"ibs_op_ctl:", words[kControl], lines}, machine);
  if (!is_set(kData, 38)) add_address("IbsOpRip:", words[kRip], lines);
  add_op_data({"ibs_op_data:", words[kData], lines});
  if (!distrusted) add_op_data2({"ibs_op_data2:", words[kData2], lines}, machine);
  add_op_data3({"ibs_op_data3:", words[kData3], lines}, machine, distrusted);
  if (is_set(kData3, 17)) add_address("IbsDCLinAd:", words[kLinear], lines);
  if (is_set(kData3, 18)) add_address("IbsDCPhysAd:", words[kPhysical], lines);
  size_t next = kFirstOptional;
  if (machine.has(kBranchTarget) && next < words.size()) {
    if (is_set(kData, 37) && words[next] != 0) add_address("IbsBrTarget:", words[next], lines);
    ++next;
  }
  if (machine.has(kData4) && next < words.size()) {
    Register("ibs_op_data4:", words[next], lines).show({{"LdResync", 0}});
  }
  return true;
}

void add_fetch_control(Register control, const Machine& machine) {
  control.show("MaxCnt", control.bits(0, 16) << 4);
  control.show("Cnt", control.bits(16, 16) << 4);
  control.show({{"Lat", 32, 16}, {"En", 48}, {"Val", 49}, {"Comp", 50}});
  if (!machine.has_zen3_errata) control.show({{"IcMiss", 51}});
  control.show({{"PhyAddrValid", 52}});
  if (const uint64_t size = control.bits(53, 2); control.bits(52) != 0) {
    const bool shifted = machine.has_zen3_errata && size != 0;
    control.show("L1TlbPgSz", !shifted    ? page_size(size)
                              : size == 1 ? "16KB"
                                          : page_size(size - 1));
  }
  control.show({{"L1TlbMiss", 55}, {"L2TlbMiss", 56}, {"RandEn", 57}});
  if (control.bits(50) != 0) control.show({{"L2Miss", 58}});
  if (machine.has(kZen4))
    control.show({{"L3MissOnly", 59}, {"FetchOcMiss", 60}, {"FetchL3Miss", 61}});
}

bool add_fetch(Words words, const Machine& machine, DumpLines& lines) {
  enum { kControl, kLinear, kPhysical, kExtension };
  if (words.size() < kExtension || bit_field(words[kControl], 48, 2) != 3) return false;
  add_fetch_control({"ibs_fetch_ctl:", words[kControl], lines}, machine);
  add_address("IbsFetchLinAd:", words[kLinear], lines);
  if (bit_field(words[kControl], 52, 1) != 0)
    add_address("IbsFetchPhysAd:", words[kPhysical], lines);
  if (machine.has(kFetchExtension) && words.size() > kExtension) {
    Register("ic_ibs_ext_ctl:", words[kExtension], lines).show({{"IbsItlbRefillLat", 0, 16}});
  }
  return true;
}

}  // namespace

bool describe_ibs_registers(const perfdata::Features& features, const perfdata::Event& event,
                            Bytes raw, DumpLines& lines) {
  if (raw.size() < sizeof(uint32_t)) return false;
  const pmu::CpuModel cpu = pmu::parse_cpu_id(features.cpuid);
  const Machine machine{load<uint32_t>(raw.data()), cpu.has_erratum_1293()};
  const Words words(raw.subspan(sizeof(uint32_t)));
  const auto pmu = features.pmu_names.find(event.attr.type);
  const std::string& name = pmu == features.pmu_names.end() ? event.name : pmu->second;
  if (name.starts_with("ibs_fetch")) return add_fetch(words, machine, lines);
  // On AMD, a precise core event is served by IBS.
  const bool is_op = name.starts_with("ibs_op") || event.role() == perfdata::EventRole::kIbs ||
                     (event.attr.precise_ip > 0 && cpu.is_amd());
  return is_op && add_op(words, machine, lines);
}

}  // namespace amdmem::render
