#pragma once

#include <absl/container/flat_hash_map.h>

#include "record/jit/hotspot.h"

namespace amdmem::record {

// Finds the objects at an address of a JVM's heap, and their fields. Throws HotSpot::Unreadable.
class JavaHeap {
 public:
  // Also throws for a collector that moves objects while the program runs.
  explicit JavaHeap(const HotSpot& jvm);

  [[nodiscard]] bool contains(uint64_t address) const { return range_.contains(address); }
  // Call often. True if there has been a collection since the last call, which moves objects.
  bool has_collected();
  // Those that overlap the line; none unless neighbouring objects bear each other out.
  std::vector<perfdata::ManagedObject> objects_in(uint64_t line);

 private:
  struct Object {
    uint64_t start, size, klass;
    int32_t layout;  // the class's: an instance's size, or if negative, how an array is laid out
    uint32_t length = 0;
  };
  using Field = perfdata::ManagedObject::Field;

  std::optional<int32_t> layout_of(uint64_t klass);
  // `header` is a copy of what lies at `start`.
  std::optional<Object> object_at(uint64_t start, std::string_view header);
  std::optional<Object> object_at(uint64_t start);
  void add_fields(uint64_t klass, bool statics, std::vector<Field>& fields) const;
  [[nodiscard]] perfdata::ManagedObject describe(const Object& object, uint64_t line) const;

  const HotSpot& jvm_;
  symbols::AddressRange range_;
  bool has_compact_headers_ = false, has_narrow_classes_ = false;
  uint32_t reference_size_ = 0, alignment_ = 0, header_size_ = 0;
  uint64_t class_base_ = 0, class_of_classes_ = 0, counter_address_ = 0;
  uint32_t class_shift_ = 0, collections_ = 0;
  uint32_t mirrored_class_offset_ = 0, mirror_size_offset_ = 0;  // within a java.lang.Class
  absl::flat_hash_map<uint64_t, std::optional<int32_t>> layouts_;
};

}  // namespace amdmem::record
