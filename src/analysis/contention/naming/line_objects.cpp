#include "analysis/contention/naming/line_objects.h"

#include <algorithm>

#include "amdmem/perfdata/jit_log.h"

namespace amdmem::analysis {
namespace {

using Kind = DataObject::Kind;

bool names_a_member(const symbols::InferredObject& inferred) {
  return !inferred.fields.empty() && !inferred.fields.front().owner.empty();
}

// A library's own name for a pointer, and "this", tell the user nothing that the type does not.
std::string name_of(const symbols::InferredObject& inferred) {
  const std::string& pointer = inferred.pointer;
  if (pointer == "this" || pointer == "self" || pointer.starts_with("__")) return "";
  return pointer.starts_with('&') ? pointer.substr(1) : pointer;
}

// "Map.Entry" for "java.util.Map$Entry", as a person would write it.
std::string without_package(const std::string& java_class) {
  std::string name = java_class.substr(java_class.rfind('.') + 1);
  std::replace(name.begin(), name.end(), '$', '.');
  return name;
}

Naming pointed_to(const symbols::InferredObject& inferred, const AccessRow& row) {
  Naming naming{{Kind::kPointedTo, name_of(inferred), inferred.type, 0, inferred.type.size},
                inferred.fields,
                inferred.offset_is_exact};
  if (naming.is_placed)
    naming.object.start = int64_t{row.offset} - row.bytes_before - int64_t(inferred.offset);
  return naming;
}

}  // namespace

Naming ObjectFinder::name_holder(const LineEvidence& line,
                                 const std::vector<const AccessRow*>& rows) {
  const AccessRow& row = *rows.front();
  const auto callers = callers_.of(line.id, row);
  const auto [entry, is_new] =
      holders_.try_emplace({row.code.mapping, row.code.address, callers.data()});
  if (is_new) entry->second = symbolizer_.infer_holder(row.code, callers);
  return entry->second ? pointed_to(*entry->second, row) : Naming{};
}

Naming ObjectFinder::name_within(const DataObject& object, uint32_t offset, uint32_t size) {
  if (object.kind == Kind::kPointedTo && object.type.id == 0 && line_ != nullptr) {
    if (auto managed = name_managed(*line_, offset, size)) return std::move(*managed);
  }
  Naming naming{object};
  if (object.type.id != 0 && offset >= object.start) {
    naming.fields = symbolizer_.fields(object.type, offset - object.start, std::max(size, 1U));
  }
  return naming;
}

std::shared_ptr<const symbols::Route> ObjectFinder::route_of(const Naming& naming) {
  return naming.fields.empty() ? nullptr
                               : symbolizer_.route(naming.object.type, naming.fields.front());
}

// The code that knows most wins: a member of a struct over a lone value, then the larger type.
const symbols::InferredObject* ObjectFinder::infer(LineId line,
                                                   const std::vector<const AccessRow*>& rows,
                                                   const AccessRow*& witness) {
  const symbols::InferredObject* best = nullptr;
  const auto knowledge = [](const symbols::InferredObject& object, const AccessRow& row) {
    return std::tuple(names_a_member(object), object.type.size, row.counts.accesses());
  };
  for (const AccessRow* row : rows) {
    const auto callers = callers_.of(line, *row);
    const auto [entry, is_new] =
        inferred_.try_emplace({row->code.mapping, row->code.address, callers.data()});
    if (is_new) entry->second = symbolizer_.infer_object(row->code, callers);
    if (!entry->second) continue;
    if (best == nullptr || knowledge(*entry->second, *row) > knowledge(*best, *witness)) {
      best = &*entry->second;
      witness = row;
    }
  }
  return best;
}

DataObject ObjectFinder::heap_object(const LineEvidence& line, const BlockKey& block) {
  const auto [entry, is_new] = allocations_.try_emplace({block.stack, block.size});
  DataObject& site = entry->second;
  if (is_new) {
    const std::vector<symbols::Place>& stack = session_.heap().stack(block.stack);
    site = {.kind = Kind::kHeapBlock, .size = block.size};
    site.type = symbolizer_.allocated_type(stack, block.size).value_or(symbols::Type{});
    if (const auto frame = symbolizer_.user_frame(stack)) {
      site.allocated_at = frame->source;
      site.allocated_in = frame->function;
    }
  }
  DataObject object = site;
  object.start = static_cast<int64_t>(block.start - line.place.address);
  return object;
}

std::optional<Naming> ObjectFinder::name_managed(const LineEvidence& line, uint32_t offset,
                                                 uint32_t size) {
  const uint64_t address = line.place.address + offset;
  const perfdata::ManagedObject* object = symbolizer_.managed_object_at(line.pid, address);
  if (object == nullptr) return std::nullopt;
  Naming naming{{.kind = Kind::kPointedTo,
                 .type = {.name = without_package(object->type), .size = object->size},
                 .start = static_cast<int64_t>(object->start - line.place.address),
                 .size = object->size}};
  const uint64_t within = address - object->start;
  for (const perfdata::ManagedObject::Field& field : object->fields) {
    if (field.offset + uint64_t{field.size} <= within ||
        field.offset >= within + std::max(size, 1U))
      continue;
    naming.fields.push_back({.path = field.name,
                             .name = field.owner.empty() ? "" : field.name,
                             .type = field.type,
                             .offset = field.offset,
                             .size = field.size,
                             .owner = without_package(field.owner)});
  }
  return naming;
}

Naming ObjectFinder::name(const LineEvidence& line, const std::vector<const AccessRow*>& rows) {
  const AccessRow& first = *rows.front();
  line_ = &line;
  if (auto managed = name_managed(line, first.offset, first.width)) return std::move(*managed);
  const uint64_t address = line.place.address + first.offset;
  if (!first.block) {
    if (const auto variable = symbolizer_.variable_at({line.place.mapping, address})) {
      DataObject object{Kind::kVariable, variable->name, variable->type,
                        static_cast<int64_t>(variable->start - line.place.address), variable->size};
      const auto [declared, is_new] =
          declarations_.try_emplace({line.place.mapping, variable->start});
      if (is_new) declared->second = symbolizer_.declaration_at({line.place.mapping, address});
      object.declared = declared->second;
      return name_within(object, first.offset, first.width);
    }
  }
  const AccessRow* witness = nullptr;
  const symbols::InferredObject* inferred = infer(line.id, rows, witness);
  Naming naming;
  if (first.block) {
    naming = name_within(heap_object(line, first.block), first.offset, first.width);
    naming.object.name = inferred != nullptr ? name_of(*inferred) : "";
    // The allocation gives the whole path, where it gives a member at all.
    const bool has_member = !naming.fields.empty() && !naming.fields.front().owner.empty();
    if (has_member || inferred == nullptr ||
        (!naming.fields.empty() && !names_a_member(*inferred))) {
      return naming;
    }
    naming.object.type = inferred->type;
    naming.fields = inferred->fields;
    naming.is_placed = false;
    return naming;
  }
  return inferred != nullptr ? pointed_to(*inferred, *witness) : naming;
}

}  // namespace amdmem::analysis
