#include "symbols/locate/object_files.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <zlib.h>

#include "amdmem/base/text.h"
#include "amdmem/perfdata/recording.h"
#include "amdmem/symbols/build_id_cache.h"
#include "amdmem/symbols/perf_map.h"
#include "symbols/locate/file_identity.h"
#include "symbols/locate/open_binaries.h"

namespace amdmem::symbols {
namespace {

constexpr std::string_view kChanged = "has changed since the recording";
constexpr size_t kMaxWarnings = 6;
constexpr std::string_view kDeleted = " (deleted)";

std::string directory_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

bool is_directory(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

bool has_dwarf(const ElfFile& file) {
  return file.section(".debug_info") != nullptr || file.section(".zdebug_info") != nullptr;
}

// A section that holds a file's name, a NUL, and something to know the file by.
std::pair<std::string, std::string_view> read_link(const ElfFile& file, const char* section_name) {
  const ElfSection* section = file.section(section_name);
  const std::string_view text = section != nullptr ? as_text(file.contents(*section)) : "";
  const size_t end = text.find('\0');
  if (end == std::string_view::npos) return {};
  return {std::string(text.substr(0, end)), text.substr(end + 1)};
}

uint32_t checksum_of(Bytes bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

bool has_checksum(const ElfFile& file, std::string_view padded_checksum) {
  if (padded_checksum.size() < 4) return false;
  const auto stored = load<uint32_t>(bytes_of(padded_checksum).last(4).data());
  return checksum_of(file.image()) == (file.swapped() ? byte_swapped(stored) : stored);
}

// A 32-bit process has a vdso of its own.
bool is_64_bit(const AddressSpaces& spaces, ObjectId vdso) {
  return std::any_of(spaces.mappings().begin(), spaces.mappings().end(),
                     [&](const Mapping& m) { return m.object == vdso && m.start > UINT32_MAX; });
}

void check_options(const SymbolOptions& options) {
  for (const std::string& directory : {options.symfs, options.build_id_dir}) {
    if (!directory.empty() && !is_directory(directory))
      throw Error(directory + " is not a directory", "name the directory that holds the binaries");
  }
  if (!options.vmlinux.empty() && !ElfFile::open(options.vmlinux)) {
    throw Error(options.vmlinux + " is not a readable ELF file",
                "pass the uncompressed vmlinux from the kernel's debug package");
  }
  if (!options.kallsyms.empty() && !open_regular_file(options.kallsyms))
    throw system_error("cannot open " + options.kallsyms, errno);
}

}  // namespace

ObjectFiles::ObjectFiles(const perfdata::Recording& recording, const AddressSpaces& spaces,
                         SymbolOptions options, Diagnostics& diagnostics)
    : recording_(recording),
      features_(recording.features()),
      spaces_(spaces),
      options_(std::move(options)),
      diagnostics_(diagnostics),
      recording_time_(modification_time(recording.path())),
      recording_directory_(directory_of(recording.path())) {
  check_options(options_);
  if (options_.build_id_dir.empty())
    options_.build_id_dir =
        options_.symfs.empty() ? default_build_id_cache() : options_.symfs + "/.debug";
  if (!options_.archive.empty()) archive_.emplace(options_.archive);
}

std::string ObjectFiles::packed_name(const Object& object, const char* part) const {
  if (!object.build_id.empty())
    return fmt::format("amdmem-binaries/{}/{}", to_hex(object.build_id), part);
  const std::string identity =
      fmt::format("{} {} {} {} {} {}", object.path, object.inode, object.inode_generation,
                  object.anchor_address, features_.hostname, features_.os_release);
  return fmt::format("amdmem-binaries/{:08x}/{}", checksum_of(bytes_of(identity)), part);
}

std::optional<std::string> ObjectFiles::packed_text(const Object& object) const {
  const std::string name = packed_name(object, kSymbolsPart);
  if (archive_) return archive_->read(name);
  // The recording's directory may be one that others can write to.
  auto unpacked = read_perf_map(recording_directory_ + name);
  return unpacked ? std::optional(std::move(unpacked->text)) : std::nullopt;
}

ObjectFiles::Found ObjectFiles::packed_file(const Object& object, const char* part) const {
  const std::string name = packed_name(object, part);
  if (!archive_) return {ElfFile::open(recording_directory_ + name), recording_directory_ + name};
  return {ElfFile::from_memory(archive_->read(name).value_or("")), name};
}

void ObjectFiles::warn(const std::string& message) {
  const std::scoped_lock lock(mutex_);
  if (!warnings_.insert(message).second) return;
  diagnostics_.warn(warnings_.size() <= kMaxWarnings
                        ? message
                        : "more files lack symbols or debug information than are listed here");
}

std::vector<std::string> ObjectFiles::roots(const Object& object) const {
  if (!options_.symfs.empty()) return {options_.symfs};
  // The second is the process's own view, while its container still runs.
  return {"", fmt::format("/proc/{}/root", object.pid)};
}

ObjectFiles::Found ObjectFiles::find_by_build_id(const std::string& build_id,
                                                 std::vector<std::string> paths,
                                                 std::string_view cached_name) const {
  if (build_id.empty()) return {};
  const bool debug = cached_name == "debug";
  const std::string entry = build_id_path(build_id);
  paths.push_back(fmt::format("{}/{}/{}", options_.build_id_dir, entry, cached_name));
  paths.push_back(fmt::format("{}/{}", options_.build_id_dir, entry));
  paths.push_back(
      fmt::format("{}/usr/lib/debug/{}{}", options_.symfs, entry, debug ? ".debug" : ""));
  for (const std::string& path : paths) {
    auto file = ElfFile::open(path);
    if (file && same_build_id(build_id, file->build_id()) && (!debug || has_dwarf(*file)))
      return {std::move(file), path};
  }
  return {};
}

ObjectFiles::Found ObjectFiles::download(const std::string& build_id, DebuginfodPart part) const {
  const std::string path = fetch_from_debuginfod(build_id, part);
  return path.empty() ? Found{} : find_by_build_id(build_id, {path}, "elf");
}

ObjectFiles::Found ObjectFiles::find_on_disk(ObjectId id, std::string& complaint) {
  const Object& object = spaces_.objects()[id];
  std::string recorded_path = object.path;
  if (recorded_path.ends_with(kDeleted) && !object.build_id.empty())
    recorded_path.resize(recorded_path.size() - kDeleted.size());
  Found unproven;
  for (const std::string& root : roots(object)) {
    const std::string path = root + recorded_path;
    const FileDescriptor descriptor = open_regular_file(path);
    auto file = ElfFile::open(descriptor);
    if (!file) continue;
    Identity identity = Identity::kSame;  // a file under --symfs has the user's word for it
    if (!object.build_id.empty()) {
      if (!same_build_id(object.build_id, file->build_id())) identity = Identity::kDifferent;
    } else if (options_.symfs.empty()) {
      identity = judge_by_circumstance(spaces_, id, descriptor, *file, recording_time_);
    }
    if (identity == Identity::kSame) return {std::move(file), path};
    if (identity == Identity::kUnproven && !unproven.file) unproven = {std::move(file), path};
    complaint = kChanged;
  }
  if (unproven.file) {
    warn(
        fmt::format("{} has no build id in the recording and is not the same file; its names are "
                    "right only if it is a true copy",
                    object.path));
  }
  return unproven;
}

ObjectFiles::Found ObjectFiles::find_binary(ObjectId id) {
  const Object& object = spaces_.objects()[id];
  if (Found packed = packed_file(object, kBinaryPart); packed.file) return packed;
  if (object.kind == MappingKind::kKernel) return find_kernel(object);
  if (object.kind == MappingKind::kModule)
    return find_by_build_id(object.build_id, {options_.symfs + object.path}, "elf");
  if (object.kind == MappingKind::kVdso) {
    auto own = ElfFile::own_vdso();
    if (own && (object.build_id.empty() ? is_recording_host() && is_64_bit(spaces_, id)
                                        : same_build_id(object.build_id, own->build_id())))
      return {std::move(own), object.path};
    return find_by_build_id(object.build_id, {}, "vdso");
  }
  if (object.kind != MappingKind::kFile || !object.path.starts_with('/')) return {};

  std::string complaint = "is missing or unreadable";
  Found found = find_on_disk(id, complaint);
  if (!found.file) {
    found = find_by_build_id(object.build_id, {}, "elf");
    if (found.file && complaint == kChanged) {
      warn(fmt::format("{} {}; names are from the recorded build, in the build-id cache",
                       object.path, kChanged));
    }
  }
  if (!found.file) found = download(object.build_id, DebuginfodPart::kExecutable);
  if (!found.file && (object.has_code || !object.build_id.empty())) {
    const bool is_of_go_command = object.path.find("/go-build") != std::string::npos;
    warn(fmt::format("{} {}, so nothing in it is named; {}", object.path, complaint,
                     is_of_go_command
                         ? "go test and go run delete their program, and leave out its types: use "
                           "go test -o FILE, or go build"
                         : "record again, or pass --symfs DIR with the recorded file under DIR"));
  }
  return found;
}

ObjectFiles::Found ObjectFiles::find_debug_file(const Object& object, const ElfFile& binary) {
  if (Found packed = packed_file(object, kDebugPart); packed.file) return packed;
  const std::string& build_id = binary.build_id();
  const auto [link, checksum] = read_link(binary, ".gnu_debuglink");
  std::vector<std::string> paths;
  for (const std::string& root : roots(object)) {
    const std::string directory = directory_of(object.path), debug_root = root + "/usr/lib/debug";
    if (!link.empty()) {
      for (const std::string& place :
           {root + directory, root + directory + ".debug/", debug_root + directory})
        paths.push_back(place + link);
    }
    paths.insert(paths.end(), {root + object.path + ".debug", debug_root + object.path + ".debug",
                               debug_root + object.path,
                               fmt::format("{}/{}.debug", debug_root, build_id_path(build_id))});
  }
  if (!build_id.empty()) {
    Found found = find_by_build_id(build_id, paths, "debug");
    return found.file ? std::move(found) : download(build_id, DebuginfodPart::kDebugInfo);
  }
  for (const std::string& path : paths) {
    auto file = ElfFile::open(path);
    if (file && has_checksum(*file, checksum)) return {std::move(file), path};
  }
  return {};
}

ObjectFiles::Kept::Kept(Found found)
    : file(keep_binary(std::move(found.file), found.path)), path(std::move(found.path)) {}

const ObjectFiles::Kept& ObjectFiles::found_binary(ObjectId object) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, added] = binaries_.try_emplace(object);
  if (added) entry->second = Kept(find_binary(object));
  return entry->second;
}

const ElfFile* ObjectFiles::binary(ObjectId object) { return found_binary(object).file; }

const ElfFile* ObjectFiles::debug_file(ObjectId object) {
  const std::scoped_lock lock(mutex_);
  const Kept& binary = found_binary(object);
  if (binary.file == nullptr || has_dwarf(*binary.file)) return binary.file;
  const auto [entry, added] = debug_files_.try_emplace(object);
  if (added) entry->second = Kept(find_debug_file(spaces_.objects()[object], *binary.file));
  return entry->second.file;
}

const ElfFile* ObjectFiles::supplement(ObjectId object) {
  const std::scoped_lock lock(mutex_);
  const ElfFile* debug = debug_file(object);
  const auto [entry, added] = supplements_.try_emplace(object);
  if (debug == nullptr || !added) return entry->second.file;
  const auto [link, id] = read_link(*debug, ".gnu_debugaltlink");
  const Kept& owner = debug == binary(object) ? binaries_[object] : debug_files_[object];
  const std::string path =
      (link.starts_with('/') ? options_.symfs : directory_of(owner.path)) + link;
  Found found = packed_file(spaces_.objects()[object], kSupplementPart);
  if (!found.file) found = find_by_build_id(std::string(id), {path}, "dwz");
  if (!found.file) found = download(std::string(id), DebuginfodPart::kDebugInfo);
  entry->second = Kept(std::move(found));
  return entry->second.file;
}

// A package has no build id. Each of its units has an id, which the binary's skeleton repeats.
const ElfFile* ObjectFiles::package(ObjectId object) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, added] = packages_.try_emplace(object);
  if (!added) return entry->second.file;
  const std::string& recorded = spaces_.objects()[object].path;
  for (const std::string& binary : {found_binary(object).path, options_.symfs + recorded,
                                    options_.symfs + "/usr/lib/debug" + recorded}) {
    if (entry->second.file == nullptr)
      entry->second = Kept({ElfFile::open(binary + ".dwp"), binary + ".dwp"});
  }
  return entry->second.file;
}

}  // namespace amdmem::symbols
