#include "symbols/inference/inference.h"

#include <elf.h>

#include "symbols/inference/call_sites.h"

namespace amdmem::symbols {
namespace {

constexpr size_t kMaxCallers = 6;

// Of the functions whose flows are kept, which take some twenty times as much memory.
constexpr uint64_t kMaxFollowedBytes = 8 << 20;

constexpr uint64_t kLongestInstruction = 15;

const ElfFile* x86_file_of(Located code) {
  if (code.object == nullptr || code.object->object().kind == MappingKind::kModule) return nullptr;
  const ElfFile* binary = code.object->binary();
  return binary != nullptr && binary->machine() == EM_X86_64 ? binary : nullptr;
}

// Often enough to spare following a whole function.
x86::flow::Operand memory_operand_at(Located code) {
  const ElfFile* binary = x86_file_of(code);
  if (binary == nullptr) return {};
  const auto steps = x86::flow::decode(
      binary->bytes_of({code.address, code.address + kLongestInstruction}), code.address);
  return steps.empty() ? x86::flow::Operand() : steps.front().memory;
}

std::string_view without_version(std::string_view name) { return name.substr(0, name.find('@')); }

// A chain of frame pointers leaves out the caller of a function that keeps none.
bool goes_to(const FunctionFlow::Call& call, ObjectSymbols& caller, ObjectSymbols& callee,
             uint64_t start) {
  if (&caller == &callee && call.target == start) return true;
  std::string_view name;
  if (const ElfSymbol* linked = caller.linked_symbol(call.target)) {
    name = linked->name;
  } else if (const auto stub = caller.symbols().find(call.target);
             stub && caller.symbols().entries()[*stub].is_plt) {
    name = caller.symbols().entries()[*stub].name;
  }
  const auto& entries = callee.symbols().entries();
  auto alias = std::partition_point(entries.begin(), entries.end(),
                                    [&](const SymbolTable::Entry& e) { return e.start < start; });
  for (; alias != entries.end() && alias->start == start; ++alias)
    if (without_version(alias->name) == name) return true;
  return false;
}

bool is_polymorphic(const TypeNode& type) {
  const TypeNode* first = &type;
  for (int depth = 0; depth < kMaxDieDepth && !first->members().empty(); ++depth) {
    if (first->members().front().name == "_vptr") return true;
    first = first->members().front().type;
  }
  return false;
}

// The type of a whole block of `size` bytes that starts with a `type`, or null.
const TypeNode* fit(TypeTable& types, const TypeNode* type, uint64_t size, bool may_be_array) {
  if (type == nullptr || type->size == 0 || size < type->size) return nullptr;
  if (type->name.starts_with("std::_Sp_counted_ptr_inplace<")) {
    const TypeNode* held = type->first_template_argument();
    if (held == nullptr || type->members().size() < 2) return nullptr;
    const Member& counts = type->members().front();
    const uint64_t offset = round_up(type->members().back().offset, held->alignment());
    return types.compose(held->name, size,
                         {{"(reference counts)", counts.type, 0, counts.size},
                          {"", held, offset, held->size, true}});
  }
  const bool is_open_ended = !type->members().empty() && type->members().back().size > type->size;
  if (size == type->size || is_open_ended) return type;
  if (!may_be_array || size % type->size != 0) return nullptr;
  return types.array_of(*type, size / type->size);
}

// What std::allocator<T> or std::make_unique<T>, inlined here or not, was asked for.
const TypeNode* requested_type(Located code, uint64_t size) {
  DebugInfo* debug = code.object->debug_info();
  if (debug == nullptr) return nullptr;
  TypeTable& types = code.object->types();
  for (const Die& function : debug->functions_at(code.address)) {
    if (!is_library_name(debug->qualified_name(function))) break;
    const bool allocates = function.name() == "allocate";
    if (!allocates && !function.name().starts_with("make_unique<")) continue;
    const TypeNode* returned = types.read(*debug, function.type());
    if (returned == nullptr) continue;
    const TypeNode* asked = allocates ? returned->target() : returned->first_template_argument();
    if (asked != nullptr && asked->kind == TypeNode::Kind::kArray && asked->count == 0)
      asked = asked->target();
    if (const TypeNode* whole = fit(types, asked, size, true)) return whole;
  }
  return nullptr;
}

const TypeNode* used_type(TypeTable& types, std::vector<FunctionFlow::Use> uses, uint64_t size) {
  std::stable_sort(uses.begin(), uses.end(),
                   [](const auto& a, const auto& b) { return a.type->size > b.type->size; });
  for (const FunctionFlow::Use& use : uses) {
    // The smaller types are parts of the largest.
    if (use.type->size != uses.front().type->size) break;
    if (const TypeNode* whole =
            fit(types, use.type, size, use.may_be_array && !is_polymorphic(*use.type)))
      return whole;
  }
  return nullptr;
}

}  // namespace

const FunctionFlow* Inference::flow_at(Located code) {
  const ElfFile* binary = x86_file_of(code);
  const auto function = binary != nullptr ? binary->function_at(code.address) : std::nullopt;
  if (!function) return nullptr;
  const auto [flow, is_new] =
      flows_.try_emplace({code.object, function->start}, *code.object, *function);
  if (is_new) followed_bytes_ += function->end - function->start;
  return &flow->second;
}

void Inference::forget_if_full() {
  if (followed_bytes_ <= kMaxFollowedBytes) return;
  flows_.clear();
  followed_bytes_ = 0;
}

Value Inference::resolve(Located code, const Value& address) {
  if (address.base != Value::Base::kStatic || code.object->is_runtime()) return address;
  return TypeInterpreter(*code.object, nullptr, {}, names_).as_object(address);
}

std::optional<Value> Inference::passed_address(Located caller, Located callee, uint64_t start,
                                               const Value& address) {
  const FunctionFlow* outer = flow_at(caller);
  const FunctionFlow::Call* call = outer != nullptr ? outer->call_at(caller.address) : nullptr;
  if (call == nullptr || !goes_to(*call, *caller.object, *callee.object, start))
    return std::nullopt;
  const auto argument = call->arguments.find(~address.origin);
  if (argument == call->arguments.end()) return std::nullopt;
  return add(argument->second, Value::constant(address.origin_offset));
}

std::optional<InferredObject> Inference::accessed_object(Located code,
                                                         std::span<const Located> callers) {
  forget_if_full();
  const x86::flow::Operand memory = memory_operand_at(code);
  if (memory.kind != x86::flow::Operand::Kind::kMemory) return std::nullopt;
  if (memory.rip_relative)
    return describe_access(resolve(code, Value::in_file(memory.value)), memory.size);
  const FunctionFlow* flow = flow_at(code);
  const FunctionFlow::Access* access = flow != nullptr ? flow->access_at(code.address) : nullptr;
  if (access == nullptr) return std::nullopt;
  Value address = access->address;
  std::optional<InferredObject> best = describe_access(resolve(code, address), access->size);
  for (const Located& caller : callers.first(std::min(callers.size(), kMaxCallers))) {
    const bool names_member = best && !best->fields.front().name.empty();
    if (names_member || address.origin >= 0 || address.origin == Value::kNoOrigin) break;
    const auto passed = passed_address(caller, code, flow->start(), address);
    if (!passed) break;
    address = *passed;
    if (auto wider = describe_access(resolve(caller, address), access->size))
      best = std::move(wider);
    code = caller;
    flow = flow_at(caller);
  }
  return best;
}

std::optional<InferredObject> Inference::holder(Located code, std::span<const Located> callers) {
  const FunctionFlow* flow = flow_at(code);
  const FunctionFlow::Access* access = flow != nullptr ? flow->access_at(code.address) : nullptr;
  if (access == nullptr || access->address.origin >= 0 ||
      access->address.origin == Value::kNoOrigin)
    return std::nullopt;
  std::vector<Located> calls;
  if (!callers.empty()) calls = {callers.front()};
  for (const uint64_t call :
       callers.empty() ? calls_to_own(*code.object, flow->start()) : std::vector<uint64_t>())
    calls.push_back({code.object, call});
  if (calls.size() > kMaxCallers) return std::nullopt;
  std::optional<InferredObject> agreed;
  for (const Located& caller : calls) {
    const auto address = passed_address(caller, code, flow->start(), access->address);
    auto wider = address ? describe_access(resolve(caller, *address), access->size) : std::nullopt;
    if (!wider ||
        (agreed && (wider->type.name != agreed->type.name || wider->offset != agreed->offset)))
      return std::nullopt;
    agreed = std::move(wider);
  }
  return agreed;
}

const TypeNode* Inference::allocated_type(std::span<const Located> stack, uint64_t size) {
  forget_if_full();
  for (const Located& frame : stack) {
    if (frame.object == nullptr) break;
    if (frame.object->is_runtime()) continue;
    if (const TypeNode* type = requested_type(frame, size)) return type;
    const FunctionFlow* flow = flow_at(frame);
    const FunctionFlow::Call* call = flow != nullptr ? flow->call_at(frame.address) : nullptr;
    if (call == nullptr) break;
    if (const TypeNode* type = used_type(frame.object->types(), call->uses, size)) return type;
    if (!call->is_returned) break;  // only a wrapper such as xmalloc leaves the type to its caller
  }
  return nullptr;
}

}  // namespace amdmem::symbols
