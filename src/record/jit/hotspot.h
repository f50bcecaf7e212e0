#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>

#include "amdmem/perfdata/jit_log.h"
#include "amdmem/symbols/elf_file.h"

namespace amdmem::record {

// Reads a running HotSpot JVM by the tables of its own structures that it exports for debuggers. It
// never stops the JVM, so anything may change in mid-read: whatever is unreadable, missing from the
// tables or implausible throws Unreadable.
class HotSpot {
 public:
  struct Unreadable {};

  // `bias` is what libjvm.so's addresses are moved by.
  HotSpot(uint32_t pid, const symbols::ElfFile& library, uint64_t bias);

  // A compiled method, the interpreter or a stub; without its bytes.
  [[nodiscard]] perfdata::JitCode code_at(uint64_t address) const;

  // The offset of "Klass::_name", or the address of a static; by the first name that this JVM has.
  [[nodiscard]] uint64_t member(std::initializer_list<std::string_view> names) const;
  [[nodiscard]] bool has(std::string_view name) const { return members_.contains(name); }
  // The address of each -XX option's value.
  [[nodiscard]] std::map<std::string, uint64_t, std::less<>> options() const;

  [[nodiscard]] std::string bytes(uint64_t address, uint64_t size) const;
  template <class T = uint64_t>
  [[nodiscard]] T value(uint64_t address) const {
    return load<T>(bytes_of(bytes(address, sizeof(T))).data());
  }
  template <class T = uint64_t>
  [[nodiscard]] T field(uint64_t object, std::string_view name) const {
    return value<T>(object + member({name}));
  }
  // As the JVM spells them: "java/lang/String", "[J".
  [[nodiscard]] std::string class_name(uint64_t klass) const;
  [[nodiscard]] std::string constant(uint64_t pool, uint32_t index) const;

  [[nodiscard]] uint32_t pid() const { return pid_; }

 private:
  [[nodiscard]] std::string c_string(uint64_t address) const;
  [[nodiscard]] std::string symbol(uint64_t address) const;
  [[nodiscard]] uint64_t size_of(std::string_view type) const;
  [[nodiscard]] uint64_t blob_at(uint64_t address) const;

  uint32_t pid_;
  std::map<std::string, uint64_t, std::less<>> members_, sizes_;
};

// "java.util.Map$Entry" for "java/util/Map$Entry"; "long[]" for "[J".
std::string java_name(std::string_view internal);
// The same for a field's signature, such as "J" or "Ljava/lang/String;".
std::string java_type(std::string_view signature);

}  // namespace amdmem::record
