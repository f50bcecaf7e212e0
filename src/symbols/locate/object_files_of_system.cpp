// The part of ObjectFiles that depends on the running system: the kernel and generated code.

#include <fmt/core.h>
#include <sys/utsname.h>

#include "amdmem/base/text.h"
#include "amdmem/symbols/build_id_cache.h"
#include "symbols/locate/file_identity.h"
#include "symbols/locate/object_files.h"

namespace amdmem::symbols {
namespace {

bool are_addresses_hidden(std::string_view kallsyms) {
  const std::string_view last_line = kallsyms.substr(kallsyms.rfind('\n', kallsyms.size() - 2) + 1);
  return last_line.starts_with("00000000");
}

bool has_text_end(const std::string& kallsyms, const AddressSpaces& spaces) {
  const auto text = std::find_if(spaces.mappings().begin(), spaces.mappings().end(),
                                 [](const Mapping& m) { return m.kind == MappingKind::kKernel; });
  for (const char* symbol : {"T _etext", "D _edata"})
    if (kallsyms.find(fmt::format("{:016x} {}\n", text->end, symbol)) != std::string::npos)
      return true;
  return false;
}

}  // namespace

bool ObjectFiles::is_recording_host() const {
  utsname host{};
  uname(&host);
  return features_.os_release == host.release &&
         (features_.hostname.empty() || features_.hostname == host.nodename);
}

ObjectFiles::Found ObjectFiles::find_kernel(const Object& kernel) {
  if (!options_.vmlinux.empty()) {
    auto file = ElfFile::open(options_.vmlinux);
    if (file && (kernel.build_id.empty() || same_build_id(kernel.build_id, file->build_id())))
      return {std::move(file), options_.vmlinux};
    warn(fmt::format("{} is not the recorded kernel, whose build id is {}; it is not used",
                     options_.vmlinux, to_hex(kernel.build_id)));
  }
  const std::string& release = features_.os_release;
  std::vector<std::string> paths{"vmlinux"};
  for (const std::string& path :
       {kernel.path, "/boot/vmlinux-" + release, "/usr/lib/debug/boot/vmlinux-" + release,
        "/lib/modules/" + release + "/build/vmlinux",
        "/usr/lib/debug/lib/modules/" + release + "/vmlinux"})
    paths.push_back(options_.symfs + path);
  return find_by_build_id(kernel.build_id, std::move(paths), "elf");
}

std::optional<std::string> ObjectFiles::kallsyms(const Object& kernel) const {
  if (!options_.kallsyms.empty()) return read_file(options_.kallsyms);
  const std::string running =
      build_id_in_notes(bytes_of(read_file("/sys/kernel/notes").value_or("")));
  const bool is_running = kernel.build_id.empty() || running.empty()
                              ? is_recording_host()
                              : same_build_id(kernel.build_id, running);
  if (auto text = packed_text(kernel)) return text;
  // perf's copy may be from an earlier boot, when the modules were elsewhere.
  auto text = is_running && options_.symfs.empty() ? read_file("/proc/kallsyms") : std::nullopt;
  if (kernel.build_id.empty() && features_.os_release.empty() && options_.symfs.empty()) {
    // A recorder that was killed wrote no features, but no other kernel's text ends just here.
    text = read_file("/proc/kallsyms");
    if (text && !has_text_end(*text, spaces_)) text.reset();
  }
  if (kernel.build_id.empty() || (text && !are_addresses_hidden(*text))) return text;
  auto saved = read_file(
      fmt::format("{}/{}/kallsyms", options_.build_id_dir, build_id_path(kernel.build_id)));
  return saved ? saved : text;
}

std::optional<std::string> ObjectFiles::jit_map(const Object& jit) const {
  if (auto text = packed_text(jit)) return text;
  std::vector<std::string> paths{options_.symfs + jit.path};
  // In a container, the runtime names the file after the pid that it sees.
  const std::string status = read_file(fmt::format("/proc/{}/status", jit.pid)).value_or("");
  for (const std::string_view line : split(status, '\n')) {
    if (line.starts_with("NSpid:") && is_recording_host())
      paths.push_back(
          fmt::format("/proc/{}/root/tmp/perf-{}.map", jit.pid, split(line, '\t').back()));
  }
  for (const std::string& path : paths)
    if (auto text = read_file(path)) return text;
  return std::nullopt;
}

}  // namespace amdmem::symbols
