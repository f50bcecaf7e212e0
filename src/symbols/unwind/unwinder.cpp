#include "symbols/unwind/unwinder.h"

#if AMDMEM_HAS_X86
#include <asm/perf_regs.h>
#include <libunwind-x86_64.h>

#include "symbols/unwind/eh_frame.h"

// libunwind exports this for remote unwinders, but declares it in no header.
extern "C" int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t*,
                                                  unw_proc_info_t*, int, void*);
#endif

namespace amdmem::symbols {
namespace {

constexpr const char* kCannotUnwind =
    "saved stacks can be unwound only on and for x86-64; record with --call-graph fp instead";

}  // namespace

#if AMDMEM_HAS_X86

// The sampled process, as libunwind's accessors see it.
struct Unwinder::Target {
  const AddressSpaces& spaces;
  ObjectFiles& files;
  std::unique_ptr<unw_addr_space, void (*)(unw_addr_space_t)> space{nullptr,
                                                                    unw_destroy_addr_space};
  std::vector<const ElfFile*> binaries;  // by object, saving the lock that `files` takes
  std::map<const ElfFile*, std::vector<FrameDescription>> descriptions;  // by address
  // libunwind caches by address. These are the mappings that its cache was filled from.
  std::map<uint64_t, const Mapping*> cached_code;

  const perfdata::Sample* sample = nullptr;
  uint64_t register_mask = 0;
  ImageId image = kUnknownImage;
  const ElfFile* file = nullptr;  // whose .eh_frame is being read
  uint64_t bias = 0;
  std::array<int32_t, 2> table_entry{};

  [[nodiscard]] std::optional<uint64_t> saved_register(int number) const {
    const size_t index = std::popcount(register_mask & ((uint64_t{1} << number) - 1));
    if ((register_mask >> number & 1) == 0 || index >= sample->user_registers.values.size())
      return std::nullopt;
    return sample->user_registers.values[index];
  }

  const ElfFile* binary(const Mapping& mapping) {
    if (binaries[mapping.object] == nullptr)
      binaries[mapping.object] = files.binary(mapping.object);
    return binaries[mapping.object];
  }

  // A cached rule that is an expression, as in a signal frame or a PLT, is read anew at each use.
  void read_from(Place code) {
    file = binary(*code.mapping);
    const auto own =
        file != nullptr ? file->address_of(code.mapping->offset_of(code.address)) : std::nullopt;
    if (!own) file = nullptr;
    bias = code.address - own.value_or(0);
  }

  void flush_if_remapped(const Mapping& mapping) {
    const auto after = cached_code.lower_bound(mapping.end);
    if (after != cached_code.begin() && std::prev(after)->second->end > mapping.start) {
      const Mapping& old = *std::prev(after)->second;
      if (old.start == mapping.start && old.object == mapping.object &&
          old.file_offset == mapping.file_offset)
        return;
      unw_flush_cache(space.get(), 0, 0);
      cached_code.clear();
    }
    cached_code[mapping.start] = &mapping;
  }
};

namespace {

using Target = Unwinder::Target;

constexpr size_t kMaxUnwoundFrames = 127;  // as the kernel's perf_event_max_stack
// Where libunwind is told that a search table is: no process has memory there.
constexpr uint64_t kTableAddress = uint64_t{1} << 62;

int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t* info, int need_rules,
                   void* context) {
  auto& target = *static_cast<Target*>(context);
  const Mapping* mapping = target.spaces.find(target.image, target.sample->time, ip, false);
  const ElfFile* file = mapping != nullptr ? target.binary(*mapping) : nullptr;
  const auto address = file != nullptr ? file->address_of(mapping->offset_of(ip)) : std::nullopt;
  // Any other answer makes libunwind guess by the frame pointer, which only generated code merits.
  if (!address)
    return mapping != nullptr && mapping->kind == MappingKind::kJit ? -UNW_ENOINFO : -UNW_EINVAL;
  const auto [known, added] = target.descriptions.try_emplace(file);
  auto& table = known->second;
  if (added) {
    table = read_eh_frame(*file);
    std::sort(table.begin(), table.end(),
              [](const auto& a, const auto& b) { return a.code.start < b.code.start; });
  }
  const auto after =
      std::partition_point(table.begin(), table.end(),
                           [&](const FrameDescription& d) { return d.code.start <= *address; });
  if (after == table.begin() || !after[-1].code.contains(*address)) return -UNW_ENOINFO;
  // A table of the one entry, since a static program has no .eh_frame_hdr.
  target.file = file;
  target.bias = ip - *address;
  target.table_entry = {0, static_cast<int32_t>(after[-1].address - after[-1].code.start)};
  unw_dyn_info_t dynamic{};
  dynamic.format = UNW_INFO_FORMAT_REMOTE_TABLE;
  dynamic.start_ip = after[-1].code.start + target.bias;
  dynamic.end_ip = after[-1].code.end + target.bias;
  dynamic.u.rti.segbase = dynamic.start_ip;
  dynamic.u.rti.table_data = kTableAddress;
  dynamic.u.rti.table_len = 1;
  return UNW_OBJ(dwarf_search_unwind_table)(space, ip, &dynamic, info, need_rules, context);
}

int access_memory(unw_addr_space_t /*space*/, unw_word_t address, unw_word_t* value, int write,
                  void* context) {
  const auto& target = *static_cast<const Target*>(context);
  if (write != 0) return -UNW_EINVAL;
  const Bytes stack = target.sample->user_stack;
  const uint64_t depth = address - target.saved_register(PERF_REG_X86_SP).value_or(0);
  Bytes bytes;
  if (address == kTableAddress) {
    bytes = std::as_bytes(std::span(target.table_entry));
  } else if (depth < stack.size() && stack.size() - depth >= sizeof *value) {
    bytes = stack.subspan(depth, sizeof *value);
  } else if (target.file != nullptr) {
    const uint64_t own = address - target.bias;
    bytes = target.file->bytes_of({own, own + sizeof *value});
    if (bytes.empty()) return -UNW_EINVAL;
  } else {
    return -UNW_EINVAL;
  }
  *value = 0;
  std::memcpy(value, bytes.data(), bytes.size());
  return 0;
}

int access_register(unw_addr_space_t /*space*/, unw_regnum_t name, unw_word_t* value, int write,
                    void* context) {
  constexpr std::array kPerfNumbers{
      PERF_REG_X86_AX,  PERF_REG_X86_DX,  PERF_REG_X86_CX,  PERF_REG_X86_BX,  PERF_REG_X86_SI,
      PERF_REG_X86_DI,  PERF_REG_X86_BP,  PERF_REG_X86_SP,  PERF_REG_X86_R8,  PERF_REG_X86_R9,
      PERF_REG_X86_R10, PERF_REG_X86_R11, PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14,
      PERF_REG_X86_R15, PERF_REG_X86_IP};
  if (write != 0 || static_cast<size_t>(name) >= kPerfNumbers.size()) return -UNW_EBADREG;
  const auto saved = static_cast<const Target*>(context)->saved_register(kPerfNumbers[name]);
  *value = saved.value_or(0);
  return saved ? 0 : -UNW_EBADREG;
}

unw_addr_space_t create_space() {
  unw_accessors_t accessors{};
  accessors.find_proc_info = find_procedure;
  accessors.put_unwind_info = [](unw_addr_space_t, unw_proc_info_t*, void*) {};
  accessors.get_dyn_info_list_addr = [](unw_addr_space_t, unw_word_t*, void*) -> int {
    return -UNW_ENOINFO;
  };
  accessors.access_mem = access_memory;
  accessors.access_reg = access_register;
  accessors.access_fpreg = [](unw_addr_space_t, unw_regnum_t, unw_fpreg_t*, int, void*) -> int {
    return -UNW_EINVAL;
  };
  unw_addr_space_t space = unw_create_addr_space(&accessors, 0);
  if (space != nullptr) unw_set_caching_policy(space, UNW_CACHE_GLOBAL);
  return space;
}

}  // namespace

Unwinder::Unwinder(const AddressSpaces& spaces, ObjectFiles& files, const std::string& architecture)
    : target_(new Target{spaces, files}) {
  target_->binaries.resize(spaces.objects().size());
  if (architecture.empty() || architecture == "x86_64") target_->space.reset(create_space());
  if (!target_->space) files.warn(kCannotUnwind);
}

void Unwinder::unwind(const perfdata::Sample& sample, uint64_t register_mask, ImageId image,
                      std::vector<Place>& frames) {
  Target& target = *target_;
  target.sample = &sample;
  target.register_mask = register_mask;
  target.image = image;
  unw_cursor_t cursor;
  if (!target.space || unw_init_remote(&cursor, target.space.get(), &target) != 0) return;
  for (size_t depth = 0; depth < kMaxUnwoundFrames; ++depth) {
    unw_word_t ip = 0;
    if (unw_get_reg(&cursor, UNW_REG_IP, &ip) != 0 || ip == 0) break;
    if (depth > 0 && unw_is_signal_frame(&cursor) <= 0) --ip;
    const Place place = target.spaces.code_place(image, sample.time, ip, false);
    if (place.mapping == nullptr && depth > 0) break;
    frames.push_back(place);
    if (place.mapping == nullptr) break;
    target.flush_if_remapped(*place.mapping);
    target.read_from(place);
    if (unw_step(&cursor) <= 0) break;
  }
}

#else

struct Unwinder::Target {};

Unwinder::Unwinder(const AddressSpaces& /*spaces*/, ObjectFiles& files,
                   const std::string& /*architecture*/) {
  files.warn(kCannotUnwind);
}

void Unwinder::unwind(const perfdata::Sample& /*sample*/, uint64_t /*register_mask*/,
                      ImageId /*image*/, std::vector<Place>& /*frames*/) {}

#endif

Unwinder::~Unwinder() = default;

}  // namespace amdmem::symbols
