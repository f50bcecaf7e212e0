#include "contents.h"

namespace amdmem::perfdata {

// Rings are written in turn, so chunks overlap in time, and one that straddles a cut is read on
// both sides. Cutting only when a slice has finished as many samples as straddle the cut keeps
// the total read under about twice the file, whatever order the samples are in.
std::vector<TimeSlice> Recording::time_slices(uint64_t margin) const {
  const std::vector<Chunk>& all = chunks();
  std::vector<uint32_t> by_first;
  for (uint32_t index = 0; index < all.size(); ++index) {
    if (all[index].sample_count > 0) by_first.push_back(index);
  }
  std::vector<uint32_t> by_last = by_first;
  std::stable_sort(by_first.begin(), by_first.end(),
                   [&](uint32_t a, uint32_t b) { return all[a].first_time < all[b].first_time; });
  std::stable_sort(by_last.begin(), by_last.end(),
                   [&](uint32_t a, uint32_t b) { return all[a].last_time < all[b].last_time; });

  std::vector<TimeSlice> slices;
  TimeSlice slice;
  size_t next_to_open = 0;
  uint64_t open_samples = 0;
  uint64_t finished_samples = 0;
  for (size_t position = 0; position < by_last.size(); ++position) {
    const Chunk& finished = all[by_last[position]];
    const uint64_t cut = finished.last_time;
    const uint64_t reach = cut + std::min(margin, UINT64_MAX - cut);
    for (; next_to_open < by_first.size() && all[by_first[next_to_open]].first_time <= reach;
         ++next_to_open) {
      slice.chunks.push_back(by_first[next_to_open]);
      open_samples += all[by_first[next_to_open]].sample_count;
    }
    open_samples -= finished.sample_count;
    finished_samples += finished.sample_count;

    const bool is_last = position + 1 == by_last.size();
    if (!is_last &&
        (all[by_last[position + 1]].last_time == cut ||
         finished_samples < std::max<uint64_t>(contents_->slice_samples, open_samples))) {
      continue;
    }
    slice.last_time = is_last ? UINT64_MAX : cut;
    std::sort(slice.chunks.begin(), slice.chunks.end());
    slices.push_back(slice);
    slice.first_time = cut + 1;
    std::erase_if(slice.chunks, [&](uint32_t index) {
      return all[index].last_time <= cut && cut - all[index].last_time >= margin;
    });
    finished_samples = 0;
  }
  return slices;
}

}  // namespace amdmem::perfdata
