#include "amdmem/perfdata/jit_log.h"

namespace amdmem::perfdata {
namespace {

// An entry's kind is its index in JitEntry.
enum JitKind : uint32_t { kJitCode = 1, kManagedObject };

void put_counted(std::string_view text, size_t longest, ByteBuffer& raw) {
  text = text.substr(0, longest);
  raw.put(static_cast<uint32_t>(text.size())).put_bytes(bytes_of(text));
}

std::string take_counted(ByteCursor& cursor) {
  return std::string(as_text(cursor.take(cursor.u32())));
}

}  // namespace

void write_jit_entry(const JitEntry& entry, ByteBuffer& raw) {
  raw.put(static_cast<uint32_t>(entry.index()));
  if (const auto* code = std::get_if<JitCode>(&entry)) {
    raw.put(code->start).put(code->size);
    put_counted(code->name, kLongestJitName, raw);
    raw.put(code->bytes_start);
    put_counted(code->bytes, kMostJitBytes, raw);
  } else if (const auto* object = std::get_if<ManagedObject>(&entry)) {
    raw.put(object->start).put(object->size).put(object->line);
    put_counted(object->type, kLongestJitName, raw);
    raw.put(static_cast<uint32_t>(object->fields.size()));
    for (const ManagedObject::Field& field : object->fields) {
      raw.put(field.offset).put(field.size);
      for (const std::string* text : {&field.name, &field.type, &field.owner})
        put_counted(*text, kLongestJitName, raw);
    }
  }
  // With RAW's own length, it is a multiple of 8 bytes.
  while (raw.size() % 8 != 4) raw.put(uint8_t{0});
}

JitEntry read_jit_entry(Bytes raw) {
  ByteCursor in(raw, "the JIT log");
  const uint32_t kind = in.u32();
  if (kind == kJitCode)
    return JitCode{in.u64(), in.u64(), take_counted(in), in.u64(), take_counted(in)};
  if (kind != kManagedObject) return {};
  ManagedObject object{in.u64(), in.u64(), in.u64(), take_counted(in)};
  for (uint32_t count = in.u32(); count > 0; --count)
    object.fields.push_back(
        {in.u32(), in.u32(), take_counted(in), take_counted(in), take_counted(in)});
  return object;
}

}  // namespace amdmem::perfdata
