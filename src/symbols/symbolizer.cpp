#include "amdmem/symbols/symbolizer.h"

#include <elf.h>

#include "symbols/dwarf/field_walk.h"
#include "symbols/dwarf/frame_names.h"
#include "symbols/dwarf/layouts.h"
#include "symbols/go/go_table.h"
#include "symbols/inference/inference.h"

namespace amdmem::symbols {
namespace {

bool is_users(const SourceFrame& frame) {
  const std::string& file = frame.source.file;
  if ((file.ends_with(".go") || file.ends_with(".s")) && is_go_library_name(frame.function))
    return false;
  return !is_library_file(file) && !is_library_name(frame.function) &&
         !frame.function.starts_with("operator new");
}

}  // namespace

struct Symbolizer::State {
  const AddressSpaces& spaces;
  std::shared_ptr<ObjectFiles> files;
  TypeTable types;
  Inference inference;
  std::vector<std::unique_ptr<ObjectSymbols>> objects;
  Layouts layouts;
  std::map<ObjectId, std::optional<GoTable>> go_tables;

  // Go's DWARF leaves out inlined calls that its own table has.
  std::vector<GoTable::Frame> go_frames(Located code) {
    if (code.object == nullptr || code.object->object().kind != MappingKind::kFile) return {};
    const auto [table, is_new] = go_tables.try_emplace(code.object->id());
    if (is_new && code.object->binary() != nullptr)
      table->second = GoTable::open(*code.object->binary());
    return table->second ? table->second->frames_at(code.address) : std::vector<GoTable::Frame>();
  }

  ObjectSymbols& object(ObjectId id) {
    if (!objects[id])
      objects[id] = std::make_unique<ObjectSymbols>(id, spaces.objects()[id], *files, types);
    return *objects[id];
  }

  ObjectSymbols& object_of(const Mapping& mapping) {
    const bool is_new = !objects[mapping.object];
    ObjectSymbols& named = object(mapping.object);
    if (!is_new || mapping.kind != MappingKind::kModule) return named;
    for (ObjectId id = 0; id < objects.size(); ++id)
      if (spaces.objects()[id].kind == MappingKind::kKernel)
        named.adopt_symbols(object(id), mapping);
    return named;
  }

  Located locate(Place place) {
    if (place.mapping == nullptr) return {};
    for (const Mapping* mapping : {place.mapping->continues, place.mapping}) {
      if (mapping == nullptr) continue;
      ObjectSymbols& named = object_of(*mapping);
      if (const auto address = named.own_address(*mapping, place.address))
        return {&named, *address};
    }
    return {};
  }

  std::vector<Located> locate(std::span<const Place> places, uint64_t back) {
    std::vector<Located> located;
    for (const Place& place : places)
      located.push_back(locate({place.mapping, place.address - back}));
    return located;
  }
};

Symbolizer::Symbolizer(const perfdata::Recording& recording, const AddressSpaces& spaces,
                       const SymbolOptions& options, Diagnostics& diagnostics)
    : Symbolizer(spaces, std::make_shared<ObjectFiles>(recording, spaces, options, diagnostics)) {}

Symbolizer::Symbolizer(const AddressSpaces& spaces, std::shared_ptr<ObjectFiles> files)
    : state_(new State{spaces, std::move(files)}) {
  state_->objects.resize(spaces.objects().size());
}

Symbolizer::~Symbolizer() = default;

std::unique_ptr<Symbolizer> Symbolizer::twin() const {
  return std::unique_ptr<Symbolizer>(new Symbolizer(state_->spaces, state_->files));
}

ObjectFiles& Symbolizer::files() { return *state_->files; }

std::optional<Symbol> Symbolizer::symbol_at(Place place) {
  const auto [object, address] = state_->locate(place);
  if (object == nullptr) return std::nullopt;
  const auto index = object->symbols().find(address);
  if (!index) {
    object->warn_if_stripped();
    return std::nullopt;
  }
  const SymbolTable::Entry& entry = object->symbols().entries()[*index];
  return Symbol{object->id(), *index, place.address - (address - entry.start),
                entry.end - entry.start};
}

std::string Symbolizer::full_name(const Symbol& symbol) {
  return state_->object(symbol.object).symbols().name(symbol.index, Parameters::kShown);
}

std::string Symbolizer::perf_name(const Symbol& symbol) {
  return state_->object(symbol.object).symbols().name(symbol.index, Parameters::kLeftOut);
}

Code Symbolizer::x86_code(Place start, uint64_t size) {
  const auto [object, address] = state_->locate(start);
  const ElfFile* file = object != nullptr ? object->binary() : nullptr;
  if (file == nullptr || file->machine() != EM_X86_64) return {};
  return {file->bytes_of({address, address + size}), address};
}

std::vector<SourceFrame> Symbolizer::source_frames(Place code) {
  const auto [object, address] = state_->locate(code);
  std::vector<SourceFrame> frames;
  for (const GoTable::Frame& frame : state_->go_frames({object, address}))
    frames.push_back({std::string(frame.function), {std::string(frame.file), frame.line}, true});
  if (!frames.empty()) {
    frames.back().inlined = false;
    return frames;
  }
  DebugInfo* debug = object != nullptr ? object->debug_info() : nullptr;
  SourceLine source = debug != nullptr ? debug->line_at(address) : SourceLine();
  if (source.file.empty()) return {};
  const std::vector<Die> functions = debug->functions_at(address);
  for (const Die& function : functions) {
    const bool inlined = function.tag() == DW_TAG_inlined_subroutine;
    frames.push_back(
        {function_name(*debug, std::span(functions).subspan(frames.size()), source.file), source,
         inlined});
    if (inlined) source = function.called();
  }
  if (frames.empty()) frames.push_back({"", source});
  if (const auto symbol = frames.back().function.empty() ? symbol_at(code) : std::nullopt)
    frames.back().function = perf_name(*symbol);
  return frames;
}

std::optional<SourceFrame> Symbolizer::user_frame(Place code) {
  const std::vector<SourceFrame> frames = source_frames(code);
  if (frames.empty()) return std::nullopt;
  return *std::find_if(frames.begin(), frames.end() - 1, is_users);
}

std::optional<SourceFrame> Symbolizer::user_frame(std::span<const Place> stack) {
  for (const Place& place : stack) {
    if (place.mapping == nullptr || state_->object_of(*place.mapping).is_runtime()) continue;
    std::optional<SourceFrame> frame = user_frame(place);
    if (const auto symbol = frame ? std::nullopt : symbol_at(place))
      frame = SourceFrame{perf_name(*symbol)};
    // Nameless code may be the very caller that is sought, so those further out would be wrong.
    if (!frame || is_users(*frame)) return frame;
  }
  return std::nullopt;
}

std::optional<Variable> Symbolizer::variable_at(Place data) {
  const auto [object, address] = state_->locate(data);
  if (object == nullptr) return std::nullopt;
  auto found = object->variable_at(address);
  if (!found) {
    object->warn_if_stripped();
    return std::nullopt;
  }
  found->variable.start += data.address - address;
  return std::move(found->variable);
}

std::vector<Field> Symbolizer::fields(const Type& type, uint64_t offset, uint64_t size) {
  const TypeNode* node = state_->types.by_id(type.id);
  return node != nullptr ? fields_of(*node, offset, size) : std::vector<Field>();
}

std::shared_ptr<const Declaration> Symbolizer::declaration_at(Place variable) {
  const auto [object, address] = state_->locate(variable);
  const auto found = object != nullptr ? object->variable_at(address) : std::nullopt;
  if (!found || found->type == nullptr) return nullptr;
  DebugInfo& debug = *object->debug_info();
  const Die die = debug.variable_starting_at(found->variable.start)->die;
  return std::make_shared<const Declaration>(state_->layouts.declaration(debug, die));
}

std::shared_ptr<const TypeLayout> Symbolizer::layout(const Type& type) {
  const TypeNode* node = state_->types.by_id(type.id);
  return node != nullptr ? state_->layouts.of(*node) : nullptr;
}

std::shared_ptr<const Route> Symbolizer::route(const Type& type, const Field& field) {
  const TypeNode* node = state_->types.by_id(type.id);
  return node != nullptr ? state_->layouts.route(*node, field) : nullptr;
}

Language Symbolizer::language_at(Place code) {
  const auto [object, address] = state_->locate(code);
  if (object == nullptr || object->object().kind != MappingKind::kFile || object->is_runtime())
    return Language::kUnknown;
  if (!state_->go_frames({object, address}).empty()) return Language::kGo;
  if (DebugInfo* debug = object->debug_info()) {
    if (const Language language = language_of(debug->function_at(address));
        language != Language::kUnknown)
      return language;
  }
  const auto index = object->symbols().find(address);
  const std::string_view name = index ? object->symbols().entries()[*index].name : "";
  // Rust's older mangling is C++'s, with a hash at the end: "17h", sixteen digits and "E".
  const bool has_hash = name.size() > 20 && name.substr(name.size() - 20).starts_with("17h");
  if (name.starts_with("_R") || (name.starts_with("_ZN") && has_hash)) return Language::kRust;
  return name.starts_with("_Z") ? Language::kCpp : Language::kUnknown;
}

std::optional<InferredObject> Symbolizer::infer_object(Place code, std::span<const Place> callers) {
  // One byte back is within the call, whether the address was a return address or already so.
  return state_->inference.accessed_object(state_->locate(code), state_->locate(callers, 1));
}

std::optional<Type> Symbolizer::allocated_type(std::span<const Place> stack, uint64_t size) {
  const TypeNode* type = state_->inference.allocated_type(state_->locate(stack, 0), size);
  return type != nullptr ? std::optional(type->summary()) : std::nullopt;
}

}  // namespace amdmem::symbols
