#pragma once

#include <absl/container/flat_hash_map.h>

#include "analysis/contention/scan/callers.h"

namespace amdmem::analysis {

// Names each instruction once, however many rows have it.
class InstructionNames {
 public:
  InstructionNames(const symbols::AddressSpaces& spaces, symbols::Symbolizer& symbolizer,
                   const Callers& callers, bool with_source)
      : spaces_(spaces), symbolizer_(symbolizer), callers_(callers), with_source_(with_source) {}

  // The reference lasts until the next call.
  const std::shared_ptr<const NamedInstruction>& of(LineId line, const AccessRow& row);
  // All the stacks that reach the row's bytes.
  CallTree call_tree(LineId line, const AccessRow& row);

 private:
  NamedInstruction name(symbols::Place place, std::span<const symbols::Place> callers);
  [[nodiscard]] symbols::Language managed_language(const NamedInstruction& named,
                                                   const symbols::Mapping& mapping) const;
  const std::string& frame_name(symbols::Place frame);

  const symbols::AddressSpaces& spaces_;
  symbols::Symbolizer& symbolizer_;
  const Callers& callers_;
  bool with_source_;
  absl::flat_hash_map<CodeKey, std::shared_ptr<const NamedInstruction>> known_;
  absl::flat_hash_map<symbols::Place, std::string> frame_names_;
};

}  // namespace amdmem::analysis
