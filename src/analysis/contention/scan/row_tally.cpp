#include "analysis/contention/scan/row_tally.h"

namespace amdmem::analysis {

void RowTally::add(uint32_t line, const perfdata::Sample& sample, symbols::ImageId image,
                   const Touch& touch, const perfdata::Access& access,
                   const symbols::HeapBlock* block, CounterSet transfers) {
  Waiting& waiting = waiting_[waiting_count_++];
  waiting.key = mix(
      access.ip, uint64_t{touch.tid} << 32 | touch.writes << 16 | touch.offset << 8 | touch.width);
  waiting.block = {};
  if (block != nullptr) {
    waiting.block = {block->start, block->size, block->stack};
    waiting.key = mix(mix(mix(waiting.key, block->start), block->size), block->stack);
  }
  row_of_key_[line].prefetch(waiting.key);
  waiting.touch = touch;
  waiting.access = access;
  waiting.source = scan_->counted_source(sample);
  waiting.weight = sample.weight;
  waiting.physical_address = touch.sampled ? sample.phys_addr : 0;
  waiting.line = line;
  waiting.pid = sample.pid;
  waiting.image = image;
  waiting.transfers = transfers;
  waiting.cpumode = sample.cpumode();
  if (waiting_count_ == waiting_.size()) flush();
}

void RowTally::flush() {
  const auto batch = std::span(waiting_).first(std::exchange(waiting_count_, 0));
  if (batch.empty()) return;
  row_of_detail_.resize(std::max<size_t>(row_of_detail_.size(), batch.back().touch.detail + 1));
  for (const Waiting& waiting : batch) find_row(waiting);
  for (const Waiting& waiting : batch) count(waiting);
}

void RowTally::find_row(const Waiting& waiting) {
  const Touch& touch = waiting.touch;
  std::vector<AccessRow>& rows = lines[waiting.line].rows;
  const auto [entry, is_new] = row_of_key_[waiting.line].try_emplace(waiting.key, rows.size());
  if (is_new) {
    rows.push_back({touch.offset, touch.width, touch.writes, touch.tid, waiting.pid});
    rows.back().block = waiting.block;
  }
  row_of_detail_[touch.detail] = entry->second;
  const AccessRow& row = rows[entry->second];
  __builtin_prefetch(&row);
  __builtin_prefetch(&row.counts.local_hitm);
  __builtin_prefetch(&row.last_time);
}

void RowTally::count(const Waiting& waiting) {
  const Touch& touch = waiting.touch;
  LineEvidence& line = lines[waiting.line];
  AccessRow& row = row_of(waiting.line, touch);
  if (touch.time <= row.first_time) note_first(waiting, row);
  row.last_time = std::max(row.last_time, touch.time);
  if (std::exchange(row.latest_cpu, touch.cpu) != touch.cpu && touch.cpu != kUnknownCpu)
    insert_id(line.cpus, touch.cpu);
  if (!touch.sampled) {
    const uint8_t flags =
        waiting.access.flags & (scan_->counts_only_loads() ? perfdata::kAccessLoad : 0xff);
    if (flags != 0)
      ++((flags & perfdata::kAccessStore) != 0 ? row.counts.stores : row.counts.loads);
    return;
  }
  analysis::add(row.counts, waiting.source, waiting.weight, waiting.transfers);
  insert_id(line.memory_nodes, topology_->node_of_memory(waiting.physical_address));
}

void RowTally::note_first(const Waiting& waiting, AccessRow& row) {
  const Touch& touch = waiting.touch;
  const uint64_t size = scan_->line_size();
  row.first_time = touch.time;
  row.bytes_before = (touch.offset - waiting.access.address) & (size - 1);
  row.code =
      scan_->session().code_place(waiting.cpumode, waiting.image, touch.time, waiting.access.ip);
  const uint64_t address = waiting.access.address + row.bytes_before - touch.offset;
  FirstTouch& first = first_touches[waiting.line];
  first = std::min(first,
                   FirstTouch{touch.time, waiting.pid, address, waiting.physical_address & -size});
}

}  // namespace amdmem::analysis
