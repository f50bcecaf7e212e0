#include "amdmem/symbols/address_spaces.h"

#include <absl/container/flat_hash_map.h>
#include <sys/mman.h>

#include "symbols/process/object_table.h"
#include "symbols/process/range_history.h"

namespace amdmem::symbols {
namespace {

// A lookup walks through forked ancestors. Past this many, the nearest are left out.
constexpr uint32_t kMaxAncestors = 256;
// How far the kernel's data may reach past its text.
constexpr uint64_t kKernelDataSize = uint64_t{64} << 20;

// What a pid or tid has stood for. The first entry also covers the time before it.
class Timeline {
 public:
  void set(uint32_t task, uint64_t time, uint32_t id) {
    Entries& entries = tasks_[task];
    if (entries.latest.id != 0) entries.earlier.push_back(entries.latest);
    entries.latest = {time, id == 0 ? kCleared : id};
  }

  // 0 if unknown.
  [[nodiscard]] uint32_t at(uint32_t task, uint64_t time = UINT64_MAX) const {
    const auto found = tasks_.find(task);
    if (found == tasks_.end()) return 0;
    const std::vector<Entry>& earlier = found->second.earlier;
    Entry entry = found->second.latest;
    if (entry.time > time && !earlier.empty()) {
      entry = std::partition_point(earlier.begin() + 1, earlier.end(),
                                   [&](const Entry& e) { return e.time <= time; })[-1];
    }
    return entry.id == kCleared ? 0 : entry.id;
  }

 private:
  static constexpr uint32_t kCleared = UINT32_MAX;
  struct Entry {
    uint64_t time = 0;
    uint32_t id = 0;
  };
  struct Entries {
    Entry latest;
    std::vector<Entry> earlier;
  };
  absl::flat_hash_map<uint32_t, Entries> tasks_;
};

uint64_t saturated_sum(uint64_t a, uint64_t b) { return a + b < a ? UINT64_MAX : a + b; }

}  // namespace

struct AddressSpaces::Tables {
  std::vector<Image> images{1};
  std::vector<Object> objects;
  std::vector<std::string> comms{""};
  std::vector<Mapping> mappings;
  std::vector<RangeHistory> user;  // by image
  RangeHistory kernel;
  Timeline process_images, thread_comms;
  std::map<uint64_t, std::string> cgroups;
};

namespace {

// Plays the side band into the tables.
class Replay {
 public:
  Replay(AddressSpaces::Tables& tables, const std::vector<perfdata::BuildIdEntry>& build_ids)
      : tables_(tables), objects_(tables.objects, build_ids) {
    name_thread(0, "swapper");
  }

  void play(const perfdata::SideBand& entry) {
    time_ = entry.time;
    std::visit([this](const auto& record) { apply(record); }, entry.record);
  }

  void finish() {
    for (auto& ranges : user_ranges_) tables_.user.emplace_back(std::move(ranges));
    tables_.kernel = RangeHistory(std::move(kernel_ranges_));
    if (kernel_text_)
      tables_.mappings[*kernel_text_ + 1].continues = &tables_.mappings[*kernel_text_];
  }

  // The mappings that may begin with a file's .bss, each with its image.
  [[nodiscard]] const std::vector<std::pair<uint32_t, ImageId>>& anonymous() const {
    return anonymous_;
  }

 private:
  void apply(const perfdata::MmapRecord& record) {
    const bool kernel = record.cpumode == PERF_RECORD_MISC_KERNEL;
    if (record.cpumode == PERF_RECORD_MISC_GUEST_KERNEL) return;
    Mapping mapping{.start = record.start,
                    .end = saturated_sum(record.start, record.length),
                    .time = time_,
                    .file_offset = record.page_offset,
                    .object = objects_.intern(record),
                    .shared = (record.flags & MAP_SHARED) != 0,
                    .has_huge_pages = (record.flags & MAP_HUGETLB) != 0 ||
                                      record.path.starts_with("/anon_hugepage"),
                    .prot = record.prot,
                    .major = record.major,
                    .minor = record.minor,
                    .inode = record.inode,
                    .inode_generation = record.inode_generation};
    mapping.kind = tables_.objects[mapping.object].kind;
    if ((record.prot & PROT_EXEC) != 0) tables_.objects[mapping.object].has_code = true;
    if (mapping.kind == MappingKind::kVdso) mapping.file_offset = 0;
    if (mapping.kind == MappingKind::kKernel) return add_kernel(mapping);
    if (kernel) return add(mapping, kernel_ranges_);
    const ImageId image = current_image(record.pid);
    if (!mapping.shared && mapping.kind != MappingKind::kFile)
      anonymous_.emplace_back(tables_.mappings.size(), image);
    add(mapping, user_ranges_[image]);
  }

  void apply(const perfdata::CommRecord& record) {
    if (record.exec) start_image({record.pid, time_});
    current_image(record.pid);
    name_thread(record.tid, record.comm);
  }

  void apply(const perfdata::TaskRecord& record) {
    if (record.exit) return;
    const CommId inherited = tables_.thread_comms.at(record.parent_tid);
    if (inherited != kUnknownComm || tables_.thread_comms.at(record.tid) != kUnknownComm)
      tables_.thread_comms.set(record.tid, time_, inherited);
    if (record.already_running || record.pid == record.parent_pid || record.pid != record.tid) {
      current_image(record.pid);
      return;
    }
    const ImageId parent = current_image(record.parent_pid);
    Image child{record.pid, time_, parent, time_};
    if (ancestors_[parent] >= kMaxAncestors) {
      child.parent = tables_.images[parent].parent;
      child.parent_time = tables_.images[parent].parent_time;
    }
    start_image(child);
  }

  void apply(const perfdata::KsymbolRecord& record) {
    // kptr_restrict hides an address as 0, which is also that of every sample without one.
    if (record.unregistered || record.address == 0) return;
    add({.start = record.address,
         .end = saturated_sum(record.address, record.length),
         .time = time_,
         .object = objects_.intern(record),
         .kind = MappingKind::kKernelSymbol,
         .prot = PROT_READ | PROT_EXEC},
        kernel_ranges_);
  }

  void apply(const perfdata::CgroupRecord& record) { tables_.cgroups[record.id] = record.path; }

  void add(const Mapping& mapping, std::vector<RangeHistory::Range>& ranges) {
    ranges.push_back(
        {mapping.start, mapping.end, mapping.time, static_cast<uint32_t>(tables_.mappings.size())});
    tables_.mappings.push_back(mapping);
  }

  // The kernel goes beneath its modules, which old recordings list first or let it overlap.
  void add_kernel(Mapping text) {
    if (kernel_text_) return;
    kernel_text_ = tables_.mappings.size();
    if (text.end == 0) text.end = UINT64_MAX;  // its address was hidden
    text.time = 0;
    Mapping data = text;
    data.start = text.end;
    data.end = saturated_sum(text.end, kKernelDataSize);
    data.prot = PROT_READ | PROT_WRITE;
    add(text, kernel_ranges_);
    add(data, kernel_ranges_);
    std::rotate(kernel_ranges_.begin(), kernel_ranges_.end() - 2, kernel_ranges_.end());
  }

  ImageId current_image(uint32_t pid) {
    const ImageId image = tables_.process_images.at(pid);
    return image != kUnknownImage ? image : start_image({pid, 0});
  }

  ImageId start_image(const Image& image) {
    const ImageId id = tables_.images.size();
    tables_.images.push_back(image);
    tables_.process_images.set(image.pid, image.start_time, id);
    user_ranges_.emplace_back();
    ancestors_.push_back(ancestors_[image.parent] + 1);
    return id;
  }

  void name_thread(uint32_t tid, const std::string& name) {
    const auto [known, added] = comm_ids_.try_emplace(name, tables_.comms.size());
    if (added) tables_.comms.push_back(name);
    tables_.thread_comms.set(tid, time_, known->second);
  }

  AddressSpaces::Tables& tables_;
  ObjectTable objects_;
  uint64_t time_ = 0;
  std::vector<std::vector<RangeHistory::Range>> user_ranges_{1};
  std::vector<RangeHistory::Range> kernel_ranges_;
  std::vector<uint32_t> ancestors_{0};
  std::vector<std::pair<uint32_t, ImageId>> anonymous_;
  std::optional<uint32_t> kernel_text_;  // its data is the next mapping
  std::map<std::string, CommId> comm_ids_;
};

}  // namespace

AddressSpaces::AddressSpaces(const std::vector<perfdata::SideBand>& side_band,
                             const std::vector<perfdata::BuildIdEntry>& build_ids)
    : tables_(std::make_unique<Tables>()) {
  Replay replay(*tables_, build_ids);
  for (const perfdata::SideBand& entry : side_band) replay.play(entry);
  replay.finish();
  for (const auto& [index, image] : replay.anonymous()) {
    Mapping& mapping = tables_->mappings[index];
    const Mapping* below = find(image, mapping.time, mapping.start - 1, false);
    if (below == nullptr || below->shared) continue;
    const bool is_data =
        below->kind == MappingKind::kFile && (below->prot & (PROT_WRITE | PROT_EXEC)) != PROT_EXEC;
    mapping.continues = is_data ? below : below->continues;
  }
}

AddressSpaces::~AddressSpaces() = default;

ImageId AddressSpaces::image_of(uint32_t pid, uint64_t time) const {
  return tables_->process_images.at(pid, time);
}

const Mapping* AddressSpaces::find(ImageId image, uint64_t time, uint64_t address,
                                   bool kernel) const {
  const Tables& tables = *tables_;
  uint32_t id = (kernel ? tables.kernel : tables.user[image]).find(address, time);
  while (id == RangeHistory::kNothing) {
    const Image& child = tables.images[image];
    if (kernel || child.parent == kUnknownImage) return nullptr;
    image = child.parent;
    id = tables.user[image].find(address, child.parent_time);
  }
  return &tables.mappings[id];
}

CommId AddressSpaces::comm_of(uint32_t tid, uint64_t time) const {
  return tables_->thread_comms.at(tid, time);
}

std::string AddressSpaces::comm_name(CommId comm, uint32_t tid) const {
  if (comm != kUnknownComm) return tables_->comms[comm];
  return std::string(":").append(std::to_string(static_cast<int32_t>(tid)));
}

std::string_view AddressSpaces::cgroup_path(uint64_t id) const {
  const auto found = tables_->cgroups.find(id);
  return found == tables_->cgroups.end() ? std::string_view() : found->second;
}

const std::vector<Image>& AddressSpaces::images() const { return tables_->images; }
const std::vector<Object>& AddressSpaces::objects() const { return tables_->objects; }
const std::vector<std::string>& AddressSpaces::comms() const { return tables_->comms; }
const std::vector<Mapping>& AddressSpaces::mappings() const { return tables_->mappings; }

std::string_view AddressSpaces::object_name(const Mapping* mapping) const {
  if (mapping == nullptr) return "[unknown]";
  return tables_->objects[mapping->object].name;
}

}  // namespace amdmem::symbols
