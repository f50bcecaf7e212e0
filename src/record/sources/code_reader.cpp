#include "record/sources/code_reader.h"

#include <elf.h>
#include <fmt/format.h>

#include <cerrno>

#include "amdmem/x86/instruction.h"
#include "amdmem/x86/jump_tables.h"
#include "record/tasks/binaries.h"
#include "record/tasks/procfs.h"
#include "record/tasks/signal_watch.h"

namespace amdmem::record {
namespace {

constexpr uint64_t kMaxFunctionBytes = 1 << 22;
constexpr size_t kMaxDecodings = 1 << 18;
// Bytes each way. Jumps are looked for in the first; a change within the second voids a decoding.
constexpr uint64_t kSurroundings = 1024, kCloseBy = 64;
constexpr uint64_t kSmallestPage = 4096;

const symbols::ElfFile* x86_code(const Binary* binary) {
  const symbols::ElfFile* elf = binary != nullptr ? binary->code() : nullptr;
  return elf != nullptr && elf->machine() == EM_X86_64 ? elf : nullptr;
}

// As offsets in the file.
std::optional<symbols::AddressRange> function_around(const Binary* binary, uint64_t offset) {
  const symbols::ElfFile* elf = x86_code(binary);
  const auto address = elf != nullptr ? elf->address_of(offset) : std::nullopt;
  const auto function = address ? elf->function_at(*address) : std::nullopt;
  if (!function) return std::nullopt;
  const uint64_t start = offset - (*address - function->start);
  return symbols::AddressRange{start, start + (function->end - function->start)};
}

// Empty if the file was overwritten, even while it was being copied.
std::string copy_from(const Binary* binary, symbols::AddressRange offsets) {
  const symbols::ElfFile* elf = x86_code(binary);
  if (elf == nullptr) return {};
  std::string copy(as_text(elf->bytes_at(offsets.start, offsets.end - offsets.start)));
  return binary->code() != nullptr ? copy : std::string();
}

std::vector<size_t> table_targets(Bytes function, const Binary* binary, uint64_t offset) {
  const symbols::ElfFile* elf = x86_code(binary);
  const auto address = elf != nullptr ? elf->address_of(offset) : std::nullopt;
  if (!address) return {};
  return x86::jump_table_targets(function, *address, [&](uint64_t start, uint64_t size) {
    return elf->bytes_of({start, start + size});
  });
}

}  // namespace

CodeReader::Function::Function(std::string copy, const Binary* binary, uint64_t offset)
    : bytes(std::move(copy)),
      code(bytes_of(bytes), table_targets(bytes_of(bytes), binary, offset)) {}

CodeReader::Origin CodeReader::origin_of(uint32_t pid, uint64_t ip) const {
  const auto* mapping = processes_.mapping_at(pid, ip);
  if (mapping == nullptr || mapping->binary == nullptr) return {nullptr, pid, ip};
  return {mapping->binary, 0, ip - mapping->origin->start + mapping->origin->page_offset};
}

std::optional<CodeReader::Excerpt> CodeReader::read(const Origin& origin, uint64_t reach) {
  Excerpt excerpt{.offset = std::min(origin.offset, reach)};
  const uint64_t end = origin.offset + reach;
  if (origin.binary != nullptr) {
    excerpt.bytes = copy_from(origin.binary, {origin.offset - excerpt.offset, end});
  } else if (processes_.is_64_bit(origin.pid)) {
    excerpt.bytes = read_memory(origin.pid, origin.offset - excerpt.offset, end);
    if (excerpt.bytes.empty() && errno == EPERM && is_running(origin.pid, true)) {
      const auto* mapping = processes_.mapping_at(origin.pid, origin.offset);
      const bool has_file = mapping != nullptr && mapping->origin->inode != 0;
      diagnostics_.warn(fmt::format(
          "cannot read the code {}, since its process may not be traced; run as root or with "
          "CAP_SYS_PTRACE, or let amdmem start the program",
          has_file ? "of " + mapping->origin->path : "that was generated at run time"));
    }
    if (excerpt.bytes.empty()) {  // the page before may be unmapped
      excerpt.offset = std::min(excerpt.offset, origin.offset % kSmallestPage);
      excerpt.bytes = read_memory(origin.pid, origin.offset - excerpt.offset, end);
    }
  }
  return excerpt.offset < excerpt.bytes.size() ? std::optional(std::move(excerpt)) : std::nullopt;
}

std::optional<CodeReader::InFunction> CodeReader::decode_function(const Origin& origin) {
  const auto bounds = function_around(origin.binary, origin.offset);
  if (bounds && bounds->end - bounds->start <= kMaxFunctionBytes) {
    const Origin start{origin.binary, 0, bounds->start};
    auto known = functions_.find(start);
    if (known == functions_.end()) {
      known =
          functions_
              .try_emplace(start, copy_from(origin.binary, *bounds), origin.binary, bounds->start)
              .first;
    }
    if (known->second.bytes.empty()) return std::nullopt;
    return InFunction{&known->second.code, origin.offset - bounds->start};
  }
  const auto excerpt = read(origin, kSurroundings);
  if (!excerpt) return std::nullopt;
  const auto [first, end] = x86::instructions_around(bytes_of(excerpt->bytes), excerpt->offset);
  surroundings_.emplace(excerpt->bytes.substr(first, end - first));
  return InFunction{&surroundings_->code, excerpt->offset - first};
}

// Live code is read a little after it ran, and may have been replaced since it was last read.
CodeReader::Decoding* CodeReader::decoding_at(const Origin& origin, uint64_t time) {
  if (decodings_.size() >= kMaxDecodings) {
    decodings_.clear();
    functions_.clear();
  }
  Decoding& decoding = decodings_[origin];
  if (origin.binary == nullptr && time > decoding.read_time) {
    const auto excerpt = read(origin, kCloseBy);
    decoding.read_time = monotonic_time();
    const uint64_t fingerprint = excerpt ? std::hash<std::string>()(excerpt->bytes) : 0;
    if (excerpt && fingerprint != decoding.fingerprint) {
      decoding = {.read_time = decoding.read_time,
                  .fingerprint = fingerprint,
                  .valid_from = decoding.fingerprint != 0 ? decoding.read_time : 0};
    }
  }
  return decoding.unreadable || time < decoding.valid_from ? nullptr : &decoding;
}

std::optional<CodeReader::InFunction> CodeReader::function_at(const CodePoint& point) {
  const Origin origin = origin_of(point.pid, point.ip);
  return decoding_at(origin, point.time) != nullptr ? decode_function(origin) : std::nullopt;
}

const x86::AccessPlan* CodeReader::plan_at(const CodePoint& point) {
  const Origin origin = origin_of(point.pid, point.ip);
  Decoding* decoding = decoding_at(origin, point.time);
  if (decoding == nullptr) return nullptr;
  if (!decoding->plan) {
    const auto function = decode_function(origin);
    if (function) decoding->plan = function->code->plan_at(function->offset);
    decoding->unreadable = !function;
  }
  return decoding->plan ? &*decoding->plan : nullptr;
}

const std::vector<x86::Access>* CodeReader::accesses_at(const CodePoint& point) {
  const Origin origin = origin_of(point.pid, point.ip);
  Decoding* decoding = decoding_at(origin, point.time);
  if (decoding == nullptr) return nullptr;
  if (!decoding->accesses) {
    const auto excerpt = read(origin, kCloseBy);
    if (excerpt)
      decoding->accesses = x86::accesses_of(bytes_of(excerpt->bytes).subspan(excerpt->offset));
    decoding->unreadable = !excerpt;
  }
  return decoding->accesses ? &*decoding->accesses : nullptr;
}

bool CodeReader::are_in_one_function(uint32_t pid, uint64_t first, uint64_t second) const {
  const Origin one = origin_of(pid, first), other = origin_of(pid, second);
  if (one.binary != other.binary) return false;
  const auto bounds = function_around(one.binary, one.offset);
  return bounds && bounds->contains(other.offset);
}

}  // namespace amdmem::record
