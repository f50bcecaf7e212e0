#pragma once

#include "line_objects.h"
#include "verdict.h"

namespace amdmem::analysis {

struct DescribedLine {
  CacheLine line;  // without its verdict and cost
  SharingSplit split;
};

// Puts names to the evidence. Only the lines that will be shown get here.
class LineDescriber {
 public:
  LineDescriber(const LineScan& scan, const Topology& topology, const SharingOptions& options)
      : scan_(scan), topology_(topology), options_(options), objects_(scan.session()) {}

  DescribedLine describe(const LineEvidence& evidence);

 private:
  using Rows = std::vector<const Row*>;

  const CodeSite& named_code(symbols::Place place);
  LineOffset describe_offset(const LineEvidence& evidence, const Rows& rows);
  void name_offsets(const LineEvidence& evidence, const std::vector<Rows>& groups, CacheLine& line);
  void add_layout(CacheLine& line, const std::vector<bool>& is_placed);
  std::vector<ByteUse> byte_uses(const LineEvidence& evidence, const std::vector<Rows>& groups,
                                 const CacheLine& line);

  const LineScan& scan_;
  const Topology& topology_;
  const SharingOptions& options_;
  ObjectFinder objects_;
  std::map<std::pair<const symbols::Mapping*, uint64_t>, CodeSite> code_;
};

// Appends a name that is neither empty nor there already.
void add_distinct(std::vector<std::string>& names, const std::string& name);

// Whether the field is a mutex or the like, whose words work as one.
bool is_lock(const symbols::Field& field);
// Whether the code is the C library's, which works on locks that it alone knows the inside of.
bool is_lock_code(const CodeSite& code);

}  // namespace amdmem::analysis
