#include "record/output/recording_output.h"

namespace amdmem::record {
namespace {

constexpr size_t kBlockSize = 1 << 17;
// Closer to the limit than this, a file is full.
constexpr size_t kLeastRoom = 256;

}  // namespace

RecordingOutput::RecordingOutput(OutputOptions options, std::vector<perfdata::Event> events,
                                 perfdata::Features features, uint64_t overwrite_bytes)
    : options_(std::move(options)), events_(std::move(events)), features_(std::move(features)) {
  if (options_.overwrite || options_.switching.wanted()) {
    history_.emplace(events_[0], options_.overwrite ? overwrite_bytes : 0);
  }
  begin_file();
}

void RecordingOutput::begin_file() {
  file_.emplace(options_.path);
  if (file_->is_stream() && options_.switching.wanted()) {
    throw UsageError("--switch-output cannot write to " + name(), "name a file with -o");
  }
  perfdata::WriteOptions how{file_->is_stream(), options_.compression_level};
  if (file_->is_stream()) how.send = [this](Bytes bytes) { file_->send(bytes); };
  writer_.emplace(file_->fd(), name(), events_, features_, how);
}

size_t RecordingOutput::room() {
  if (options_.max_bytes == 0 || options_.overwrite) return kBlockSize;
  const auto left = [&] {
    return options_.max_bytes - std::min(options_.max_bytes, earlier_files_size_ + size());
  };
  if (left() < kBlockSize) writer_->flush();  // compressing may make room
  return left() < kLeastRoom ? 0 : std::min<uint64_t>(left(), kBlockSize);
}

void RecordingOutput::write(Bytes records) {
  if (records.empty()) return;
  if (history_) history_->add(records);
  if (options_.overwrite) return;
  writer_->write(records);
  drain_is_empty_ = false;
}

// It goes in the stream too, for a pipe and for a recorder that is killed.
void RecordingOutput::add_build_id(const perfdata::BuildIdEntry& entry, bool for_this_file_only) {
  if (!for_this_file_only) features_.build_ids.push_back(entry);
  writer_->features().build_ids.push_back(entry);
  ByteBuffer record;
  encode_build_id(entry, record);
  writer_->write(record.bytes());
}

void RecordingOutput::end_drain() {
  if (!std::exchange(drain_is_empty_, true)) writer_->end_round();
  writer_->flush();
}

void RecordingOutput::write_history() {
  history_->replay([&](Bytes records) { writer_->write(records); });
}

std::string RecordingOutput::switch_file() {
  finish(0, {});
  std::string finished = name();
  earlier_files_size_ += size();
  begin_file();
  commit();
  if (!options_.overwrite) write_history();
  writer_->flush();
  repeated_bytes_ = size();
  return finished;
}

void RecordingOutput::finish(uint32_t achieved_rate, perfdata::SourceDefect defect) {
  if (options_.overwrite) write_history();
  writer_->attr(0).aux_watermark = achieved_rate;
  writer_->attr(0).aux_sample_size = static_cast<uint32_t>(defect);
  writer_->finish();
  if (options_.switching.wanted()) file_->add_timestamp();
}

}  // namespace amdmem::record
