#include "symbols/inference/call_sites.h"

#include <elf.h>

#include <algorithm>

namespace amdmem::symbols {
namespace {

constexpr std::string_view kDirectCall = "\xe8", kCallThroughSlot = "\xff\x15";

// Each `opcode` that is followed by the distance to a target that `is_wanted`.
template <class Test>
void add_calls(ObjectSymbols& object, std::string_view opcode, Test is_wanted,
               std::vector<uint64_t>& calls) {
  const ElfFile* file = object.binary();
  const ElfSection* text = file != nullptr ? file->section(".text") : nullptr;
  if (text == nullptr || file->machine() != EM_X86_64) return;
  const std::string_view code = as_text(file->contents(*text));
  const size_t length = opcode.size() + sizeof(int32_t);
  for (size_t at = 0; (at = code.find(opcode, at)) != code.npos && at + length <= code.size();
       ++at) {
    const auto distance = load<int32_t>(bytes_of(code).data() + at + opcode.size());
    if (is_wanted(text->address + at + length + distance)) calls.push_back(text->address + at);
  }
}

}  // namespace

std::vector<uint64_t> calls_to_own(ObjectSymbols& object, uint64_t function) {
  std::vector<uint64_t> calls;
  add_calls(
      object, kDirectCall, [&](uint64_t target) { return target == function; }, calls);
  return calls;
}

std::vector<uint64_t> calls_to_linked(ObjectSymbols& object, std::string_view name) {
  std::vector<uint64_t> stubs, calls;
  if (object.binary() == nullptr) return calls;
  for (const SymbolTable::Entry& entry : object.symbols().entries()) {
    if (entry.is_plt && entry.name == name) stubs.push_back(entry.start);
  }
  const auto is_stub = [&](uint64_t target) {
    return std::count(stubs.begin(), stubs.end(), target) > 0;
  };
  const auto is_slot = [&](uint64_t target) {
    const ElfSymbol* linked = object.linked_symbol(target);
    return linked != nullptr && linked->name == name;
  };
  if (!stubs.empty()) add_calls(object, kDirectCall, is_stub, calls);
  add_calls(object, kCallThroughSlot, is_slot, calls);
  return calls;
}

}  // namespace amdmem::symbols
