#pragma once

#include <optional>
#include <string>
#include <vector>

#include "amdmem/analysis/branch.h"
#include "amdmem/analysis/name_cache.h"
#include "amdmem/analysis/report.h"

namespace amdmem::analysis {

// What sort keys need to know of one recording in a report.
struct KeySource {
  Session& session;
  const ReportQuery& query;
  size_t number;  // among the report's recordings
  bool merging;   // there are several, so addresses and pids must not join rows
  std::vector<std::string> object_names;  // by id; one name for each build id in the report
};

// An address, and perf's letter for the privilege that it was reached with.
struct SampledPlace {
  symbols::Place place;
  char level = '.';
};

// The sample, or branch, that one worker is sorting. Each fact is looked up once, when first asked.
class KeyedSample {
 public:
  explicit KeyedSample(const KeySource& key_source) : source(key_source), names(source.session) {}

  void set(const perfdata::Sample& sample) {
    sample_ = &sample;
    image_.reset();
    code_.reset();
    data_.reset();
  }
  // After set(). As in perf, the keys for code then describe the branch's target.
  void set(const Branch& branch) {
    branch_ = branch;
    from_ = branch_end(branch.from);
    code_ = branch_end(branch.to);
  }

  [[nodiscard]] const perfdata::Sample& sample() const { return *sample_; }
  [[nodiscard]] const perfdata::Event& event() const {
    return source.session.recording().events()[sample_->event];
  }
  [[nodiscard]] const symbols::AddressSpaces& spaces() const { return source.session.spaces(); }
  [[nodiscard]] const Branch& branch() const { return branch_; }
  [[nodiscard]] char level() const { return "Hk.HguHH"[sample_->cpumode()]; }

  symbols::ImageId image() {
    if (!image_) image_ = spaces().image_of(sample_->pid, sample_->time);
    return *image_;
  }
  const SampledPlace& code() {
    if (!code_) code_ = {source.session.code_place(*sample_, image()), level()};
    return *code_;
  }
  const SampledPlace& from() { return from_; }
  // As in perf, among the mappings of the sample's own privilege only.
  const SampledPlace& data() {
    if (!data_) {
      const symbols::Mapping* mapping =
          spaces().find(image(), sample_->time, sample_->addr, level() == 'k');
      data_ = {names.without_guesswork({mapping, sample_->addr}), level()};
    }
    return *data_;
  }

  const KeySource& source;
  NameCache names;

 private:
  // A branch may cross between user and kernel code.
  SampledPlace branch_end(uint64_t address) {
    for (const bool kernel : {false, true}) {
      const symbols::Place place =
          names.without_guesswork(spaces().code_place(image(), sample_->time, address, kernel));
      if (place.mapping != nullptr) return {place, kernel ? 'k' : '.'};
    }
    return {{nullptr, address}, 'H'};
  }

  const perfdata::Sample* sample_ = nullptr;
  Branch branch_;
  std::optional<symbols::ImageId> image_;
  std::optional<SampledPlace> code_, data_;
  SampledPlace from_;
};

}  // namespace amdmem::analysis
