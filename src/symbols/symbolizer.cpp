#include "amdmem/symbols/symbolizer.h"

#include <absl/container/flat_hash_map.h>
#include <elf.h>

#include <deque>

#include "amdmem/base/text.h"

#include "symbols/dwarf/field_walk.h"
#include "symbols/dwarf/frame_names.h"
#include "symbols/dwarf/layouts.h"
#include "symbols/go/go_table.h"
#include "symbols/inference/call_sites.h"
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

// What one thread has read of binaries, for any number of recordings.
struct Knowledge {
  TypeTable types;
  Inference inference;
  Layouts layouts;
  std::map<const ObjectSymbols*, std::optional<GoTable>> go_tables;
  std::deque<ObjectSymbols> objects;
  std::map<const ElfFile*, ObjectSymbols*> by_binary;
  std::map<std::string, ObjectSymbols*> kernels;  // by build id
};

}  // namespace

struct Symbolizer::State {
  const AddressSpaces& spaces;
  std::shared_ptr<ObjectFiles> files;
  std::shared_ptr<std::deque<Knowledge>> of_each_twin;
  Knowledge& known;
  TypeTable& types = known.types;
  Inference& inference = known.inference;
  Layouts& layouts = known.layouts;
  std::vector<ObjectSymbols*> objects = std::vector<ObjectSymbols*>(spaces.objects().size());
  ObjectSymbols* own_kernel = nullptr;  // for this boot's modules
  size_t twins = 0;
  absl::flat_hash_map<Place, std::optional<SourceFrame>> stack_frames;  // stacks share most frames

  ObjectSymbols& read_anew(ObjectId id) {
    return known.objects.emplace_back(id, spaces.objects()[id], *files, types);
  }

  // Go's DWARF leaves out inlined calls that its own table has.
  std::vector<GoTable::Frame> go_frames(Located code) {
    if (code.object == nullptr || code.object->object().kind != MappingKind::kFile) return {};
    const auto [table, is_new] = known.go_tables.try_emplace(code.object);
    if (is_new && code.object->binary() != nullptr)
      table->second = GoTable::open(*code.object->binary());
    return table->second ? table->second->frames_at(code.address) : std::vector<GoTable::Frame>();
  }

  ObjectSymbols& object(ObjectId id) {
    if (objects[id] != nullptr) return *objects[id];
    const Object& object = spaces.objects()[id];
    ObjectSymbols** shared = &objects[id];
    if (object.kind == MappingKind::kKernel && !object.build_id.empty() &&
        object.anchor_address != 0) {
      shared = &known.kernels[object.anchor_symbol + object.build_id];
      if (*shared == nullptr || (*shared)->symbols().entries().empty()) *shared = &boot_of(id);
    } else if (object.kind == MappingKind::kFile && files->binary(id) != nullptr) {
      shared = &known.by_binary[files->binary(id)];
    }
    if (*shared == nullptr)
      *shared = object.kind == MappingKind::kKernel ? &boot_of(id) : &read_anew(id);
    return *(objects[id] = *shared);
  }

  ObjectSymbols& boot_of(ObjectId kernel) {
    if (own_kernel == nullptr) own_kernel = &read_anew(kernel);
    return *own_kernel;
  }

  ObjectSymbols& object_of(const Mapping& mapping) {
    const bool is_new = objects[mapping.object] == nullptr;
    ObjectSymbols& named = object(mapping.object);
    if (!is_new || mapping.kind != MappingKind::kModule) return named;
    for (ObjectId id = 0; id < objects.size(); ++id)
      if (spaces.objects()[id].kind == MappingKind::kKernel)
        named.adopt_symbols(boot_of(id), mapping);
    return named;
  }

  std::pair<Located, ObjectId> locate_with_id(Place place) {
    if (place.mapping == nullptr) return {};
    for (const Mapping* mapping : {place.mapping->continues, place.mapping}) {
      if (mapping == nullptr) continue;
      ObjectSymbols& named = object_of(*mapping);
      // Each boot puts the kernel somewhere else.
      const uint64_t moved =
          spaces.objects()[mapping->object].anchor_address - named.object().anchor_address;
      if (const auto address = named.own_address(*mapping, place.address - moved))
        return {{&named, *address}, mapping->object};
    }
    return {};
  }

  // Null unless the object is generated code.
  const JitIndex* jit_index(const ObjectSymbols* object) {
    if (object == nullptr || object->object().kind != MappingKind::kJit) return nullptr;
    return &files->jit_index(object->object().pid);
  }

  Located locate(Place place) { return locate_with_id(place).first; }

  std::vector<Located> locate(std::span<const Place> places, uint64_t back) {
    std::vector<Located> located;
    for (const Place& place : places)
      located.push_back(locate({place.mapping, place.address - back}));
    return located;
  }
};

Symbolizer::Symbolizer(const perfdata::Recording& recording, const AddressSpaces& spaces,
                       const SymbolOptions& options, Diagnostics& diagnostics) {
  const auto known = options.shares_with != nullptr ? options.shares_with->state_->of_each_twin
                                                    : std::make_shared<std::deque<Knowledge>>(1);
  // NOLINTNEXTLINE(modernize-make-unique): clang 14 cannot forward to an aggregate
  state_.reset(new State{spaces,
                         std::make_shared<ObjectFiles>(recording, spaces, options, diagnostics),
                         known, known->front()});
}

Symbolizer::Symbolizer(std::unique_ptr<State> state) : state_(std::move(state)) {}

Symbolizer::~Symbolizer() = default;

std::unique_ptr<Symbolizer> Symbolizer::twin() const {
  std::deque<Knowledge>& known = *state_->of_each_twin;
  if (++state_->twins == known.size()) known.emplace_back();
  std::unique_ptr<State> state(
      new State{state_->spaces, state_->files, state_->of_each_twin, known[state_->twins]});
  return std::unique_ptr<Symbolizer>(new Symbolizer(std::move(state)));
}

ObjectFiles& Symbolizer::files() { return *state_->files; }

std::optional<Symbol> Symbolizer::symbol_at(Place place) {
  const auto [located, id] = state_->locate_with_id(place);
  const auto [object, address] = located;
  if (object == nullptr) return std::nullopt;
  const auto index = object->symbols().find(address);
  if (!index) {
    object->warn_if_stripped();
    return std::nullopt;
  }
  const SymbolTable::Entry& entry = object->symbols().entries()[*index];
  return Symbol{id, *index, place.address - (address - entry.start), entry.end - entry.start};
}

std::string Symbolizer::full_name(const Symbol& symbol) {
  constexpr size_t kMaxNames = 3;
  ObjectSymbols& object = state_->object(symbol.object);
  const SymbolTable& table = object.symbols();
  std::string name = table.name(symbol.index, Parameters::kShown);
  // The C library's many aliases each name the same function.
  if (object.is_runtime() && object.object().kind != MappingKind::kJit) return name;
  const std::vector<uint32_t> others = table.folded_with(symbol.index);
  for (size_t i = 0; i < std::min(others.size(), kMaxNames - 1); ++i)
    name += " or " + table.name(others[i], Parameters::kShown);
  if (others.size() >= kMaxNames) name += " or " + counted(others.size() + 1 - kMaxNames, "other");
  return name;
}

std::string Symbolizer::perf_name(const Symbol& symbol) {
  return state_->object(symbol.object).symbols().name(symbol.index, Parameters::kLeftOut);
}

std::optional<std::pair<uint64_t, uint64_t>> Symbolizer::function_extent(Place code) {
  const auto [object, address] = state_->locate(code);
  if (const JitIndex* jit = state_->jit_index(object)) {
    const auto symbol = symbol_at(code);
    if (symbol && symbol->size > 0 &&
        jit->bytes_at(symbol->start, symbol->size).size() == symbol->size)
      return std::pair(symbol->start, symbol->size);
    const perfdata::JitCode* copy = jit->code_at(address);
    if (copy == nullptr || copy->bytes.empty()) return std::nullopt;
    return std::pair(copy->start, copy->size);
  }
  const ElfFile* file = object != nullptr ? object->binary() : nullptr;
  const auto range = file != nullptr ? file->function_at(address) : std::nullopt;
  if (!range) return std::nullopt;
  return std::pair(code.address - (address - range->start), range->end - range->start);
}

Code Symbolizer::x86_code(Place start, uint64_t size) {
  const auto [object, address] = state_->locate(start);
  if (const JitIndex* jit = state_->jit_index(object))
    return {jit->bytes_at(address, size), address};
  const ElfFile* file = object != nullptr ? object->binary() : nullptr;
  if (file == nullptr || file->machine() != EM_X86_64) return {};
  return {file->bytes_of({address, address + size}), address};
}

std::optional<uint32_t> Symbolizer::arm_instruction(Place code) {
  const auto [object, address] = state_->locate(code);
  const ElfFile* file = object != nullptr ? object->binary() : nullptr;
  if (file == nullptr || file->machine() != EM_AARCH64) return std::nullopt;
  const Bytes word = file->bytes_of({address, address + sizeof(uint32_t)});
  return word.size() == sizeof(uint32_t) ? std::optional(load<uint32_t>(word.data()))
                                         : std::nullopt;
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
  // The line table has the lines of just one of the functions that were folded into this code.
  if (const auto index = object->symbols().find(address);
      index && !object->is_runtime() && !object->symbols().folded_with(*index).empty()) {
    state_->files->warn(
        object->object().path +
        " has functions that share their code, so those get no types, and a name or line may be of "
        "any of them; link without --icf, and compile with -fno-ipa-icf");
  }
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
    const auto [known, is_new] = state_->stack_frames.try_emplace(place);
    std::optional<SourceFrame>& frame = known->second;
    if (is_new) frame = user_frame(place);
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

const perfdata::ManagedObject* Symbolizer::managed_object_at(uint32_t pid, uint64_t address) {
  return state_->files->jit_index(pid).object_at(address);
}

std::vector<Field> Symbolizer::fields(const Type& type, uint64_t offset, uint64_t size) {
  const TypeNode* node = state_->types.by_id(type.id);
  return node != nullptr ? fields_of(*node, offset, size) : std::vector<Field>();
}

std::shared_ptr<const Declaration> Symbolizer::declaration_at(Place variable) {
  const auto [object, address] = state_->locate(variable);
  const auto found = object != nullptr ? object->variable_at(address) : std::nullopt;
  if (found && found->is_generated)
    return std::make_shared<const Declaration>(
        Declaration{.name = found->variable.name, .is_library = true});
  if (!found || found->type == nullptr) return nullptr;
  DebugInfo& debug = *object->debug_info();
  const StaticVariable* source = debug.variable_starting_at(found->variable.start);
  if (source == nullptr) return nullptr;
  return std::make_shared<const Declaration>(state_->layouts.declaration(debug, source->die));
}

std::shared_ptr<const TypeLayout> Symbolizer::layout(const Type& type) {
  const TypeNode* node = state_->types.by_id(type.id);
  return node != nullptr ? state_->layouts.of(*node) : nullptr;
}

std::shared_ptr<const Route> Symbolizer::route(const Type& type, const Field& field) {
  const TypeNode* node = state_->types.by_id(type.id);
  return node != nullptr ? state_->layouts.route(*node, field) : nullptr;
}

bool Symbolizer::is_runtime(Place place) {
  const ObjectSymbols* object = state_->locate(place).object;
  return object != nullptr && object->object().kind == MappingKind::kFile && object->is_runtime();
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

std::optional<InferredObject> Symbolizer::infer_holder(Place code, std::span<const Place> callers) {
  return state_->inference.holder(state_->locate(code), state_->locate(callers, 1));
}

std::vector<Place> Symbolizer::calls_to(const Mapping& code, std::string_view function) {
  const auto [object, start] = state_->locate({&code, code.start});
  std::vector<Place> places;
  if (object == nullptr) return places;
  for (const uint64_t call : calls_to_linked(*object, function))
    places.push_back({&code, code.start + (call - start)});
  return places;
}

std::optional<Type> Symbolizer::allocated_type(std::span<const Place> stack, uint64_t size) {
  const TypeNode* type = state_->inference.allocated_type(state_->locate(stack, 0), size);
  return type != nullptr ? std::optional(type->summary()) : std::nullopt;
}

}  // namespace amdmem::symbols
