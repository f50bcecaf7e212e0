#include "analysis/account/data_names.h"

#include "amdmem/symbols/heap_index.h"
#include "analysis/contention/naming/labels.h"

namespace amdmem::analysis {

const symbols::TypeLayout::Member* member_at(const symbols::TypeLayout& layout, uint64_t offset) {
  const auto member = std::find_if(layout.members.begin(), layout.members.end(),
                                   [&](const auto& one) { return offset - one.offset < one.size; });
  return member != layout.members.end() ? &*member : nullptr;
}

void name_member(const DataName& named, FindingData& data) {
  if (named.structs.empty()) return;
  const Enclosing& inner = named.structs.back();
  data.type = inner.layout->name;
  if (const auto* member = member_at(*inner.layout, inner.offset))
    add_distinct(data.fields, member->name);
}

void DataNamer::add_type(const symbols::Type& type, uint64_t offset, DataName& named) {
  symbols::Symbolizer& symbolizer = session_.symbolizer();
  const std::vector<symbols::Field> fields =
      type.id != 0 ? symbolizer.fields(type, offset, 1) : std::vector<symbols::Field>{};
  const auto route = fields.empty() ? nullptr : symbolizer.route(type, fields.front());
  if (!route) return;
  named.type.clear();
  for (const symbols::Route::Step& step : route->steps) {
    const symbols::TypeLayout& container = *step.container;
    if (container.kind == symbols::TypeLayout::Kind::kArray) {
      offset %= std::max<uint64_t>(container.element->size, 1);
      continue;
    }
    if (named.type.empty()) named.type = container.name;
    if (container.is_users_struct()) named.structs.push_back({step.container, offset});
    offset -= container.members[step.index].offset;
  }
  if (!named.structs.empty()) named.type = named.structs.front().layout->name;
  if (named.type.empty()) named.type = route->leaf->name;
}

DataName DataNamer::name(symbols::Place code) {
  const auto [known, is_new] = by_code_.try_emplace({code.mapping, code.address});
  if (const auto inferred = is_new ? session_.symbolizer().infer_object(code) : std::nullopt) {
    std::string_view pointer = inferred->pointer;
    if (pointer.starts_with('&')) pointer.remove_prefix(1);
    // A library's own name for a pointer, and "this", tell the user nothing.
    if (pointer != "this" && !pointer.starts_with("__")) known->second.object = pointer;
    add_type(inferred->type, inferred->offset, known->second);
  }
  return known->second;
}

DataName DataNamer::name(symbols::ImageId image, symbols::Place code, uint64_t address,
                         uint64_t time) {
  symbols::Symbolizer& symbolizer = session_.symbolizer();
  const symbols::Place data = session_.spaces().data_place(image, time, address);
  const auto variable = address != 0 ? symbolizer.variable_at(data) : std::nullopt;
  DataName named;
  if (variable) add_type(variable->type, address - variable->start, named);
  if (variable && symbolizer.is_runtime(data)) named.structs.clear();
  // A buffer of bytes may hold structs that only the code knows of.
  if (named.structs.empty()) {
    if (DataName by_code = name(code); !by_code.structs.empty() || named.type.empty())
      named = std::move(by_code);
  }
  if (variable) {
    named.object = variable->name;
    named.size = variable->size;
  }

  const symbols::HeapIndex& heap = session_.heap();
  if (const symbols::HeapBlock* block =
          heap.has_log() ? heap.find(image, time, address) : nullptr) {
    const std::vector<symbols::Place>& stack = heap.stack(block->stack);
    const auto type =
        named.structs.empty() ? symbolizer.allocated_type(stack, block->size) : std::nullopt;
    if (type) add_type(*type, address - block->start, named);
    named.allocation = &stack;
  }
  return named;
}

}  // namespace amdmem::analysis
