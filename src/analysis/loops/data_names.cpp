#include "analysis/loops/data_names.h"

#include "amdmem/symbols/heap_index.h"

namespace amdmem::analysis {

const symbols::TypeLayout::Member* member_at(const symbols::TypeLayout& layout, uint64_t offset) {
  const auto member = std::find_if(layout.members.begin(), layout.members.end(),
                                   [&](const auto& one) { return offset - one.offset < one.size; });
  return member != layout.members.end() ? &*member : nullptr;
}

std::vector<Enclosing> DataNamer::structs_around(const symbols::Type& type, uint64_t offset) {
  symbols::Symbolizer& symbolizer = session_.symbolizer();
  const std::vector<symbols::Field> fields =
      type.id != 0 ? symbolizer.fields(type, offset, 1) : std::vector<symbols::Field>{};
  const auto route = fields.empty() ? nullptr : symbolizer.route(type, fields.front());
  if (!route) return {};
  std::vector<Enclosing> structs;
  for (const symbols::Route::Step& step : route->steps) {
    const symbols::TypeLayout& container = *step.container;
    if (container.kind == symbols::TypeLayout::Kind::kArray) {
      offset %= std::max<uint64_t>(container.element->size, 1);
      continue;
    }
    if (container.is_users_struct()) structs.push_back({step.container, offset});
    offset -= container.members[step.index].offset;
  }
  return structs;
}

DataName DataNamer::name(symbols::ImageId image, symbols::Place code, uint64_t address,
                         uint64_t time) {
  symbols::Symbolizer& symbolizer = session_.symbolizer();
  const auto variable =
      address != 0 ? symbolizer.variable_at(session_.spaces().data_place(image, time, address))
                   : std::nullopt;
  DataName named;
  if (variable) named = {variable->name, structs_around(variable->type, address - variable->start)};
  if (!named.structs.empty()) return named;

  const auto [known, is_new] = by_code_.try_emplace({code.mapping, code.address});
  if (const auto inferred = is_new ? symbolizer.infer_object(code) : std::nullopt) {
    // A library's own name for a pointer, and "this", tell the user nothing.
    const bool tells = inferred->pointer != "this" && !inferred->pointer.starts_with('_');
    known->second = {tells ? inferred->pointer : "",
                     structs_around(inferred->type, inferred->offset)};
  }
  named.structs = known->second.structs;
  if (!variable) named.object = known->second.object;

  const symbols::HeapIndex& heap = session_.heap();
  if (const symbols::HeapBlock* block =
          heap.has_log() ? heap.find(image, time, address) : nullptr) {
    const std::vector<symbols::Place>& stack = heap.stack(block->stack);
    const auto type =
        named.structs.empty() ? symbolizer.allocated_type(stack, block->size) : std::nullopt;
    if (type) named.structs = structs_around(*type, address - block->start);
    const auto frame = named.object.empty() ? symbolizer.user_frame(stack) : std::nullopt;
    if (frame) named.object = frame->source.brief();
  }
  return named;
}

}  // namespace amdmem::analysis
