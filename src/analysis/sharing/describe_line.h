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
  LineDescriber(const LineScan& scan, const Topology& topology, Callers& callers,
                const SharingOptions& options)
      : scan_(scan),
        topology_(topology),
        callers_(callers),
        options_(options),
        objects_(scan.session(), callers) {}

  DescribedLine describe(const LineEvidence& evidence);

 private:
  using Rows = std::vector<const Row*>;

  const CodeSite& named_code(LineId line, const Row& row);
  LineOffset describe_offset(const LineEvidence& evidence, const Rows& rows, bool is_contended);
  void name_offsets(const LineEvidence& evidence, const std::vector<Rows>& groups, CacheLine& line);
  void add_layout(CacheLine& line, const std::vector<bool>& is_placed);
  std::vector<ByteUse> byte_uses(const LineEvidence& evidence, const std::vector<Rows>& groups,
                                 const CacheLine& line);

  const LineScan& scan_;
  const Topology& topology_;
  Callers& callers_;
  const SharingOptions& options_;
  ObjectFinder objects_;
  std::map<CodeKey, CodeSite> code_;
};

// A type's name for a sentence: template arguments go if they make it long.
std::string brief_type(const std::string& name);

// Appends a name that is neither empty nor there already.
void add_distinct(std::vector<std::string>& names, const std::string& name);

// Whether the field is a mutex or the like, whose words work as one.
bool is_lock(const symbols::Field& field);

}  // namespace amdmem::analysis
