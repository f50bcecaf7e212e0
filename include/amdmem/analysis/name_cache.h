#pragma once

#include <memory>
#include <optional>
#include <string>

#include "amdmem/analysis/session.h"

namespace amdmem::analysis {

// The address that perf shows where it has no symbol: an offset for a file, else the address.
uint64_t object_address(symbols::Place place);

// What an instruction's memory operand is a part of. All empty if unknown.
struct DataType {
  std::string name;   // of an array's element, rather than of the array
  std::string field;  // empty for a scalar
  uint64_t offset = 0;

  auto operator<=>(const DataType&) const = default;
};

// One worker's memory of a session's names, so that workers seldom wait for the symbolizer.
// References last as long as the cache.
class NameCache {
 public:
  explicit NameCache(Session& session);
  NameCache(const NameCache&) = delete;
  NameCache& operator=(const NameCache&) = delete;
  ~NameCache();

  std::optional<symbols::Symbol> symbol_at(symbols::Place place);
  // No record says where the kernel's data ends, so an address is in it only if it has a symbol.
  symbols::Place without_guesswork(symbols::Place place) {
    const bool guessed = place.mapping != nullptr && place.mapping->continues != nullptr &&
                         place.mapping->kind == symbols::MappingKind::kKernel;
    return guessed && !symbol_at(place) ? symbols::Place{nullptr, place.address} : place;
  }
  // The symbol that covers most of the `size` bytes from `start`.
  std::optional<symbols::Symbol> main_symbol(symbols::Place start, uint32_t size);
  const std::string& name(const symbols::Symbol& symbol);  // without parameters, as in perf
  const std::string& printable_name(const symbols::Symbol& symbol);
  // The user's own line, for code inlined from the standard library.
  const symbols::SourceLine& source(symbols::Place code);
  // The user's own functions that were inlined at `code`, innermost first.
  const std::vector<symbols::SourceFrame>& inlined(symbols::Place code);
  // "pool.cpp:41"; without line information "worker+12", "libc.so.6[9f1c0]" or "??:0".
  std::string source_text(symbols::Place code);

  const DataType& data_type(const perfdata::Sample& sample);
  // "pool.cpp:41", or a function's name; empty if the heap log has no block at the address.
  const std::string& allocation_site(const perfdata::Sample& sample);

 private:
  struct Tables;

  const DataType* variable_type(symbols::Place data);
  const DataType* heap_type(const perfdata::Sample& sample, symbols::ImageId image);
  const DataType* inferred_type(symbols::Place code);

  Session& session_;
  std::unique_ptr<Tables> tables_;
};

}  // namespace amdmem::analysis
