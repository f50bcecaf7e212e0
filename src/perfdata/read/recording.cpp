#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <set>

#include "amdmem/base/text.h"
#include "amdmem/perfdata/format.h"
#include "amdmem/perfdata/short_rate.h"
#include "amdmem/perfdata/source_defect.h"
#include "record_stream.h"

namespace amdmem::perfdata {
namespace {

using Contents = Recording::Contents;

bool has_file_type(int fd, mode_t type) {
  struct stat status {};
  return ::fstat(fd, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

// The user named this path, so unlike a path inside a recording it may be a pipe.
FileDescriptor open_input(const std::string& path) {
  FileDescriptor input(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                   : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (input) return input;
  const int cause = errno;
  if (cause != ENOENT) throw system_error("cannot open " + path, cause);
  throw Error(fmt::format("cannot open {}: {}", path, std::strerror(cause)),
              "record first (amdmem record -- COMMAND), or name the recording with -i");
}

FileDescriptor open_in_directory(const std::string& directory, const std::string& name) {
  FileDescriptor file = open_regular_file(directory + "/" + name);
  if (file) return file;
  throw Error(
      fmt::format("cannot open {} in the directory {}: {}", name, directory, std::strerror(errno)),
      "name a recording: a file, or a directory that perf record --threads wrote");
}

// `perf record --threads` puts each thread's records in a data.N of its own.
std::vector<std::string> thread_files(const std::string& directory) {
  std::set<std::pair<uint64_t, std::string>> numbered;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(directory.c_str()), ::closedir);
  while (const dirent* entry = listing ? ::readdir(listing.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    const auto number = name.starts_with("data.") ? parse_unsigned(name.substr(5)) : std::nullopt;
    if (number) numbered.emplace(*number, name);
  }
  std::vector<std::string> names;
  for (const auto& file : numbered) names.push_back(file.second);
  return names;
}

// A file-mode recording points into itself, so one that arrives through a pipe is copied first.
FileDescriptor copy_to_scratch(Bytes start, int fd, const std::string& name) {
  FileDescriptor copy = create_scratch_file();
  std::vector<std::byte> block(1 << 18);
  for (Bytes bytes = start; !bytes.empty();
       bytes = Bytes(block).first(read_next(fd, block, name))) {
    write_all(copy.get(), bytes, "a scratch file (in $TMPDIR, else /var/tmp)");
  }
  return copy;
}

StreamSource open_main_stream(FileDescriptor input, Contents& contents, Diagnostics& diagnostics) {
  StreamSource source{.seekable = has_file_type(input.get(), S_IFREG)};
  std::array<std::byte, kPipeHeaderSize> buffer{};
  const Bytes start =
      Bytes(buffer).first(source.seekable ? read_at(input.get(), 0, buffer, contents.path)
                                          : read_next(input.get(), buffer, contents.path));
  source.layout = read_magic(start, contents.path);
  if (!source.layout.pipe_mode) {
    if (!source.seekable) input = copy_to_scratch(start, input.get(), contents.path);
    source.seekable = true;
    read_file_header(input.get(), source.layout, contents, diagnostics);
  }
  contents.streams.push_back(std::move(input));
  return source;
}

void warn_of_gaps(const Contents& contents, Diagnostics& diagnostics) {
  const RecordTotals& totals = contents.totals;
  const auto warn = [&](const std::string& text) { diagnostics.warn(contents.path + ": " + text); };
  if (totals.lost > 0) {
    warn(fmt::format("{} lost while recording; a larger buffer (-m) or a lower rate avoids that",
                     counted(totals.lost, "sample")));
  }
  if (totals.throttles > 0) {
    warn(
        fmt::format("the kernel throttled sampling {}; lower the rate, or raise "
                    "kernel.perf_event_max_sample_rate",
                    counted(totals.throttles, "time")));
  }
  for (const Event& event : contents.table.events) {
    if (event.role() == EventRole::kForeign || event.attr.aux_watermark == 0) continue;
    warn(short_rate_warning(event.attr.aux_watermark, event.attr.sample_freq));
  }
  if (const SourceDefect defect = defect_of(contents.table.events); defect != SourceDefect::kNone)
    warn(defect_text(defect));
  if (totals.unknown_records + totals.unknown_features > 0) {
    warn(fmt::format("skipped {} and {} of unknown kinds",
                     counted(totals.unknown_records, "record"),
                     counted(totals.unknown_features, "header section")));
  }
}

}  // namespace

Recording::Recording(const std::string& path, const ReadOptions& options, Diagnostics& diagnostics)
    : contents_(std::make_unique<Contents>()) {
  Contents& contents = *contents_;
  contents.path = path == "-" ? "standard input" : path;
  contents.slice_samples = options.slice_samples;
  FileDescriptor input = open_input(path);
  const bool is_directory = has_file_type(input.get(), S_IFDIR);
  if (is_directory) input = open_in_directory(path, "data");
  const StreamSource source = open_main_stream(std::move(input), contents, diagnostics);
  const FileLayout& layout = source.layout;
  if (layout.cut_off && !options.accept_cut_off) {
    throw Error(contents.path + " is cut off: it is shorter than its header says",
                "copy it again from its source, or pass --force to read the samples that are left");
  }

  Indexer indexer(contents, options, layout.swapped, diagnostics);
  Spool spool(contents, indexer);
  bool whole = index_stream(source, contents, indexer, spool, diagnostics);
  for (const std::string& name : is_directory ? thread_files(path) : std::vector<std::string>{}) {
    const StreamSource part{static_cast<uint32_t>(contents.streams.size()), true,
                            FileLayout{.swapped = layout.swapped}};
    contents.streams.push_back(open_in_directory(path, name));
    whole = index_stream(part, contents, indexer, spool, diagnostics) && whole;
  }
  indexer.finish();

  if (contents.table.events.empty()) throw FormatError("it ends before it describes any event");
  if (layout.unfinished || layout.cut_off || !whole) {
    diagnostics.warn(fmt::format(
        "{} {}; using the {} it holds", contents.path,
        layout.unfinished ? "is unfinished (the recorder was killed, or the disk was full)"
                          : "is cut off",
        counted(contents.totals.samples, "whole sample")));
  }
  warn_of_gaps(contents, diagnostics);
}

Recording::~Recording() = default;

const std::string& Recording::path() const { return contents_->path; }
const std::vector<Event>& Recording::events() const { return contents_->table.events; }
const Features& Recording::features() const { return contents_->features; }
const std::vector<SideBand>& Recording::side_band() const { return contents_->side_band; }
const RecordTotals& Recording::totals() const { return contents_->totals; }
AuxTrace Recording::aux_trace() const { return contents_->aux_trace; }
const std::vector<Chunk>& Recording::chunks() const { return contents_->chunks; }
uint32_t Recording::event_of(Record record) const { return contents_->table.of(record); }

Words Recording::deferred_callchain(uint32_t tid, uint64_t cookie) const {
  const auto found = contents_->deferred_callchains.find({tid, cookie});
  return found == contents_->deferred_callchains.end() ? Words() : Words(found->second);
}

void Recording::for_each_record(const std::function<void(Record, uint64_t)>& visit) const {
  std::vector<std::byte> buffer;
  for (const Chunk& chunk : chunks()) {
    for (Bytes rest = contents_->read(chunk, buffer); !rest.empty();) {
      const uint64_t offset = chunk.offset + chunk.size - rest.size();
      visit(take_record(rest), offset);
    }
  }
}

Bytes Recording::Contents::read(const Chunk& chunk, std::vector<std::byte>& buffer) const {
  if (buffer.size() < chunk.size) buffer.resize(chunk.size);
  const std::span<std::byte> bytes = std::span(buffer).first(chunk.size);
  if (read_at(streams[chunk.stream].get(), chunk.offset, bytes, path) < bytes.size()) {
    throw FormatError("it shrank while it was being read");
  }
  return bytes;
}

}  // namespace amdmem::perfdata
