#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "amdmem/analysis/cache_line.h"
#include "amdmem/analysis/owner.h"
#include "amdmem/analysis/patch.h"
#include "amdmem/symbols/declarations.h"

// What to change about a finding, as values. render/wording puts them in words.
namespace amdmem::analysis {

using SharedLayout = std::shared_ptr<const symbols::TypeLayout>;

// Members are indices into the type's.
struct SeparateMembers {
  SharedLayout type;
  std::string object;                         // what to call the type if it has no name
  std::vector<std::vector<uint32_t>> groups;  // as few as will do; each needs a line
  std::vector<uint32_t> line_starts;          // the members that must start one, if none is moved

  [[nodiscard]] bool gains_by_moving() const { return groups.size() <= line_starts.size(); }
};

struct PadElement {
  SharedLayout element;
  bool is_array = true;  // else the objects only lie side by side
  std::string array;     // empty if unknown
  uint64_t count = 0;    // 0 if unknown
  // Where the array is declared, if it is a variable, or a member of the user's.
  std::shared_ptr<const symbols::Declaration> variable;
  SharedLayout owner;
  uint32_t member = 0;
  symbols::SourceLine used_at;  // of one that may be a local variable, which has no declaration
};

struct AlignVariables {
  struct Variable {
    std::string name;
    std::shared_ptr<const symbols::Declaration> declared;  // null if unknown
    symbols::SourceLine used_at;
    bool stays = false;  // a library's, that lies before the user's, so that aligning those will do
  };

  std::vector<Variable> variables;
};

struct HeapBlock {
  symbols::SourceLine allocated_at;
  std::string allocated_in;
  uint64_t size = 0;
  SharedLayout type;  // null if unknown
  bool is_written = false;
};

struct AlignBlocks {
  std::vector<HeapBlock> blocks;  // one for each place of allocation
};

// The threads use different parts of a type that the user cannot edit.
struct ReplaceLibraryType {
  std::string holder, type;
  std::vector<std::string> parts;
};

// The layout is sound, and the way that the threads share out an array is not.
struct DivideWork {
  std::string array;  // empty if unknown
  uint64_t element_size = 0;
  bool is_interleaved = true;  // else each thread has a run, and the runs meet inside a line
  bool is_openmp = false;
  bool is_by_thread_number = false;  // which is the last index, so that no schedule can help
};

// For bytes that no declaration describes.
struct MoveApart {
  struct Value {
    std::string label;
    bool is_named = false;
  };

  std::vector<Value> values;
};

using Fix = std::variant<SeparateMembers, PadElement, AlignVariables, AlignBlocks,
                         ReplaceLibraryType, DivideWork, MoveApart>;

// For bytes that the threads truly share.
struct ShardOrBatch {
  enum class Kind { kSeveralWriters, kOneWriter, kLock, kReferenceCount, kWaiting };

  Kind kind = Kind::kSeveralWriters;
  std::vector<std::string> names;  // busiest first
  bool is_sharded = false;         // already, into the elements of an array

  bool operator==(const ShardOrBatch&) const = default;
};

struct Advice {
  Verdict verdict = Verdict::kUnknown;
  symbols::Language language = symbols::Language::kUnknown;
  std::optional<ForeignData> foreign;  // then there are no fixes
  std::vector<LineThread> processes;   // a thread of each, if there are several
  std::vector<Fix> fixes;              // for the false sharing; all are needed
  ShardOrBatch truly_shared;
  std::string object;  // of the worst line, as is the region
  Region region;
  uint32_t line_size = 64;
  size_t line_count = 0;
  int standard = 0;  // of C or C++, as in symbols::Build
  // Whether a type that the fixes align may be on the heap, and in which block if that is known.
  bool is_on_heap = false;
  std::optional<HeapBlock> block;
  Patch patch;
};

}  // namespace amdmem::analysis
