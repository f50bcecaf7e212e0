#include "amdmem/analysis/name_cache.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <map>
#include <set>
#include <tuple>

#include "amdmem/base/text.h"
#include "amdmem/symbols/heap_index.h"

namespace amdmem::analysis {
namespace {

using symbols::MappingKind;
using symbols::Place;
using symbols::Symbol;
using symbols::Symbolizer;

// Forgets everything when it is full, so that memory does not follow the number of addresses.
template <class Key, class Value>
class Memo {
 public:
  template <class Compute>
  Value get(const Key& key, Compute compute) {
    constexpr size_t kMaxEntries = 100'000;
    if (const auto known = known_.find(key); known != known_.end()) return known->second;
    if (known_.size() == kMaxEntries) known_.clear();
    return known_[key] = compute();
  }

 private:
  absl::flat_hash_map<Key, Value> known_;
};

bool may_have_symbols(Place place) {
  if (place.mapping == nullptr) return false;
  const MappingKind kind = place.mapping->kind;
  return place.mapping->continues != nullptr ||
         (kind != MappingKind::kAnonymous && kind != MappingKind::kHeap &&
          kind != MappingKind::kStack);
}

std::optional<Symbol> widest_symbol(Symbolizer& names, Place start, uint32_t size) {
  std::optional<Symbol> widest;
  uint64_t most = 0;
  for (uint64_t offset = 0; offset < size;) {
    const Place place{start.mapping, start.address + offset};
    const auto symbol = names.symbol_at(place);
    const uint64_t covered =
        symbol ? std::min(symbol->start + symbol->size - place.address, size - offset) : 0;
    if (covered > most) std::tie(widest, most) = std::pair(symbol, covered);
    offset += std::max<uint64_t>(covered, 1);
  }
  return widest;
}

// The elements of an array count as one type, so that a field's samples add up over all of them.
DataType describe(const symbols::Type& type, const std::vector<symbols::Field>& fields,
                  uint64_t offset) {
  DataType described{type.name, "", offset};
  if (fields.empty()) return described;
  std::string_view path = fields[0].path;
  for (const symbols::ArrayStep& step : fields[0].arrays) {
    if (!path.starts_with('[') || step.element_size == 0) break;
    described.name = step.element_type;
    described.offset %= step.element_size;
    path.remove_prefix(path.find(']') + 1);
  }
  described.field = path.substr(path.starts_with('.') ? 1 : 0);
  return described;
}

// The distance after which describe() repeats itself: an element's size, for an array.
uint64_t period_of(Symbolizer& names, const symbols::Type& type) {
  const std::vector<symbols::Field> first = names.fields(type, 0, 1);
  const bool is_array =
      !first.empty() && first[0].path.starts_with('[') && !first[0].arrays.empty();
  return is_array ? first[0].arrays[0].element_size : UINT64_MAX;
}

}  // namespace

uint64_t object_address(Place place) {
  if (place.mapping == nullptr) return place.address;
  switch (place.mapping->kind) {
    case MappingKind::kFile:
    case MappingKind::kVdso:
    case MappingKind::kModule:
    case MappingKind::kKernelSymbol:
      return place.mapping->offset_of(place.address);
    default:
      return place.address;
  }
}

struct NameCache::Tables {
  struct Names {
    std::string plain, printable;
  };
  struct Array {
    uint64_t start, period;
  };
  using Block = std::pair<uint32_t, uint64_t>;  // stack and size

  const Names& names_of(Session& session, const Symbol& symbol) {
    std::unique_ptr<Names>& known = names[symbol.id()];
    if (!known) {
      const std::string name =
          session.with_symbolizer([&](Symbolizer& source) { return source.perf_name(symbol); });
      known = std::make_unique<Names>(Names{name, printable(name)});
    }
    return *known;
  }
  const symbols::HeapBlock* block_at(Session& session, const perfdata::Sample& sample,
                                     symbols::ImageId image) {
    if (heap == nullptr) heap = &session.heap();
    return heap->find(image, sample.time, sample.addr);
  }
  // The same byte of the first element, if `data` is in an array that has been met.
  [[nodiscard]] Place in_first_element(Place data) const {
    const auto found = arrays.upper_bound({data.mapping, data.address});
    if (found == arrays.end() || found->first.first != data.mapping) return data;
    const auto [start, period] = found->second;
    return start <= data.address ? Place{data.mapping, start + (data.address - start) % period}
                                 : data;
  }
  const DataType* keep(DataType type) { return &*types.insert(std::move(type)).first; }

  Memo<Place, std::optional<Symbol>> symbols;
  Memo<std::pair<Place, uint32_t>, std::optional<Symbol>> main_symbols;
  absl::flat_hash_map<uint64_t, std::unique_ptr<Names>> names;
  absl::flat_hash_map<Place, std::unique_ptr<symbols::SourceLine>> sources;
  absl::flat_hash_map<Place, std::unique_ptr<std::vector<symbols::SourceFrame>>> inlined;
  std::set<DataType> types;
  Memo<Place, const DataType*> variable_types, inferred_types;
  std::map<std::pair<const symbols::Mapping*, uint64_t>, Array> arrays;  // by their ends
  Memo<Block, uint64_t> heap_periods;
  Memo<std::pair<Block, uint64_t>, const DataType*> heap_types;  // by offset
  std::set<std::string> sites;
  Memo<uint32_t, const std::string*> site_of_stack;
  const symbols::HeapIndex* heap = nullptr;
};

NameCache::NameCache(Session& session) : session_(session), tables_(std::make_unique<Tables>()) {}

NameCache::~NameCache() = default;

std::optional<Symbol> NameCache::symbol_at(Place place) {
  if (!may_have_symbols(place)) return std::nullopt;
  return tables_->symbols.get(place, [&] {
    return session_.with_symbolizer([&](Symbolizer& names) { return names.symbol_at(place); });
  });
}

std::optional<Symbol> NameCache::main_symbol(Place start, uint32_t size) {
  if (!may_have_symbols(start)) return std::nullopt;
  return tables_->main_symbols.get({start, size}, [&] {
    return session_.with_symbolizer(
        [&](Symbolizer& names) { return widest_symbol(names, start, size); });
  });
}

const std::string& NameCache::name(const Symbol& symbol) {
  return tables_->names_of(session_, symbol).plain;
}

const std::string& NameCache::printable_name(const Symbol& symbol) {
  return tables_->names_of(session_, symbol).printable;
}

const symbols::SourceLine& NameCache::source(Place code) {
  std::unique_ptr<symbols::SourceLine>& known = tables_->sources[code];
  if (!known) {
    const auto frame =
        session_.with_symbolizer([&](Symbolizer& names) { return names.user_frame(code); });
    known = std::make_unique<symbols::SourceLine>(frame ? frame->source : symbols::SourceLine{});
  }
  return *known;
}

const std::vector<symbols::SourceFrame>& NameCache::inlined(Place code) {
  auto& known = tables_->inlined[code];
  if (known) return *known;
  known = std::make_unique<std::vector<symbols::SourceFrame>>();
  session_.with_symbolizer([&](Symbolizer& names) {
    const auto own = names.user_frame(code);
    if (!own || !own->inlined) return;
    for (const symbols::SourceFrame& frame : names.source_frames(code)) {
      if (frame.inlined && (!known->empty() || frame.function == own->function))
        known->push_back(frame);
    }
  });
  return *known;
}

std::string NameCache::source_text(Place code) {
  if (code.mapping == nullptr) return "??:0";
  if (const symbols::SourceLine& line = source(code); !line.file.empty()) return line.brief();
  if (const auto symbol = symbol_at(code)) {
    return fmt::format("{}+{}", name(*symbol), code.address - symbol->start);
  }
  return fmt::format("{}[{:x}]", session_.spaces().object_name(code.mapping), object_address(code));
}

const DataType* NameCache::variable_type(Place data) {
  if (!may_have_symbols(data)) return nullptr;
  return tables_->variable_types.get(tables_->in_first_element(data), [&] {
    return session_.with_symbolizer([&](Symbolizer& names) -> const DataType* {
      const auto variable = names.variable_at(data);
      if (!variable || variable->type.id == 0) return nullptr;
      const bool is_plain = !variable->overlaps_another && variable->size == variable->type.size;
      const uint64_t period = is_plain ? period_of(names, variable->type) : UINT64_MAX;
      if (period < variable->size)
        tables_->arrays[{data.mapping, variable->start + variable->size}] = {variable->start,
                                                                             period};
      const uint64_t offset = (data.address - variable->start) % period;
      return tables_->keep(
          describe(variable->type, names.fields(variable->type, offset, 1), offset));
    });
  });
}

const DataType* NameCache::heap_type(const perfdata::Sample& sample, symbols::ImageId image) {
  const symbols::HeapBlock* block = tables_->block_at(session_, sample, image);
  if (block == nullptr) return nullptr;
  const Tables::Block key{block->stack, block->size};
  const auto type_in = [&](Symbolizer& names) {
    return names.allocated_type(tables_->heap->stack(block->stack), block->size);
  };
  const uint64_t period = tables_->heap_periods.get(key, [&] {
    return session_.with_symbolizer([&](Symbolizer& names) -> uint64_t {
      const auto type = type_in(names);
      return type ? period_of(names, *type) : 1;
    });
  });
  const uint64_t offset = (sample.addr - block->start) % period;
  return tables_->heap_types.get({key, offset}, [&] {
    return session_.with_symbolizer([&](Symbolizer& names) -> const DataType* {
      const auto type = type_in(names);
      if (!type) return nullptr;
      return tables_->keep(describe(*type, names.fields(*type, offset, 1), offset));
    });
  });
}

const DataType* NameCache::inferred_type(Place code) {
  if (code.mapping == nullptr) return nullptr;
  return tables_->inferred_types.get(code, [&]() -> const DataType* {
    const auto object = session_.with_symbolizer_for(
        code, [&](Symbolizer& names) { return names.infer_object(code); });
    return object ? tables_->keep(describe(object->type, object->fields, object->offset)) : nullptr;
  });
}

const DataType& NameCache::data_type(const perfdata::Sample& sample) {
  static const DataType kUnknown;
  const symbols::AddressSpaces& spaces = session_.spaces();
  const symbols::ImageId image = spaces.image_of(sample.pid, sample.time);
  const DataType* type = variable_type(spaces.data_place(image, sample.time, sample.addr));
  if (type == nullptr) type = heap_type(sample, image);
  if (type == nullptr) type = inferred_type(session_.code_place(sample, image));
  return type == nullptr ? kUnknown : *type;
}

const std::string& NameCache::allocation_site(const perfdata::Sample& sample) {
  static const std::string kNone;
  const symbols::HeapBlock* block =
      tables_->block_at(session_, sample, session_.spaces().image_of(sample.pid, sample.time));
  if (block == nullptr) return kNone;
  return *tables_->site_of_stack.get(block->stack, [&] {
    const auto frame = session_.with_symbolizer(
        [&](Symbolizer& names) { return names.user_frame(tables_->heap->stack(block->stack)); });
    std::string site = frame ? frame->source.brief() : "";
    if (site.empty()) site = frame && !frame->function.empty() ? frame->function : "(unknown)";
    return &*tables_->sites.insert(std::move(site)).first;
  });
}

}  // namespace amdmem::analysis
