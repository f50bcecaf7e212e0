#include "record/sources/page_probe.h"

#include <fmt/format.h>
#include <sys/ioctl.h>

#include "amdmem/base/file.h"

namespace amdmem::record {
namespace {

// From linux/fs.h, whose older versions lack them. Unlike smaps, this walks one page's tables.
struct PageRegion {
  uint64_t start, end, categories;
};
struct PageScan {
  uint64_t size, flags, start, end, walk_end, vec, vec_len, max_pages;
  uint64_t category_inverted, category_mask, category_anyof_mask, return_mask;
};
constexpr uint64_t kPageIsPresent = 1 << 3, kPageIsHuge = 1 << 6;
constexpr auto kPagemapScan = _IOWR('f', 16, PageScan);

}  // namespace

std::optional<bool> is_on_huge_page(uint32_t pid, uint64_t address) {
  constexpr uint64_t kPage = 4096;
  const FileDescriptor pagemap = open_regular_file(fmt::format("/proc/{}/pagemap", pid));
  PageRegion region{};
  PageScan scan{.size = sizeof scan,
                .start = address / kPage * kPage,
                .end = address / kPage * kPage + kPage,
                .vec = reinterpret_cast<uintptr_t>(&region),
                .vec_len = 1,
                .category_mask = kPageIsPresent,
                .return_mask = kPageIsHuge};
  if (!pagemap || ::ioctl(pagemap.get(), kPagemapScan, &scan) != 1) return std::nullopt;
  return (region.categories & kPageIsHuge) != 0;
}

}  // namespace amdmem::record
