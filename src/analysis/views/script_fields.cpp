#include "amdmem/analysis/script_fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "amdmem/base/text.h"

namespace amdmem::analysis {
namespace {

using perfdata::Event;
using F = ScriptField;

struct FieldRow {
  std::string_view name;
  uint64_t needs = 0;  // any one of these sample fields
};

// In the order of ScriptField.
constexpr FieldRow kFields[] = {
    {"comm"},
    {"pid", PERF_SAMPLE_TID},
    {"tid", PERF_SAMPLE_TID},
    {"cpu", PERF_SAMPLE_CPU},
    {"misc"},
    {"time", PERF_SAMPLE_TIME},
    {"period"},
    {"event"},
    {"addr", PERF_SAMPLE_ADDR},
    {"data_src", PERF_SAMPLE_DATA_SRC},
    {"weight", PERF_SAMPLE_WEIGHT_TYPE},
    {"ins_lat", PERF_SAMPLE_WEIGHT_STRUCT},
    {"retire_lat", PERF_SAMPLE_WEIGHT_STRUCT},
    {"cgroup", PERF_SAMPLE_CGROUP},
    {"ip", PERF_SAMPLE_IP},
    {"sym"},
    {"symoff"},
    {"dso"},
    {"dsoff"},
    {"srcline", PERF_SAMPLE_IP},
    {"iregs", PERF_SAMPLE_REGS_INTR},
    {"uregs", PERF_SAMPLE_REGS_USER},
    {"brstack"},
    {"brstacksym"},
    {"brstackoff"},
    {"phys_addr", PERF_SAMPLE_PHYS_ADDR},
    {"data_page_size", PERF_SAMPLE_DATA_PAGE_SIZE},
    {"code_page_size", PERF_SAMPLE_CODE_PAGE_SIZE},
};

template <class... Fields>
constexpr uint32_t bits(Fields... fields) {
  return ((1U << static_cast<int>(fields)) | ...);
}

uint32_t default_fields(const Event& event) {
  constexpr uint32_t kWhen = bits(F::kComm, F::kTid, F::kCpu, F::kTime, F::kEvent);
  constexpr uint32_t kWhere = bits(F::kIp, F::kSym, F::kSymOff, F::kDso);
  constexpr uint32_t kMemory = bits(F::kAddr, F::kDataSrc, F::kWeight, F::kInsLat, F::kPhysAddr,
                                    F::kDataPageSize, F::kCodePageSize);
  if (event.attr.type == PERF_TYPE_TRACEPOINT) {
    return kWhen | (event.has(PERF_SAMPLE_CALLCHAIN) ? kWhere : 0);
  }
  return kWhen | kWhere | bits(F::kPeriod) | (event.attr.type == PERF_TYPE_RAW ? kMemory : 0);
}

uint32_t field_bit(std::string_view name) {
  for (size_t i = 0; i < std::size(kFields); ++i) {
    if (kFields[i].name == name) return 1U << i;
  }
  throw UsageError(fmt::format("amdmem script has no field '{}'", name),
                   "the fields are " + join(script_field_names(), ", "));
}

struct Request {
  std::optional<uint32_t> type;  // of the events that it is for
  bool replaces = true;
  uint32_t added = 0, removed = 0;
};

Request parse_request(std::string_view text) {
  static constexpr std::array<std::string_view, 6> kTypes{"hw",    "sw",  "trace",
                                                          "cache", "raw", "break"};
  Request request;
  if (const size_t colon = text.find(':'); colon != std::string_view::npos) {
    request.type = std::find(kTypes.begin(), kTypes.end(), text.substr(0, colon)) - kTypes.begin();
    if (request.type == kTypes.size()) {
      throw UsageError(fmt::format("-F has no event type '{}'", text.substr(0, colon)),
                       "the types are hw, sw, trace, cache, raw and break");
    }
    text.remove_prefix(colon + 1);
  }
  request.replaces = !text.starts_with('+') && !text.starts_with('-');
  bool removing = false;
  for (std::string_view name : split(text, ',')) {
    const bool has_sign = name[0] == '+' || name[0] == '-';
    if (has_sign && request.replaces) {
      throw UsageError("-F cannot mix +FIELD or -FIELD with a list of fields",
                       "give the whole list, or only changes to the default");
    }
    if (has_sign) removing = name[0] == '-';
    (removing ? request.removed : request.added) |= field_bit(name.substr(has_sign ? 1 : 0));
  }
  if (!request.type && request.added == 0 && request.removed == 0) {
    throw UsageError("-F names no field", "give fields such as comm,tid,addr,ip,sym");
  }
  return request;
}

uint32_t available_fields(const Event& event) {
  uint32_t fields = 0;
  for (size_t i = 0; i < std::size(kFields); ++i) {
    const uint64_t needs = kFields[i].needs;
    if (needs == PERF_SAMPLE_WEIGHT_TYPE ? event.has_latency() : needs == 0 || event.has(needs))
      fields |= 1U << i;
  }
  return fields;
}

bool is_page_fault(const perf_event_attr& attr) {
  return attr.type == PERF_TYPE_SOFTWARE && (attr.config == PERF_COUNT_SW_PAGE_FAULTS ||
                                             attr.config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
                                             attr.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

std::string register_name(const std::string& arch, unsigned number) {
  static const auto kX86 = split(
      "AX BX CX DX SI DI BP SP IP FLAGS CS SS DS ES FS GS R8 R9 R10 R11 R12 R13 R14 R15", ' ');
  static const auto kArm = split("lr sp pc", ' ');
  static const auto kPower =
      split("nip msr orig_r3 ctr link xer ccr softe trap dar dsisr sier mmcra", ' ');
  const auto from = [](const std::vector<std::string_view>& names, unsigned index) {
    return std::string(index < names.size() ? names[index] : "unknown");
  };
  if (arch == "aarch64" || arch == "arm64") {
    return number < 30 ? fmt::format("x{}", number) : from(kArm, number - 30);
  }
  if (arch.starts_with("ppc")) {
    return number < 32 ? fmt::format("r{}", number) : from(kPower, number - 32);
  }
  const bool x86 = arch.empty() || arch == "x86_64" || arch.ends_with("86");
  return x86 ? from(kX86, number) : fmt::format("r{}", number);
}

}  // namespace

std::vector<std::string> script_field_names() {
  std::vector<std::string> names;
  for (const FieldRow& field : kFields) names.emplace_back(field.name);
  return names;
}

std::vector<std::string> register_names(const perfdata::Recording& recording, uint64_t mask) {
  std::vector<std::string> names;
  for (; mask != 0; mask &= mask - 1) {
    names.push_back(register_name(recording.features().arch, std::countr_zero(mask)));
  }
  return names;
}

std::vector<ScriptEvent> choose_script_fields(const perfdata::Recording& recording,
                                              const std::vector<std::string>& requests) {
  std::vector<Request> parsed;
  for (const std::string& text : requests) parsed.push_back(parse_request(text));
  std::vector<ScriptEvent> events;
  uint32_t asked = 0, available = 0;
  for (const Event& event : recording.events()) {
    uint32_t fields = default_fields(event) & available_fields(event);
    for (const Request& request : parsed) {
      if (request.type && *request.type != event.attr.type) continue;
      fields = ((request.replaces ? 0 : fields) | request.added) & ~request.removed;
      asked = (asked | request.added) & ~request.removed;
    }
    if ((fields & bits(F::kDsoOff)) != 0) fields |= bits(F::kDso);
    available |= available_fields(event);
    events.push_back({fields, event.name, event.has(PERF_SAMPLE_CALLCHAIN),
                      event.has(PERF_SAMPLE_STACK_USER), is_page_fault(event.attr),
                      register_names(recording, event.attr.sample_regs_user),
                      register_names(recording, event.attr.sample_regs_intr)});
  }
  if (const uint32_t missing = asked & ~available; missing != 0) {
    throw Error(fmt::format("cannot print the field '{}': the samples of {} do not have it",
                            kFields[std::countr_zero(missing)].name, recording.path()),
                "leave it out of -F; amdmem report --header-only shows what was recorded");
  }
  return events;
}

}  // namespace amdmem::analysis
