#pragma once

#include <cstdint>
#include <string>
#include <vector>

// What debug information says about memory, as plain data.
namespace amdmem::symbols {

struct SourceLine {
  std::string file;  // as the compiler saw it, absolute where known; empty if unknown
  uint32_t line = 0;

  // "pool.cpp:41", or empty.
  [[nodiscard]] std::string brief() const;
};

struct Type {
  uint32_t id = 0;   // for Symbolizer::fields(); 0 if the type is unknown
  std::string name;  // "Stats", "net::Queue<int>", "Slot[64]"
  uint64_t size = 0;
};

// One array on the way to a field.
struct ArrayStep {
  std::string path;  // of the array itself: "workers"; empty if it is the whole object
  std::string element_type;
  bool element_is_struct = false;  // so it can be padded from within; a wrapper is not
  uint64_t element_size = 0;
  uint64_t index = 0, count = 0;  // count is 0 if unknown
};

// A scalar, a pointer, or a wrapper such as std::atomic or pthread_mutex_t.
struct Field {
  std::string path;  // within the object: "workers[3].stats.hits", "[3]"; empty for a lone scalar
  std::string name;  // from the last member on: "hits", "counts[3]"; empty if there is no member
  std::string type;
  uint32_t type_id = 0;
  uint64_t offset = 0, size = 0;  // within the object; a bit field has the bytes that it touches
  bool is_bit_field = false;
  // The innermost struct that has the field, or the array it is in, as a member; else empty.
  std::string owner;
  std::vector<ArrayStep> arrays;  // outermost first
};

// "stats" and "hits" give "stats.hits"; "slots" and "[3].hits" give "slots[3].hits".
std::string join_path(const std::string& object, const std::string& path);

// A global, or a static of a function or class.
struct Variable {
  std::string name;               // "stats", "net::Pool::instance", "worker()::calls"
  uint64_t start = 0, size = 0;   // in the process
  Type type;                      // unknown without debug information
  bool overlaps_another = false;  // so some of its bytes may go by another name
};

// What an instruction's memory operand points into.
struct InferredObject {
  // The largest type that the code vouches for. Where a pointer is indexed or stepped, as in
  // `slots[i].hits`, it is the element, and `is_element` is set.
  Type type;
  bool is_element = false;
  uint64_t offset = 0, size = 0;  // of the access within `type`
  // False if the access has a run-time index into an array inside `type`. `offset` then takes the
  // index as 0, so the object need not start at address - offset, and paths say "counts[]".
  bool offset_is_exact = true;
  std::string pointer;  // the expression that points at it, "stats" or "pool->slots"; or empty
  std::vector<Field> fields;  // those that the access covers
};

}  // namespace amdmem::symbols
