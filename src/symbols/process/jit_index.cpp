#include "symbols/process/jit_index.h"

#include <fmt/format.h>

#include <algorithm>

namespace amdmem::symbols {

using perfdata::JitCode;
using perfdata::ManagedObject;

std::map<uint32_t, JitIndex> JitIndex::read(const perfdata::Recording& recording) {
  std::map<uint32_t, JitIndex> indexes;
  std::map<uint32_t, std::vector<JitCode>> code;
  perfdata::SampleReader reader(recording);
  for (const perfdata::Chunk& chunk : recording.chunks()) {
    if (!chunk.has_log) continue;
    reader.open(chunk);
    while (const perfdata::Sample* sample = reader.next()) {
      if (recording.events()[sample->event].role() != perfdata::EventRole::kJitLog) continue;
      perfdata::JitEntry entry = perfdata::read_jit_entry(sample->raw);
      if (auto* one = std::get_if<JitCode>(&entry);
          one != nullptr && one->start + one->size > one->start) {
        code[sample->pid].push_back(std::move(*one));
      } else if (const auto* object = std::get_if<ManagedObject>(&entry)) {
        indexes[sample->pid].objects_.emplace(object->line, *object);
      }
    }
  }
  for (auto& [pid, all] : code) indexes[pid].keep_unambiguous(std::move(all));
  return indexes;
}

void JitIndex::keep_unambiguous(std::vector<JitCode> code) {
  std::stable_sort(code.begin(), code.end(),
                   [](const JitCode& a, const JitCode& b) { return a.start < b.start; });
  for (auto first = code.begin(), next = first; first != code.end(); first = next) {
    bool agrees = true;
    for (uint64_t end = first->start + 1; next != code.end() && next->start < end; ++next) {
      end = std::max(end, next->start + next->size);
      agrees = agrees && next->name == first->name;
    }
    // Code is written once by its name, and again with its bytes when it is hot.
    const auto fullest = std::max_element(first, next, [](const JitCode& a, const JitCode& b) {
      return a.bytes.size() < b.bytes.size();
    });
    if (agrees) code_[fullest->start] = std::move(*fullest);
  }
}

std::string JitIndex::names() const {
  std::string map;
  for (const auto& [start, code] : code_) {
    if (!code.name.empty() && code.name.find_first_of("\r\n") == std::string::npos)
      map += fmt::format("{:x} {:x} {}\n", start, code.size, code.name);
  }
  return map;
}

const JitCode* JitIndex::code_at(uint64_t address) const {
  const auto after = code_.upper_bound(address);
  if (after == code_.begin()) return nullptr;
  const JitCode& code = std::prev(after)->second;
  return address - code.start < code.size ? &code : nullptr;
}

Bytes JitIndex::bytes_at(uint64_t address, uint64_t size) const {
  Bytes longest;
  const auto after = code_.upper_bound(address);
  // A function may start below the instructions that were sampled, though within their copy.
  for (const auto at : {after == code_.begin() ? code_.end() : std::prev(after), after}) {
    if (at == code_.end() || address - at->second.bytes_start >= at->second.bytes.size()) continue;
    const Bytes rest = bytes_of(at->second.bytes).subspan(address - at->second.bytes_start);
    if (rest.size() > longest.size()) longest = rest;
  }
  return longest.first(std::min<uint64_t>(longest.size(), size));
}

const ManagedObject* JitIndex::object_at(uint64_t address) const {
  const ManagedObject* found = nullptr;
  const auto [first, end] =
      objects_.equal_range(address / perfdata::kManagedLineSize * perfdata::kManagedLineSize);
  for (auto at = first; at != end; ++at) {
    const ManagedObject& object = at->second;
    if (address - object.start >= object.size) continue;
    if (found != nullptr && (found->start != object.start || found->type != object.type))
      return nullptr;
    found = &object;
  }
  return found;
}

}  // namespace amdmem::symbols
