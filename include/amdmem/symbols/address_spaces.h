#pragma once

#include <memory>
#include <string>
#include <vector>

#include "amdmem/perfdata/features.h"
#include "amdmem/perfdata/side_band.h"

namespace amdmem::symbols {

// Dense ids, usable as indexes.
using ImageId = uint32_t;  // one process's memory, from a fork or exec to the next exec
using ObjectId = uint32_t;
using CommId = uint32_t;

inline constexpr ImageId kUnknownImage = 0;  // stands for every pid that no record mentions
inline constexpr CommId kUnknownComm = 0;

enum class MappingKind : uint8_t {
  kFile,
  kAnonymous,  // "//anon", /dev/zero, huge pages and System V segments, shared or not
  kHeap,
  kStack,
  kJit,  // executable, with no file
  kVdso,
  kKernel,
  kModule,
  kKernelSymbol,  // code that the kernel made and named, such as a BPF program
};

// What a mapping shows: perf's "dso". Two objects may have one name.
struct Object {
  MappingKind kind = MappingKind::kFile;
  std::string path;
  std::string name;      // perf's short name: "libc.so.6", "anon", "[JIT] tid 7"
  std::string build_id;  // raw bytes, perhaps padded with zeros; empty if not recorded
  uint64_t inode = 0, inode_generation = 0;
  uint32_t pid = 0;  // the first process to map it
  bool has_code = false;
  // kKernel: the symbol, such as "_text", that was at `anchor_address` (0 if hidden).
  std::string anchor_symbol;
  uint64_t anchor_address = 0;
};

struct Mapping {
  uint64_t start = 0, end = 0;
  uint64_t time = 0;
  uint64_t file_offset = 0;
  ObjectId object = 0;
  MappingKind kind = MappingKind::kFile;
  bool shared = false;
  bool has_huge_pages = false;  // of hugetlbfs; transparent ones do not show here
  uint32_t prot = 0;
  uint32_t major = 0, minor = 0;
  uint64_t inode = 0, inode_generation = 0;
  // The mapping just below, whose .bss this one may begin with. On the kernel's data, which no
  // record describes, it is the kernel's text.
  const Mapping* continues = nullptr;

  [[nodiscard]] uint64_t offset_of(uint64_t address) const { return address - start + file_offset; }
};

// An address in a process at some time. It lasts as long as the AddressSpaces.
struct Place {
  const Mapping* mapping = nullptr;  // null if nothing is known to be mapped there
  uint64_t address = 0;

  bool operator==(const Place&) const = default;
  // For absl's hash maps.
  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const Place& place) {
    return Hash::combine(std::move(hash), place.mapping, place.address);
  }
};

struct Image {
  uint32_t pid = perfdata::kNone;
  uint64_t start_time = 0;
  // Memory that this image has not mapped itself is as `parent` had it at `parent_time`.
  ImageId parent = kUnknownImage;
  uint64_t parent_time = 0;
};

// What each process had mapped, and what each thread was called, at any time.
// Immutable, so safe to share between threads.
class AddressSpaces {
 public:
  // `side_band` is in time order.
  AddressSpaces(const std::vector<perfdata::SideBand>& side_band,
                const std::vector<perfdata::BuildIdEntry>& build_ids);
  AddressSpaces(const AddressSpaces&) = delete;
  AddressSpaces& operator=(const AddressSpaces&) = delete;
  ~AddressSpaces();

  [[nodiscard]] ImageId image_of(uint32_t pid, uint64_t time) const;
  // Looks among the kernel's mappings if `kernel`, else among the image's. Null if unmapped.
  // A forked child gives the same pointer as its parent for a mapping that it inherited.
  [[nodiscard]] const Mapping* find(ImageId image, uint64_t time, uint64_t address,
                                    bool kernel) const;
  [[nodiscard]] Place code_place(ImageId image, uint64_t time, uint64_t address,
                                 bool kernel) const {
    return {find(image, time, address, kernel), address};
  }
  // Kernel code touches user data too, so this looks in both.
  [[nodiscard]] Place data_place(ImageId image, uint64_t time, uint64_t address) const {
    const Mapping* mapping = find(image, time, address, false);
    return {mapping != nullptr ? mapping : find(image, time, address, true), address};
  }

  // Equal names have equal ids.
  [[nodiscard]] CommId comm_of(uint32_t tid, uint64_t time) const;
  // As in perf, a thread whose name is unknown is ":TID".
  [[nodiscard]] std::string comm_name(CommId comm, uint32_t tid) const;
  // Empty if unknown.
  [[nodiscard]] std::string_view cgroup_path(uint64_t id) const;

  [[nodiscard]] const std::vector<Image>& images() const;
  [[nodiscard]] const std::vector<Object>& objects() const;
  [[nodiscard]] const std::vector<std::string>& comms() const;
  // In time order. `mapping - mappings().data()` is a dense id that is the same in every run.
  [[nodiscard]] const std::vector<Mapping>& mappings() const;
  // The short name of a mapping's object, or "[unknown]" for null.
  [[nodiscard]] std::string_view object_name(const Mapping* mapping) const;

  struct Tables;

 private:
  std::unique_ptr<Tables> tables_;
};

}  // namespace amdmem::symbols
