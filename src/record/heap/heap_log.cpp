#include "record/heap/heap_log.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <climits>

#include "amdmem/base/error.h"
#include "record/heap_places.h"
#include "record/tasks/signal_watch.h"

namespace amdmem::record {
namespace {

constexpr uint64_t kDrainPause = 2'000'000;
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

void make_robust(pthread_mutex_t& mutex) {
  pthread_mutexattr_t kind;
  ::pthread_mutexattr_init(&kind);
  ::pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
  ::pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
  ::pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_ERRORCHECK);  // a signal handler may allocate
  ::pthread_mutex_init(&mutex, &kind);
}

}  // namespace

HeapLog::HeapLog()
    : library_(find_library()),
      file_(::memfd_create("amdmem-heap", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
  if (library_.find_first_of(" :") != std::string::npos) {
    throw Error(fmt::format("cannot preload {}, whose path has a space or a colon", library_),
                "install amdmem under another prefix");
  }
  void* address = MAP_FAILED;
  if (file_ && ::ftruncate(file_.get(), sizeof *shared_) == 0 &&
      ::fcntl(file_.get(), F_ADD_SEALS, kHeapLogSeals) == 0) {
    address = ::mmap(nullptr, sizeof *shared_, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
  }
  if (address == MAP_FAILED) throw system_error("cannot create the heap log", errno);
  shared_ = static_cast<SharedHeapLog*>(address);
  for (HeapLane& lane : shared_->lanes) make_robust(lane.writer);
  make_robust(shared_->recorder);
  ::pthread_mutex_lock(&shared_->recorder);
}

HeapLog::~HeapLog() {
  close();
  ::pthread_mutex_unlock(&shared_->recorder);
  ::munmap(shared_, sizeof *shared_);
}

// A path, since the command may close descriptors that it does not know.
std::vector<std::pair<std::string, std::string>> HeapLog::environment() const {
  const char* others = std::getenv("LD_PRELOAD");
  return {{"LD_PRELOAD", others != nullptr ? fmt::format("{}:{}", library_, others) : library_},
          {kHeapLogVariable, fmt::format("/proc/{}/fd/{}", ::getpid(), file_.get())}};
}

void HeapLog::start_draining() {
  thread_ = background_thread([this] {
    for (; shared_->closed == 0; pause_for(kDrainPause)) {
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
  if (shared_->processes != 0) return;
  diagnostics.warn("--heap logged nothing: a static or setuid program loads no library");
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
  taken_.clear();
  taken_.swap(backlog_);
  return taken_;
}

}  // namespace amdmem::record
