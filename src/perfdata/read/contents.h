#pragma once

#include "amdmem/base/file.h"
#include "amdmem/perfdata/recording.h"
#include "event_table.h"

namespace amdmem::perfdata {

struct Recording::Contents {
  std::string path;
  EventTable table;
  Features features;
  std::vector<SideBand> side_band;
  RecordTotals totals;
  AuxTrace aux_trace = AuxTrace::kNone;
  std::vector<FileDescriptor> streams;
  std::vector<Chunk> chunks;
  // How far each counter of each counter-reading sample moved, in file order.
  std::vector<uint64_t> counter_deltas;
  std::map<std::pair<uint32_t, uint64_t>, std::vector<std::byte>> deferred_callchains;
  uint32_t slice_samples = 0;

  // Throws if the file has shrunk since it was indexed.
  Bytes read(const Chunk& chunk, std::vector<std::byte>& buffer) const;
};

// The first record of bytes that the indexer has seen. Throws if they have changed since.
inline Record take_record(Bytes& bytes) {
  const size_t size = bytes.size() >= 8 ? load<uint16_t>(bytes.data() + 6) : 0;
  if (size < 8 || size > bytes.size()) [[unlikely]] {
    throw FormatError("it changed while it was being read");
  }
  const Record record{bytes.first(size)};
  bytes = bytes.subspan(size);
  return record;
}

}  // namespace amdmem::perfdata
