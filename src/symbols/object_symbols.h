#pragma once

#include "symbols/dwarf/type_table.h"
#include "symbols/locate/object_files.h"

namespace amdmem::symbols {

// A variable at one of an object's own addresses.
struct TypedVariable {
  Variable variable;
  const TypeNode* type = nullptr;
  bool is_generated = false;  // by the compiler or the linker, with no symbol
};

// All that is known of one object. Addresses are the object's own.
class ObjectSymbols {
 public:
  ObjectSymbols(ObjectId id, const Object& object, ObjectFiles& files, TypeTable& types)
      : id_(id), object_(object), files_(files), types_(types) {}

  [[nodiscard]] const Object& object() const { return object_; }
  [[nodiscard]] TypeTable& types() const { return types_; }
  const ElfFile* binary() {
    if (!binary_) binary_ = files_.binary(id_);
    return *binary_;
  }
  // The C and C++ libraries, allocators and the like: nobody's "own code".
  [[nodiscard]] bool is_runtime() const;

  // `mapping` shows this object, and `address` is in it or in the .bss after it.
  std::optional<uint64_t> own_address(const Mapping& mapping, uint64_t address);

  const SymbolTable& symbols();
  // For a module, from its kernel's kallsyms.
  void adopt_symbols(ObjectSymbols& kernel, const Mapping& mapping);
  // Null, with a warning, if there is none.
  DebugInfo* debug_info();
  void warn_if_stripped();

  // Without debug information, the type is null.
  std::optional<TypedVariable> variable_at(uint64_t address);
  // What a slot of the global offset table stands for; null if `address` is none.
  const ElfSymbol* linked_symbol(uint64_t address);

 private:
  SymbolTable read_symbols();
  SymbolTable read_kernel_symbols();
  std::map<std::string_view, SymbolTable>& kallsyms();
  void warn_of_missing_unit(const std::string& dwo_name);
  std::optional<TypedVariable> generated_data_at(uint64_t address);
  void describe(TypedVariable& found, const StaticVariable& source);

  ObjectId id_;
  const Object& object_;
  ObjectFiles& files_;
  TypeTable& types_;
  std::optional<const ElfFile*> binary_;
  std::string text_;                          // that symbols' names point into
  std::unique_ptr<ElfFile> mini_debug_info_;  // likewise
  std::optional<SymbolTable> symbols_;
  std::optional<std::map<std::string_view, SymbolTable>> kallsyms_;
  uint64_t shift_ = 0;     // of a kernel, from its symbols' addresses to those at run time
  bool absolute_ = false;  // a module's symbols are at run-time addresses
  bool checked_stripped_ = false;
  std::optional<std::unique_ptr<DebugInfo>> debug_info_;
  std::map<uint32_t, TypedVariable> variables_;  // by symbol
  std::optional<std::map<uint64_t, ElfSymbol>> linked_slots_;
};

}  // namespace amdmem::symbols
