#include "record/jit/java_heap.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "record/tasks/procfs.h"

namespace amdmem::record {
namespace {

using perfdata::kManagedLineSize;

constexpr uint64_t kMarkBytes = 8, kLongestHeader = 24;
// How far back an object may start.
constexpr uint64_t kHeaderReach = 16 << 10;

struct DeclaredField {
  uint32_t name, signature, offset, access;
};

// Until JDK 20, six halfwords a field. The offset has two bits of tag below it.
std::vector<DeclaredField> fields_in_table(const HotSpot& jvm, uint64_t klass) {
  const auto count = jvm.field<uint16_t>(klass, "InstanceKlass::_java_fields_count");
  const std::string table =
      jvm.bytes(jvm.field(klass, "InstanceKlass::_fields") + jvm.member({"Array<u2>::_data"}),
                count * uint64_t{12});
  std::vector<DeclaredField> fields;
  for (ByteCursor in(bytes_of(table), "a class's fields"); !in.empty();) {
    const auto row = load<std::array<uint16_t, 6>>(in.take(12).data());
    fields.push_back({row[1], row[2], (row[4] | uint32_t{row[5]} << 16) >> 2, row[0]});
  }
  return fields;
}

// Since then, a stream of numbers: six bits a byte, where a byte below 192 is the last.
std::vector<DeclaredField> fields_in_stream(const HotSpot& jvm, uint64_t klass) {
  const uint64_t array = jvm.field(klass, "InstanceKlass::_fieldinfo_stream");
  const std::string stream = jvm.bytes(array + jvm.member({"Array<u1>::_data"}),
                                       jvm.field<uint32_t>(array, "Array<int>::_length"));
  size_t at = 0;
  const auto number = [&] {
    uint32_t sum = 0;
    for (unsigned shift = 0; shift <= 24; shift += 6) {
      if (at == stream.size() || stream[at] == 0) throw HotSpot::Unreadable();
      const auto byte = static_cast<uint8_t>(stream[at++]);
      sum += (byte - 1U) << shift;
      if (byte < 192) break;
    }
    return sum;
  };
  std::vector<DeclaredField> fields;
  uint32_t count = number();
  number();  // of those that the JVM injects, which come last
  for (; count > 0; --count) {
    fields.push_back({number(), number(), number(), number()});
    // Each of these flags adds a number: an initial value, a generic signature, a contention group.
    const uint32_t flags = number();
    for (const uint32_t flag : {1, 4, 16}) {
      if ((flags & flag) != 0) number();
    }
  }
  return fields;
}

}  // namespace

JavaHeap::JavaHeap(const HotSpot& jvm) : jvm_(jvm) {
  const auto options = jvm.options();
  const auto is_on = [&](std::string_view name, bool if_absent = false) {
    const auto option = options.find(name);
    return option == options.end() ? if_absent : jvm.value<uint8_t>(option->second) != 0;
  };
  const auto alignment = options.find("ObjectAlignmentInBytes");
  if (is_on("UseZGC") || is_on("UseShenandoahGC") || alignment == options.end())
    throw HotSpot::Unreadable();
  alignment_ = std::max<uint32_t>(jvm.value<uint32_t>(alignment->second), kMarkBytes);
  has_compact_headers_ = is_on("UseCompactObjectHeaders");
  has_narrow_classes_ = is_on("UseCompressedClassPointers", true);
  reference_size_ = is_on("UseCompressedOops") ? 4 : 8;
  header_size_ = kMarkBytes + (has_compact_headers_ ? 0 : has_narrow_classes_ ? 4 : 8);
  class_base_ = jvm.value(
      jvm.member({"CompressedKlassPointers::_base", "CompressedKlassPointers::_narrow_klass._base",
                  "Universe::_narrow_klass._base"}));
  class_shift_ = jvm.value<uint32_t>(jvm.member({"CompressedKlassPointers::_shift",
                                                 "CompressedKlassPointers::_narrow_klass._shift",
                                                 "Universe::_narrow_klass._shift"})) %
                 32;
  mirrored_class_offset_ = jvm.field<uint32_t>(0, "java_lang_Class::_klass_offset");
  mirror_size_offset_ = jvm.field<uint32_t>(0, "java_lang_Class::_oop_size_offset");
  // It is still starting.
  if (mirrored_class_offset_ == 0) throw HotSpot::Unreadable();
  const uint64_t heap = jvm.field(0, "Universe::_collectedHeap"),
                 reserved = heap + jvm.member({"CollectedHeap::_reserved"});
  range_.start = jvm.field(reserved, "MemRegion::_start");
  range_.end = range_.start + sizeof(uint64_t) * jvm.field(reserved, "MemRegion::_word_size");
  counter_address_ = heap + jvm.member({"CollectedHeap::_total_collections"});
}

bool JavaHeap::has_collected() {
  const auto count = jvm_.value<uint32_t>(counter_address_);
  if (std::exchange(collections_, count) == count) return false;
  layouts_.clear();  // classes may have been unloaded
  return true;
}

// A real class has a java.lang.Class that points back at it.
std::optional<int32_t> JavaHeap::layout_of(uint64_t klass) {
  constexpr size_t kMostRemembered = 1 << 16;
  if (layouts_.size() > kMostRemembered) layouts_.clear();
  const auto [known, is_new] = layouts_.try_emplace(klass);
  if (!is_new) return known->second;
  try {
    const uint64_t mirror = jvm_.value(jvm_.field(klass, "Klass::_java_mirror"));
    if (!contains(mirror) || jvm_.value(mirror + mirrored_class_offset_) != klass)
      return std::nullopt;
    if (jvm_.class_name(klass) == "java/lang/Class") class_of_classes_ = klass;
    known->second = jvm_.field<int32_t>(klass, "Klass::_layout_helper");
  } catch (const HotSpot::Unreadable&) {
    // It was data that only looked like a header.
  }
  return known->second;
}

std::optional<JavaHeap::Object> JavaHeap::object_at(uint64_t start, std::string_view header) {
  constexpr uint64_t kLockBits = 3, kMoved = 3, kUnlocked = 1;
  constexpr int kHashEnd = 42, kAddressBits = 47;
  if (header.size() < kLongestHeader) return std::nullopt;
  const std::byte* bytes = bytes_of(header).data();
  const auto mark = load<uint64_t>(bytes);
  const int unused_from = (mark & 7) == kUnlocked ? kHashEnd : kAddressBits;
  if ((mark & kLockBits) == kMoved || (!has_compact_headers_ && mark >> unused_from != 0))
    return std::nullopt;
  const uint64_t id = has_compact_headers_  ? mark >> kHashEnd
                      : has_narrow_classes_ ? load<uint32_t>(bytes + kMarkBytes)
                                            : load<uint64_t>(bytes + kMarkBytes);
  const uint64_t klass = has_narrow_classes_ ? class_base_ + (id << class_shift_) : id;
  const std::optional<int32_t> layout = id != 0 ? layout_of(klass) : std::nullopt;
  if (!layout) return std::nullopt;
  Object object{start, uint64_t(*layout & ~7), klass, *layout};
  if (*layout < 0) {
    object.length = load<uint32_t>(bytes + header_size_);
    object.size = bit_field(uint32_t(*layout), 16, 8) + (uint64_t{object.length} << (*layout & 7));
  } else if (klass == class_of_classes_) {
    object.size = sizeof(uint64_t) * jvm_.value<uint32_t>(start + mirror_size_offset_);
  }
  object.size = round_up(object.size, alignment_);
  return object.size > 0 && contains(start + object.size - 1) ? std::optional(object)
                                                              : std::nullopt;
}

std::optional<JavaHeap::Object> JavaHeap::object_at(uint64_t start) {
  return object_at(start, read_memory(jvm_.pid(), start, start + kLongestHeader));
}

void JavaHeap::add_fields(uint64_t klass, bool statics, std::vector<Field>& fields) const {
  constexpr uint32_t kStatic = 8;
  const std::string owner = java_name(jvm_.class_name(klass));
  const uint64_t pool = jvm_.field(klass, "InstanceKlass::_constants");
  for (const DeclaredField& field : jvm_.has("InstanceKlass::_fields")
                                        ? fields_in_table(jvm_, klass)
                                        : fields_in_stream(jvm_, klass)) {
    if (((field.access & kStatic) != 0) != statics) continue;
    const std::string signature = jvm_.constant(pool, field.signature);
    const auto is_among = [&](std::string_view letters) {
      return letters.find(signature[0]) != std::string_view::npos;
    };
    const uint32_t size = is_among("BZ")   ? 1
                          : is_among("CS") ? 2
                          : is_among("FI") ? 4
                          : is_among("DJ") ? 8
                                           : reference_size_;
    fields.push_back(
        {field.offset, size, jvm_.constant(pool, field.name), java_type(signature), owner});
  }
}

perfdata::ManagedObject JavaHeap::describe(const Object& object, uint64_t line) const {
  constexpr int kDeepestHierarchy = 256;
  perfdata::ManagedObject described{object.start, object.size, line,
                                    java_name(jvm_.class_name(object.klass))};
  std::vector<Field>& fields = described.fields;
  const uint64_t first = std::max(line, object.start) - object.start,
                 end = line + kManagedLineSize - object.start;
  if (object.layout < 0) {
    const uint32_t base = bit_field(uint32_t(object.layout), 16, 8),
                   size = 1U << (object.layout & 7);
    const std::string element = described.type.substr(0, described.type.rfind('['));
    fields.push_back({header_size_, 4, "length", "int", described.type});
    for (uint32_t index = (std::max<uint64_t>(first, base) - base) / size;
         index < object.length && base + index * size < end; ++index)
      fields.push_back({base + index * size, size, fmt::format("[{}]", index), element});
  } else if (const uint64_t mirrored = object.klass == class_of_classes_
                                           ? jvm_.value(object.start + mirrored_class_offset_)
                                           : 0;
             mirrored != 0 && jvm_.field<int32_t>(mirrored, "Klass::_layout_helper") > 0) {
    // A class keeps its static fields at the end of its java.lang.Class.
    described.type = java_name(jvm_.class_name(mirrored));
    add_fields(mirrored, true, fields);
  } else {
    uint64_t klass = object.klass;
    for (int depth = 0; klass != 0 && depth < kDeepestHierarchy;
         ++depth, klass = jvm_.field(klass, "Klass::_super"))
      add_fields(klass, false, fields);
  }
  fields.push_back({0, header_size_, "(header)", "", described.type});
  std::sort(fields.begin(), fields.end(),
            [](const Field& a, const Field& b) { return a.offset < b.offset; });
  // A JVM that stores fields in some new way gives nonsense here.
  for (size_t at = 0; at < fields.size(); ++at) {
    if (fields[at].offset + uint64_t{fields[at].size} >
        (at + 1 < fields.size() ? fields[at + 1].offset : object.size))
      throw HotSpot::Unreadable();
  }
  std::erase_if(fields, [&](const Field& field) {
    return field.offset + field.size <= first || field.offset >= end;
  });
  return described;
}

std::vector<perfdata::ManagedObject> JavaHeap::objects_in(uint64_t line) {
  constexpr uint64_t kPage = 4096;
  uint64_t from = line - std::min(kHeaderReach, line - range_.start);
  std::string before;
  // The region below may not be mapped.
  while ((before = read_memory(jvm_.pid(), from, line + kLongestHeader)).size() <
         line + kLongestHeader - from) {
    from = from / kPage * kPage + kPage;
    if (from > line) return {};
  }
  std::optional<Object> object;
  for (uint64_t back = line % alignment_; back <= line - from && !object; back += alignment_) {
    object = object_at(line - back, std::string_view(before).substr(line - back - from));
    if (object && !object_at(object->start + object->size)) object.reset();
  }
  std::vector<perfdata::ManagedObject> found;
  for (; object && object->start < line + kManagedLineSize;
       object = object_at(object->start + object->size)) {
    if (object->start + object->size > line) found.push_back(describe(*object, line));
  }
  return found;
}

}  // namespace amdmem::record
