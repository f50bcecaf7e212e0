// The part of ObjectFiles that depends on the running system: the kernel and generated code.

#include <fmt/format.h>
#include <sys/utsname.h>

#include <array>
#include <set>

#include "amdmem/base/text.h"
#include "amdmem/symbols/build_id_cache.h"
#include "amdmem/symbols/perf_map.h"
#include "symbols/locate/file_identity.h"
#include "symbols/locate/jit_dump.h"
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

// How to make the runtimes in the recording name their code; those that amdmem knows, if none is.
std::string how_to_name_jit_code(const AddressSpaces& spaces) {
  struct Runtime {
    std::string_view file, how;
  };
  constexpr std::array<Runtime, 4> kRuntimes{{
      {"libjvm.so",
       "java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit (or, while it runs, "
       "jcmd PID Compiler.perfmap)"},
      {"node", "node --perf-basic-prof"},
      {"libnode.so", "node --perf-basic-prof"},
      {"libcoreclr.so", "DOTNET_PerfMapEnabled=1"},
  }};
  std::set<std::string> found;
  for (const Object& object : spaces.objects()) {
    for (const Runtime& runtime : kRuntimes) {
      if (object.has_code && object.name.starts_with(runtime.file)) found.emplace(runtime.how);
    }
  }
  return found.empty() ? "the runtime's option for a perf map or a jitdump"
                       : join({found.begin(), found.end()}, ", or ");
}

// A runtime maps its jitdump only so that a recording shows where it is.
std::string names_in_jit_dumps(const Object& jit, const AddressSpaces& spaces,
                               const std::string& symfs) {
  std::string names;
  for (const Object& dump : spaces.objects()) {
    if (dump.pid != jit.pid || !dump.name.starts_with("jit-") || !dump.name.ends_with(".dump")) {
      continue;
    }
    FileDescriptor file = open_unless_linked(symfs + dump.path);
    if (!file) file = open_unless_linked(fmt::format("/proc/{}/root{}", jit.pid, dump.path));
    if (file) names += jit_dump_as_map(file);
  }
  return names;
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

const JitIndex& ObjectFiles::jit_index(uint32_t pid) {
  const std::scoped_lock lock(mutex_);
  if (!jit_indexes_) jit_indexes_ = JitIndex::read(recording_);
  return (*jit_indexes_)[pid];
}

std::optional<std::string> ObjectFiles::jit_map(const Object& jit) {
  if (auto text = packed_text(jit)) return text;
  std::vector<std::string> paths{options_.symfs + jit.path};
  if (!jit.build_id.empty()) {
    paths.insert(paths.begin(),
                 fmt::format("{}/{}/symbols", options_.build_id_dir, build_id_path(jit.build_id)));
  }
  // In a container, the runtime names the file after the pid that it sees.
  const std::string status = read_file(fmt::format("/proc/{}/status", jit.pid)).value_or("");
  for (const std::string_view line : split(status, '\n')) {
    if (line.starts_with("NSpid:") && is_recording_host())
      paths.push_back(
          fmt::format("/proc/{}/root/tmp/perf-{}.map", jit.pid, split(line, '\t').back()));
  }
  std::optional<std::string> text;
  for (const std::string& path : paths) {
    if (auto map = text ? std::nullopt : read_perf_map(path)) text = std::move(map->text);
  }
  if (!text || text->empty()) text = names_in_jit_dumps(jit, spaces_, options_.symfs);
  // The last line for an address holds, and the JVM was read while the code ran.
  if (const std::string read_live = jit_index(jit.pid).names(); !read_live.empty())
    *text += "\n" + read_live;
  if (!text->empty()) return text;
  diagnostics_.warn("code generated at run time has no names; record it again with " +
                    how_to_name_jit_code(spaces_));
  return std::nullopt;
}

}  // namespace amdmem::symbols
