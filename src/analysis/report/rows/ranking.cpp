#include "analysis/report/rows/ranking.h"

#include <algorithm>
#include <atomic>

#include "amdmem/base/parallel.h"

namespace amdmem::analysis {
namespace {

// Sized for a core's own caches.
constexpr size_t kFeederRows = 1 << 14, kPartitionRows = 1 << 15, kPageRows = 1 << 12;
constexpr size_t kMaxPartitions = 1024, kMaxPages = 1024;

RowRank rank_of(const RowLayout& layout, std::span<const uint64_t> words, size_t offset) {
  const uint64_t* row = &words[offset];
  return {static_cast<uint32_t>(layout.event.get(row)), static_cast<uint32_t>(offset),
          layout.leading.get(row), row[layout.key_words + kWeightSum], row[0]};
}

// A total order, because no two rows have the same key.
[[gnu::always_inline]] inline bool precedes(const RowRank& a, const uint64_t* a_words,
                                            const RowRank& b, const uint64_t* b_words,
                                            size_t key_words) {
  if (a.event != b.event) return a.event < b.event;
  if (a.leading != b.leading) return a.leading < b.leading;
  if (a.weight != b.weight) return a.weight > b.weight;
  if (a.first_word != b.first_word) return a.first_word < b.first_word;
  return std::lexicographical_compare(a_words + a.offset, a_words + a.offset + key_words,
                                      b_words + b.offset, b_words + b.offset + key_words);
}

void sort_rows(const RowLayout& layout, std::span<const uint64_t> words,
               std::vector<RowRank>& order) {
  order.clear();
  for (size_t at = 0; at < words.size(); at += layout.row_words) {
    order.push_back(rank_of(layout, words, at));
  }
  std::sort(order.begin(), order.end(), [&](const RowRank& a, const RowRank& b) {
    return precedes(a, words.data(), b, words.data(), layout.key_words);
  });
}

// The first rank of each page. One partition is a fair sample of all rows, so it can place them.
class PageStarts {
 public:
  PageStarts(const RowLayout& layout, std::span<const uint64_t> sample, size_t partition_count,
             size_t event_count)
      : layout_(layout), words_(sample.begin(), sample.end()) {
    std::vector<RowRank> order;
    sort_rows(layout, words_, order);
    const size_t step =
        std::max({size_t{1}, kPageRows / partition_count, order.size() / kMaxPages});
    const auto zeros = static_cast<uint32_t>(words_.size());
    words_.resize(zeros + layout.row_words);
    size_t next = step;
    for (uint32_t event = 0; event < event_count; ++event) {
      starts_.push_back({.event = event, .offset = zeros, .weight = UINT64_MAX});
      for (; next < order.size() && order[next].event == event; next += step) {
        starts_.push_back(order[next]);
      }
    }
  }

  [[nodiscard]] size_t size() const { return starts_.size(); }
  [[nodiscard]] uint32_t event_of(size_t page) const { return starts_[page].event; }
  [[nodiscard]] uint32_t page_of(std::span<const uint64_t> words, size_t offset) const {
    const auto after = std::upper_bound(
        starts_.begin(), starts_.end(), rank_of(layout_, words, offset),
        [&](const RowRank& row, const RowRank& start) {
          return precedes(row, words.data(), start, words_.data(), layout_.key_words);
        });
    return after - starts_.begin() - 1;
  }

 private:
  const RowLayout& layout_;
  std::vector<uint64_t> words_;
  std::vector<RowRank> starts_;
};

void raise_to(uint64_t& shared, uint64_t value) {
  const std::atomic_ref<uint64_t> largest(shared);
  for (uint64_t seen = largest.load(std::memory_order_relaxed); seen < value;) {
    if (largest.compare_exchange_weak(seen, value, std::memory_order_relaxed)) return;
  }
}

// Turns one partition at a time into finished rows.
class alignas(kWorkerAlignment) PartitionMerger {
 public:
  PartitionMerger(RankedRows& ranked, const std::vector<Ranking::SortedLabels>& keys,
                  const std::vector<EventReport>& events, double percent_limit)
      : ranked_(ranked),
        keys_(keys),
        events_(events),
        percent_limit_(percent_limit),
        table_(ranked.layout.key_words, ranked.layout.row_words) {}

  std::span<const uint64_t> merge(const RowBuckets& partitions, size_t partition) {
    const size_t width = ranked_.layout.row_words;
    partitions.gather(partition, gathered_);
    table_.reset(gathered_.size() / width);
    for (size_t at = 0; at < gathered_.size(); at += width) table_.add(&gathered_[at]);
    const std::span<uint64_t> rows = table_.rows();
    size_t kept = 0;
    for (size_t at = 0; at < rows.size(); at += width) {
      if (!is_heavy_enough(&rows[at])) continue;
      if (kept != at) std::copy_n(&rows[at], width, &rows[kept]);
      relabel(&rows[kept]);
      kept += width;
    }
    return rows.first(kept);
  }

  void deal(std::span<const uint64_t> rows, const PageStarts& starts, RowBuckets& pages) {
    page_of_row_.clear();
    for (size_t at = 0; at < rows.size(); at += ranked_.layout.row_words) {
      page_of_row_.push_back(starts.page_of(rows, at));
    }
    pages.deal(rows, page_of_row_);
  }

 private:
  [[nodiscard]] bool is_heavy_enough(const uint64_t* row) const {
    return percent_limit_ == 0 || events_[ranked_.layout.event.get(row)].percent(
                                      Row(ranked_, row).sum(kWeightSum)) >= percent_limit_;
  }

  // Ids depend on which worker met a label first; places in the sorted labels do not.
  void relabel(uint64_t* row) {
    for (size_t key = 0; key < keys_.size(); ++key) {
      const BitSlot& slot = ranked_.layout.keys[key].label;
      const uint32_t index = keys_[key].index_of_id[slot.get(row)];
      slot.set(row, index);
      KeyLabels& labels = ranked_.keys[key];
      const uint64_t number = Row(ranked_, row).shown_number(key, labels.labels[index].style);
      raise_to(labels.largest_numbers[index], std::max<uint64_t>(number, 1));
    }
  }

  RankedRows& ranked_;
  const std::vector<Ranking::SortedLabels>& keys_;
  const std::vector<EventReport>& events_;
  double percent_limit_;
  RowTable table_;
  std::vector<uint64_t> gathered_;
  std::vector<uint32_t> page_of_row_;
};

}  // namespace

Ranking::Ranking(RowLayout layout, uint64_t expected_rows, size_t memory_bytes)
    : layout_(std::move(layout)),
      feeder_rows_(std::min<uint64_t>(expected_rows + 1, kFeederRows)),
      partition_count_(std::min<uint64_t>(expected_rows / kPartitionRows + 1, kMaxPartitions)),
      memory_bytes_(memory_bytes),
      partitions_(layout_.row_words, partition_count_, memory_bytes) {}

Ranking::Feeder::Feeder(Ranking& ranking)
    : ranking_(ranking), table_(ranking.layout_.key_words, ranking.layout_.row_words) {
  table_.reset(ranking_.feeder_rows_);
}

void Ranking::Feeder::flush() {
  const std::span<const uint64_t> rows = table_.rows();
  partitions_.clear();
  for (size_t at = 0; at < rows.size(); at += ranking_.layout_.row_words) {
    partitions_.push_back((table_.hash(&rows[at]) >> 44) * ranking_.partition_count_ >> 20);
  }
  ranking_.partitions_.deal(rows, partitions_);
  table_.reset(ranking_.feeder_rows_);
}

void Ranking::finish(std::vector<SortedLabels> keys, double percent_limit, const Session& session,
                     Report& report) && {
  const auto ranked = std::make_shared<RankedRows>(RankedRows{.layout = layout_});
  for (SortedLabels& key : keys) {
    std::vector<uint64_t> largest_numbers(key.labels.size());
    ranked->keys.push_back({std::move(key.labels), std::move(largest_numbers)});
  }
  std::vector<PartitionMerger> mergers(
      session.jobs(), PartitionMerger(*ranked, keys, report.events, percent_limit));

  const std::span<const uint64_t> sample = mergers[0].merge(partitions_, 0);
  const PageStarts starts(layout_, sample, partition_count_, report.events.size());
  const auto pages = std::make_shared<RowBuckets>(layout_.row_words, starts.size(), memory_bytes_);
  mergers[0].deal(sample, starts, *pages);
  parallel_for(partition_count_ - 1, session.jobs(), [&](size_t index, unsigned worker) {
    mergers[worker].deal(mergers[worker].merge(partitions_, index + 1), starts, *pages);
    session.diagnostics().progress("Ranking rows", index, partition_count_);
  });
  session.diagnostics().progress("Ranking rows", 1, 1);

  for (size_t page = 0; page < starts.size(); ++page) {
    ranked->page_sizes.push_back(pages->row_count(page));
    if (ranked->page_sizes.back() == 0) continue;
    EventReport& event = report.events[starts.event_of(page)];
    event.pages.push_back(page);
    event.row_count += ranked->page_sizes.back();
  }
  ranked->pages = pages;
  report.rows = ranked;
}

void RowPage::load(size_t page) {
  rows_->pages->gather(page, words_);
  sort_rows(rows_->layout, words_, order_);
}

}  // namespace amdmem::analysis
