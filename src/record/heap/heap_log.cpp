#include "record/heap/heap_log.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <climits>
#include <filesystem>
#include <utility>

#include "amdmem/base/error.h"
#include "amdmem/perfdata/extensions.h"
#include "record/heap_places.h"
#include "record/tasks/procfs.h"
#include "record/tasks/signal_watch.h"

namespace amdmem::record {
namespace {

constexpr uint64_t kDrainPause = 1'000'000, kDrainsPerSweep = 1000;
// Past this, the lanes fill and the command waits, since a gap would give memory a wrong owner.
constexpr size_t kMaxBacklogWords = 8 << 20;

std::string find_library() {
  std::string self(PATH_MAX, '\0');
  self.resize(std::max<ssize_t>(::readlink("/proc/self/exe", self.data(), self.size()), 0));
  const std::string directory = self.substr(0, self.rfind('/') + 1);
  for (const char* place : {AMDMEM_HEAP_LIBRARY_BUILT, AMDMEM_HEAP_LIBRARY_INSTALLED}) {
    std::array<char, PATH_MAX> path{};
    if (::realpath((directory + place).c_str(), path.data()) != nullptr) return path.data();
  }
  throw Error(
      fmt::format("--heap needs {}{}, which is missing", directory, AMDMEM_HEAP_LIBRARY_INSTALLED),
      "install amdmem with meson install, or run it from its build directory");
}

using Variable = std::pair<std::string, std::string>;

// An empty entry in a search path would mean the working directory.
Variable put_first(const char* list, const std::string& entry) {
  const char* others = std::getenv(list);
  return {list, others != nullptr && *others != '\0' ? fmt::format("{}:{}", entry, others) : entry};
}

std::string text_of_name(const ProgramName& name) {
  const std::string letters(std::begin(name.letters), std::end(name.letters));
  return letters.substr(0, letters.find('\0'));
}

}  // namespace

HeapLog::HeapLog()
    : library_(find_library()),
      file_(::memfd_create("amdmem-heap", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
  if (library_.find(':') != std::string::npos) {
    throw Error(fmt::format("cannot preload {}, whose path has a colon", library_),
                "install amdmem under another prefix");
  }
  if (!file_ || ::ftruncate(file_.get(), sizeof *shared_) != 0 ||
      ::fcntl(file_.get(), F_ADD_SEALS, kHeapLogSeals) != 0) {
    const Error error = system_error("cannot create the heap log", errno);
    failure_ = fmt::format("the command ran without --heap: {}; {}", error.what(), error.remedy());
    file_.close();
  }
  // Without the file, it is a log that nobody writes.
  void* address = ::mmap(nullptr, sizeof *shared_, PROT_READ | PROT_WRITE,
                         file_ ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, file_.get(), 0);
  if (address == MAP_FAILED) throw system_error("cannot create the heap log", errno);
  shared_ = static_cast<SharedHeapLog*>(address);
}

HeapLog::~HeapLog() {
  close();
  ::munmap(shared_, sizeof *shared_);
}

std::vector<Variable> HeapLog::environment() const {
  if (!file_) return {};
  // A path, since the command may close descriptors that it does not know.
  // This process's id there is not its own if /proc is another namespace's.
  std::error_code no_proc;
  const Variable log{
      kHeapLogVariable,
      fmt::format("/proc/{}/fd/{}", std::filesystem::read_symlink("/proc/self", no_proc).string(),
                  file_.get())};
  if (library_.find(' ') == std::string::npos) return {put_first("LD_PRELOAD", library_), log};
  // A space ends an entry of LD_PRELOAD, but not one of the search path.
  const size_t slash = library_.rfind('/');
  return {put_first("LD_PRELOAD", library_.substr(slash + 1)),
          put_first("LD_LIBRARY_PATH", library_.substr(0, slash)), log};
}

void HeapLog::start_draining() {
  thread_ = background_thread([this] {
    for (; shared_->closed == 0; pause_for(kDrainPause)) {
      if (++shared_->heartbeat % kDrainsPerSweep == 0) free_abandoned_lanes();
      const std::scoped_lock lock(mutex_);
      if (backlog_.size() < kMaxBacklogWords) drain();
    }
  });
}

void HeapLog::close() {
  shared_->closed = 1;
  if (thread_.joinable()) thread_.join();
}

void HeapLog::warn_of_gaps(Diagnostics& diagnostics) const {
  if (!failure_.empty()) return diagnostics.warn(failure_);
  if (shared_->processes == 0) {
    diagnostics.warn("--heap logged nothing: a static or setuid program loads no library");
  }
  if (const std::string name = text_of_name(shared_->sanitized); !name.empty()) {
    diagnostics.warn(fmt::format(
        "--heap left {} alone, since a sanitizer manages its heap; record a build without one",
        name));
  }
  if (const std::string name = text_of_name(shared_->with_own_allocator); !name.empty()) {
    diagnostics.warn(fmt::format(
        "--heap cannot see the heap of {}, which has an allocator linked in; link that as a shared "
        "library",
        name));
  }
  if (shared_->given_up_at != 0) {
    diagnostics.warn(
        "the heap log ended early, rather than hold the command up any longer, so later samples "
        "have no allocation sites; record for a shorter time, or to a faster output");
  }
}

// A process that is killed in mid-message has published none of it.
void HeapLog::free_abandoned_lanes() {
  for (HeapLane& lane : shared_->lanes) {
    uint32_t writer = lane.writer;
    if (writer != 0 && !is_running(writer, true)) lane.writer.compare_exchange_strong(writer, 0);
  }
}

void HeapLog::drain() {
  for (HeapLane& lane : shared_->lanes) {
    const uint64_t head = lane.head.load(std::memory_order_acquire), tail = lane.tail;
    if (head == tail) continue;
    const uint64_t size = std::min(head - tail, HeapLane::kWords), at = tail % HeapLane::kWords;
    const uint64_t to_end = std::min(size, HeapLane::kWords - at);
    backlog_.insert(backlog_.end(), lane.words + at, lane.words + at + to_end);
    backlog_.insert(backlog_.end(), lane.words, lane.words + (size - to_end));
    lane.tail.store(head, std::memory_order_release);
  }
}

std::span<const uint64_t> HeapLog::take() {
  const std::scoped_lock lock(mutex_);
  drain();
  if (const uint64_t end = shared_->given_up_at; end != 0 && !std::exchange(told_of_end_, true)) {
    const uint64_t release = perfdata::heap_entry_head(perfdata::HeapEntryKind::kFree, 0);
    backlog_.insert(backlog_.end(), {3, release, end, 0});
  }
  taken_.clear();
  taken_.swap(backlog_);
  return taken_;
}

}  // namespace amdmem::record
