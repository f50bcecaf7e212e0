#include "analysis/contention/naming/line_objects.h"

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

}  // namespace

Naming ObjectFinder::name_within(const DataObject& object, uint32_t offset, uint32_t size) {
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

Naming ObjectFinder::name(const LineEvidence& line, const std::vector<const AccessRow*>& rows) {
  const AccessRow& first = *rows.front();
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
  if (inferred == nullptr) return naming;
  const int64_t access_start = first.offset - witness->bytes_before;
  naming.object = {Kind::kPointedTo, name_of(*inferred), inferred->type, 0, inferred->type.size};
  naming.is_placed = inferred->offset_is_exact;
  if (naming.is_placed) naming.object.start = access_start - static_cast<int64_t>(inferred->offset);
  naming.fields = inferred->fields;
  return naming;
}

}  // namespace amdmem::analysis
