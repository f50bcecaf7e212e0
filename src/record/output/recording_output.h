#pragma once

#include "amdmem/perfdata/source_defect.h"
#include "amdmem/perfdata/writer.h"
#include "amdmem/record/recorder.h"
#include "record/output/history.h"
#include "record/output/output_file.h"

namespace amdmem::record {

// The file or files of one recording. Throws Error.
class RecordingOutput {
 public:
  // `overwrite_bytes` is how much of the latest data --overwrite keeps.
  RecordingOutput(OutputOptions options, std::vector<perfdata::Event> events,
                  perfdata::Features features, uint64_t overwrite_bytes);

  [[nodiscard]] const std::vector<perfdata::Event>& events() const { return events_; }
  [[nodiscard]] std::string name() const { return file_->name(); }
  [[nodiscard]] uint64_t size() const { return writer_->size(); }
  // Without those that only repeat the tasks and mappings of earlier files.
  [[nodiscard]] uint64_t new_bytes() const { return size() - std::min(size(), repeated_bytes_); }

  // Call once the recording has really begun.
  void commit() { file_->commit(); }
  // How much the next write() should hold, give or take a record; 0 once --max-size is reached.
  size_t room();
  void write(Bytes records);
  void add_build_id(const perfdata::BuildIdEntry& entry, bool for_this_file_only = false);
  // Hands everything so far to the kernel, so that it outlives this process.
  void end_drain();
  // Finishes the file and begins another. Returns the finished one's name.
  std::string switch_file();
  // `achieved_rate` is 0 unless sampling fell well short.
  void finish(uint32_t achieved_rate, perfdata::SourceDefect defect);

 private:
  void begin_file();
  void write_history();

  OutputOptions options_;
  std::vector<perfdata::Event> events_;
  perfdata::Features features_;
  std::optional<History> history_;
  std::optional<OutputFile> file_;
  std::optional<perfdata::Writer> writer_;
  uint64_t earlier_files_size_ = 0, repeated_bytes_ = 0;
  bool drain_is_empty_ = true;
};

}  // namespace amdmem::record
