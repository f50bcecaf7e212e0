#pragma once

#include <absl/container/node_hash_map.h>

#include <deque>

#include "symbols/dwarf/debug_info.h"
#include "symbols/dwarf/ownership.h"

namespace amdmem::symbols {

class TypeNode;
class TypeTable;

struct Member {
  std::string name;  // empty for a base class and for an anonymous struct or union
  const TypeNode* type = nullptr;
  uint64_t offset = 0, size = 0;
  bool is_base = false, is_bit_field = false;
  Die die;

  [[nodiscard]] bool overlaps(uint64_t start, uint64_t end) const {
    return offset < end && (offset >= start || size > start - offset);
  }
};

// A type without its typedefs and qualifiers. Its parts are read when first asked for.
class TypeNode {
 public:
  enum class Kind { kScalar, kPointer, kArray, kStruct, kUnion };

  uint32_t id = 0;
  Kind kind = Kind::kScalar;
  std::string name;
  uint64_t size = 0;   // 0 if unknown
  uint64_t count = 0;  // of an array; 0 if unknown
  // Users know it as one thing, such as std::atomic or pthread_mutex_t, so its insides go unnamed.
  bool is_wrapper = false;
  bool is_closure = false;
  bool is_reference = false;
  Language language = Language::kUnknown;
  // Of a Fortran array: its first index, and whether its elements are its next faster dimension.
  int64_t lower_bound = 0;
  bool has_inner_dimension = false;
  uint8_t encoding = 0;  // of a scalar: DW_ATE_*

  [[nodiscard]] bool has_members() const { return kind == Kind::kStruct || kind == Kind::kUnion; }
  [[nodiscard]] bool is_leaf() const {
    return is_wrapper || (!has_members() && kind != Kind::kArray);
  }
  // What a pointer points at, or an array's element. Null for void and for functions.
  [[nodiscard]] const TypeNode* target() const;
  [[nodiscard]] const std::vector<Member>& members() const;  // by offset
  [[nodiscard]] uint64_t alignment(int depth = 0) const;
  // Units describe one type each in their own way.
  [[nodiscard]] bool same_as(const TypeNode& other) const {
    return this == &other || (size == other.size && name == other.name);
  }
  [[nodiscard]] Type summary() const { return {id, name, size}; }
  [[nodiscard]] const TypeNode* first_template_argument() const;
  // None for a type that the program has only in effect.
  [[nodiscard]] Die die() const { return die_; }
  [[nodiscard]] DebugInfo* debug() const { return debug_; }

 private:
  friend class TypeTable;

  TypeTable* table_ = nullptr;
  DebugInfo* debug_ = nullptr;
  Die die_;
  mutable uint64_t alignment_ = 0;
  mutable std::optional<const TypeNode*> target_;
  mutable std::optional<std::vector<Member>> members_;
};

// Owns the types of every file.
class TypeTable {
 public:
  // Null for void and for functions.
  const TypeNode* read(DebugInfo& debug, Die type, int depth = 0);
  const TypeNode* array_of(const TypeNode& element, uint64_t count);
  // A struct that the program has only in effect, such as make_shared's block.
  const TypeNode* compose(const std::string& name, uint64_t size, std::vector<Member> members);
  // Null for an unknown type's id.
  [[nodiscard]] const TypeNode* by_id(uint32_t id) const {
    return id == 0 || id > nodes_.size() ? nullptr : &nodes_[id - 1];
  }

 private:
  TypeNode& add(TypeNode node);
  const TypeNode* read_alias(DebugInfo& debug, Die alias, int depth);
  const TypeNode* read_array(DebugInfo& debug, Die array, int depth);
  const TypeNode* read_class(DebugInfo& debug, Die die, int depth);
  const TypeNode* read_pointer(DebugInfo& debug, Die pointer);
  void complete_holder(DebugInfo& debug, TypeNode& holder, int depth);
  Member pointer_member(const TypeNode& target, uint64_t offset);

  // In language_types.cpp.
  const TypeNode* add_rust_type(TypeNode node);
  void look_into_rust_wrapper(TypeNode& type);
  const TypeNode* read_fortran_array(const TypeNode& element, Die array);
  const TypeNode* read_common_block(DebugInfo& debug, Die block, int depth);

  int open_wrappers_ = 0;  // being looked into, one within another
  std::deque<TypeNode> nodes_;
  absl::node_hash_map<const void*, const TypeNode*> by_position_;
  std::map<std::pair<uint32_t, uint64_t>, const TypeNode*> arrays_;
};

}  // namespace amdmem::symbols
