#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "amdmem/base/diagnostics.h"
#include "amdmem/symbols/address_spaces.h"
#include "amdmem/symbols/data_layout.h"
#include "amdmem/symbols/language.h"

namespace amdmem::perfdata {
class Recording;
struct ManagedObject;
}  // namespace amdmem::perfdata

namespace amdmem::symbols {

class ObjectFiles;
struct Declaration;  // see declarations.h
struct Route;
struct TypeLayout;
class Symbolizer;

// Where to look for binaries; each is a path, or empty for the usual places.
struct SymbolOptions {
  std::string symfs, vmlinux, kallsyms;
  std::string build_id_dir;  // else $PERF_BUILDID_DIR, else ~/.debug
  std::string archive;       // that the recording came out of
  // Another recording's, with which to share what is read of each build. It must outlast the new
  // one, and the two must never be in use at the same time.
  Symbolizer* shares_with = nullptr;
};

// A symbol's identity: cheap to get, to copy and to compare.
struct Symbol {
  ObjectId object = 0;
  uint32_t index = 0;            // within the object, rising with the address
  uint64_t start = 0, size = 0;  // in the process that was asked about

  // The same in every process that maps the object, and in every run.
  [[nodiscard]] uint64_t id() const { return uint64_t{object} << 32 | index; }
};

// Machine code, and its address in its file.
struct Code {
  Bytes bytes;
  uint64_t address = 0;
};

struct SourceFrame {
  std::string function;  // without parameters; empty if unknown
  SourceLine source;
  bool inlined = false;
};

// Names addresses. It opens each file, and reads each part of it, only when first needed, and
// warns of files that are missing, stripped or not the recorded ones. Use it from one thread.
class Symbolizer {
 public:
  // Throws Error if a path in `options` cannot be used.
  Symbolizer(const perfdata::Recording& recording, const AddressSpaces& spaces,
             const SymbolOptions& options, Diagnostics& diagnostics);
  Symbolizer(const Symbolizer&) = delete;
  Symbolizer& operator=(const Symbolizer&) = delete;
  ~Symbolizer();

  // For another thread. It shares the open files, and gives the same answers except for type ids.
  [[nodiscard]] std::unique_ptr<Symbolizer> twin() const;

  // Code or data, by perf's rules. A binary search, with no demangling and no DWARF.
  std::optional<Symbol> symbol_at(Place place);
  // "count_miss()"; for code that the linker made of several functions, "push() or put()".
  std::string full_name(const Symbol& symbol);
  std::string perf_name(const Symbol& symbol);  // "count_miss"

  // Where the function around `code` starts in the process, and its size, even if it has no symbol.
  std::optional<std::pair<uint64_t, uint64_t>> function_extent(Place code);
  // No bytes unless it is x86-64 code, and its file is at hand or the recording has a copy.
  Code x86_code(Place start, uint64_t size);
  // Likewise for AArch64.
  std::optional<uint32_t> arm_instruction(Place code);

  // Innermost first: the inlined functions, then the real one. Empty without line information.
  std::vector<SourceFrame> source_frames(Place code);
  // The innermost of those outside the standard library and system headers, else the outermost.
  std::optional<SourceFrame> user_frame(Place code);
  // The innermost user's frame of a whole stack, such as an allocation's. Without debug
  // information it has only a function.
  std::optional<SourceFrame> user_frame(std::span<const Place> stack);

  // Nothing for padding between variables, and for memory that no file describes.
  std::optional<Variable> variable_at(Place data);
  // The fields that overlap the given bytes of a type, by offset; at most 1024. Past the type's
  // end, bytes belong to a flexible array member if it has one.
  std::vector<Field> fields(const Type& type, uint64_t offset, uint64_t size);

  // What a JVM had at that address, if it was read there and always had the same; else null.
  const perfdata::ManagedObject* managed_object_at(uint32_t pid, uint64_t address);

  // These are null where debug information does not say.
  std::shared_ptr<const Declaration> declaration_at(Place variable);
  std::shared_ptr<const TypeLayout> layout(const Type& type);
  std::shared_ptr<const Route> route(const Type& type, const Field& field);
  // Of compiled code; unknown in the C library and its like.
  Language language_at(Place code);
  // Whether code or data is in the C library or its like.
  bool is_runtime(Place place);

  // What the instruction at `code` reads or writes, judging by the code alone; nothing if in doubt.
  // `callers`, the rest of its call stack if known, help when `code` is in a function such as
  // std::atomic's operator++, which sees only the field.
  std::optional<InferredObject> infer_object(Place code, std::span<const Place> callers = {});
  // The larger object that the one above lies in, if its function's callers pass a part of one.
  // Without `callers`, all calls in the same binary must agree.
  std::optional<InferredObject> infer_holder(Place code, std::span<const Place> callers);
  // Where the binary behind `code` calls a function of another one.
  std::vector<Place> calls_to(const Mapping& code, std::string_view function);
  // What a heap block of `size` bytes holds, judging by the code that allocated it: one object of
  // the type, which is an array if there are several. It starts where the block does.
  std::optional<Type> allocated_type(std::span<const Place> stack, uint64_t size);

  // The binaries behind the mappings, for a StackWalker.
  ObjectFiles& files();

 private:
  struct State;

  explicit Symbolizer(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace amdmem::symbols
