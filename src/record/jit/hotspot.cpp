#include "record/jit/hotspot.h"

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>

#include "record/tasks/procfs.h"

namespace amdmem::record {
namespace {

constexpr uint64_t kMostTableRows = 5000;

void require(bool is_plausible) {
  if (!is_plausible) throw HotSpot::Unreadable();
}

}  // namespace

HotSpot::HotSpot(uint32_t pid, const symbols::ElfFile& library, uint64_t bias) : pid_(pid) {
  constexpr std::string_view kPrefix = "gHotSpotVM";
  std::map<std::string_view, uint64_t> exported;
  for (const symbols::ElfSymbol& symbol : library.symbols(SHT_DYNSYM)) {
    if (symbol.name.starts_with(kPrefix))
      exported[symbol.name.substr(kPrefix.size())] = value(bias + symbol.address);
  }
  const auto layout = [&](std::string_view name) {
    require(exported.contains(name));
    return exported[name];
  };
  // Each table ends with a row that has no name.
  const auto for_each_row = [&](uint64_t row, uint64_t stride, uint64_t name_offset, auto visit) {
    for (uint64_t count = 0; const uint64_t name = value(row + name_offset); row += stride) {
      require(++count < kMostTableRows);
      visit(row, c_string(name));
    }
  };
  for_each_row(
      layout("Structs"), layout("StructEntryArrayStride"), layout("StructEntryTypeNameOffset"),
      [&](uint64_t row, const std::string& type) {
        const bool is_static = value<int32_t>(row + layout("StructEntryIsStaticOffset")) != 0;
        members_[type + "::" + c_string(value(row + layout("StructEntryFieldNameOffset")))] =
            value(row + layout(is_static ? "StructEntryAddressOffset" : "StructEntryOffsetOffset"));
      });
  for_each_row(layout("Types"), layout("TypeEntryArrayStride"), layout("TypeEntryTypeNameOffset"),
               [&](uint64_t row, const std::string& type) {
                 sizes_[type] = value(row + layout("TypeEntrySizeOffset"));
               });
}

uint64_t HotSpot::member(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    if (const auto found = members_.find(name); found != members_.end()) return found->second;
  }
  throw Unreadable();
}

uint64_t HotSpot::size_of(std::string_view type) const {
  const auto found = sizes_.find(type);
  require(found != sizes_.end());
  return found->second;
}

std::string HotSpot::bytes(uint64_t address, uint64_t size) const {
  require(size <= 1 << 20 && address + size >= address);
  std::string read = read_memory(pid_, address, address + size);
  require(read.size() == size);
  return read;
}

std::string HotSpot::c_string(uint64_t address) const {
  constexpr uint64_t kLongest = 128;
  const std::string text = read_memory(pid_, address, address + kLongest);
  require(!text.empty());
  return text.substr(0, text.find('\0'));
}

std::string HotSpot::symbol(uint64_t address) const {
  std::string text =
      bytes(address + member({"Symbol::_body"}), field<uint16_t>(address, "Symbol::_length"));
  require(!text.empty() && std::none_of(text.begin(), text.end(),
                                        [](unsigned char letter) { return letter < ' '; }));
  return text;
}

std::string HotSpot::class_name(uint64_t klass) const {
  return symbol(field(klass, "Klass::_name"));
}

std::string HotSpot::constant(uint64_t pool, uint32_t index) const {
  require(index < field<uint32_t>(pool, "ConstantPool::_length"));
  return symbol(value(pool + size_of("ConstantPool") + sizeof(uint64_t) * index));
}

std::map<std::string, uint64_t, std::less<>> HotSpot::options() const {
  const uint64_t first = field(0, "JVMFlag::flags"), count = field(0, "JVMFlag::numFlags");
  require(count < kMostTableRows);
  std::map<std::string, uint64_t, std::less<>> found;
  for (uint64_t index = 0; index < count; ++index) {
    const uint64_t flag = first + index * size_of("JVMFlag");
    if (const uint64_t name = field(flag, "JVMFlag::_name"))
      found[c_string(name)] = field(flag, "JVMFlag::_addr");
  }
  return found;
}

// Each heap of code has a byte for each of its segments, which says how far back to go toward the
// start of that segment's block.
uint64_t HotSpot::blob_at(uint64_t address) const {
  constexpr uint8_t kFreeSegment = 0xff;
  constexpr uint32_t kMostHeaps = 8;
  const uint64_t heaps = field(0, "CodeCache::_heaps");
  const auto count =
      value<uint32_t>(heaps + member({"GrowableArrayBase::_len", "GenericGrowableArray::_len"}));
  for (uint32_t index = 0; index < std::min(count, kMostHeaps); ++index) {
    const uint64_t heap =
        value(field(heaps, "GrowableArray<int>::_data") + sizeof(uint64_t) * index);
    const uint64_t memory = heap + member({"CodeHeap::_memory"}),
                   low = field(memory, "VirtualSpace::_low");
    if (address < low || address >= field(memory, "VirtualSpace::_high")) continue;
    const uint64_t map = field(heap + member({"CodeHeap::_segmap"}), "VirtualSpace::_low");
    const auto shift = field<uint32_t>(heap, "CodeHeap::_log2_segment_size");
    require(shift < 32);
    uint64_t segment = (address - low) >> shift;
    for (uint8_t back = 0; (back = value<uint8_t>(map + segment)) != 0; segment -= back)
      require(back != kFreeSegment && back <= segment);
    const uint64_t block = low + (segment << shift);
    require(field<uint8_t>(block, "HeapBlock::Header::_used") == 1);
    return block + size_of("HeapBlock");
  }
  throw Unreadable();
}

perfdata::JitCode HotSpot::code_at(uint64_t address) const {
  const uint64_t blob = blob_at(address);
  const bool has_pointers = has("CodeBlob::_code_begin");  // until JDK 22
  const uint64_t start = has_pointers ? field(blob, "CodeBlob::_code_begin")
                                      : blob + field<uint32_t>(blob, "CodeBlob::_code_offset");
  const uint64_t end = has_pointers ? field(blob, "CodeBlob::_code_end")
                                    : blob + field<uint32_t>(blob, "CodeBlob::_data_offset");
  require(start > blob && address >= start && address < end);
  perfdata::JitCode code{start, end - start, c_string(field(blob, "CodeBlob::_name"))};
  if (code.name != "nmethod" && code.name != "native nmethod") return code;
  const uint64_t method =
      field(value(blob + member({"nmethod::_method", "CompiledMethod::_method"})),
            "Method::_constMethod");
  const uint64_t pool = field(method, "ConstMethod::_constants");
  code.name = fmt::format("{}.{}", java_name(class_name(field(pool, "ConstantPool::_pool_holder"))),
                          constant(pool, field<uint16_t>(method, "ConstMethod::_name_index")));
  return code;
}

std::string java_name(std::string_view internal) {
  if (internal.starts_with('[')) return java_type(internal);
  // A hidden class, such as a lambda's, ends in an address that differs from run to run.
  std::string name(internal.substr(0, internal.find("+0x")));
  std::replace(name.begin(), name.end(), '/', '.');
  return name;
}

std::string java_type(std::string_view signature) {
  static const std::map<std::string_view, std::string_view> kPrimitives{
      {"B", "byte"}, {"C", "char"}, {"D", "double"}, {"F", "float"},
      {"I", "int"},  {"J", "long"}, {"S", "short"},  {"Z", "boolean"}};
  const size_t dimensions = std::min(signature.find_first_not_of('['), signature.size());
  signature.remove_prefix(dimensions);
  const auto primitive = kPrimitives.find(signature);
  require(primitive != kPrimitives.end() ||
          (signature.starts_with('L') && signature.ends_with(';') && signature[1] != '['));
  std::string name = primitive != kPrimitives.end()
                         ? std::string(primitive->second)
                         : java_name(signature.substr(1, signature.size() - 2));
  for (size_t level = 0; level < dimensions; ++level) name += "[]";
  return name;
}

}  // namespace amdmem::record
