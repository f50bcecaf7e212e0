#include "symbols/inference/function_flow.h"

#include "symbols/inference/entry_arguments.h"

namespace amdmem::symbols {
namespace {

using x86::flow::Effect;
using x86::flow::Operand;
using x86::flow::Step;

constexpr uint64_t kMaxCodeSize = 1 << 17;
constexpr size_t kMaxBlockBindings = 512;
// A block that has not settled by then starts from nothing known.
constexpr int kMaxRuns = 24;

bool runs_on(const Step& step) {
  return step.effect != Effect::kJump && step.effect != Effect::kReturn &&
         step.effect != Effect::kTrap;
}

bool is_jump(const Step& step) {
  return step.effect == Effect::kJump || step.effect == Effect::kJumpIf;
}

// What follows a panic is unrelated code, and growing the stack only starts the function again.
void end_paths_at_go_runtime(std::vector<Step>& steps, const SymbolTable& symbols) {
  for (Step& step : steps) {
    const auto callee = step.effect == Effect::kCall ? symbols.find(step.target) : std::nullopt;
    for (const char* prefix :
         {"runtime.panic", "runtime.gopanic", "runtime.throw", "runtime.morestack"})
      if (callee && symbols.entries()[*callee].name.starts_with(prefix))
        step.effect = Effect::kTrap;
  }
}

}  // namespace

FunctionFlow::FunctionFlow(ObjectSymbols& object, AddressRange code)
    : object_(object), code_(code) {
  if (code.end - code.start > kMaxCodeSize) return;
  steps_ = x86::flow::decode(object.binary()->bytes_of(code), code.start);
  if (steps_.empty()) return;
  for (const Step& step : steps_) step_ends_.push_back(step.address + step.length);
  // The insides of the C library name nothing of the user's, and its DWARF is slow to inflate.
  DebugInfo* debug = object.is_runtime() && object.object().kind != MappingKind::kKernel
                         ? nullptr
                         : object.debug_info();
  const Die function = debug != nullptr ? debug->function_at(code.start) : Die();
  if (function) bindings_ = read_bindings(function, *debug, object.types(), names_);
  if (language_of(function) == Language::kGo) end_paths_at_go_runtime(steps_, object.symbols());
  find_blocks();
  link_blocks();

  TypeInterpreter interpreter(object, debug, debug != nullptr ? debug->unit_at(code.start) : Die(),
                              names_);
  // The cold part of a function is entered with its frame already made.
  const bool is_entry = !function || function.code().front().start == code.start;
  solve(interpreter, 0,
        is_entry ? state_on_entry(object, function, code.start, names_) : KnownState());
  for (size_t i = 1; i < blocks_.size(); ++i)
    if (!blocks_[i].entry) solve(interpreter, i, {});  // such as an exception's landing pad

  for (Block& block : blocks_) {
    interpreter.start(std::move(*block.entry), block.bindings);
    for (size_t i = block.first; i < block.end; ++i) {
      interpreter.arrive_at(steps_[i]);
      observe(interpreter, i);
      interpreter.execute(steps_[i], static_cast<int32_t>(i));
    }
  }
  blocks_ = std::vector<Block>();
  bindings_ = std::vector<Binding>();
  steps_ = std::vector<Step>();
}

size_t FunctionFlow::step_at(uint64_t address) const {
  return std::upper_bound(step_ends_.begin(), step_ends_.end(), address) - step_ends_.begin();
}

size_t FunctionFlow::block_at(uint64_t address) const {
  return std::partition_point(blocks_.begin(), blocks_.end(),
                              [&](const Block& b) { return b.end_address <= address; }) -
         blocks_.begin();
}

void FunctionFlow::find_blocks() {
  std::vector<bool> starts_block(steps_.size() + 1);
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (is_jump(steps_[i]) && code_.contains(steps_[i].target))
      starts_block[step_at(steps_[i].target)] = true;
    if (is_jump(steps_[i]) || !runs_on(steps_[i])) starts_block[i + 1] = true;
  }
  blocks_.reserve(std::count(starts_block.begin(), starts_block.end(), true) + 1);
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (i == 0 || starts_block[i]) blocks_.push_back({.first = i});
    blocks_.back().end = i + 1;
    blocks_.back().end_address = step_ends_[i];
  }
  for (const Binding& binding : bindings_) {
    // An empty range takes effect at the end of the instruction before it.
    const uint64_t first = binding.code.start - (binding.code.start == binding.code.end ? 1 : 0);
    for (size_t i = block_at(first);
         i < blocks_.size() && steps_[blocks_[i].first].address < binding.code.end; ++i)
      if (blocks_[i].bindings.size() < kMaxBlockBindings) blocks_[i].bindings.push_back(&binding);
  }
}

void FunctionFlow::link_blocks() {
  std::vector<bool> has_predecessor(blocks_.size());
  std::vector<size_t> switches;
  for (size_t i = 0; i < blocks_.size(); ++i) {
    Block& block = blocks_[i];
    const Step& last = steps_[block.end - 1];
    const bool is_padding = i > 0 && !has_predecessor[i] && !runs_on(steps_[block.first - 1]) &&
                            std::all_of(steps_.data() + block.first, steps_.data() + block.end,
                                        [](const Step& s) { return s.effect == Effect::kNothing; });
    if (runs_on(last) && !is_padding && i + 1 < blocks_.size()) block.successors.push_back(i + 1);
    if (is_jump(last) && code_.contains(last.target) && block_at(last.target) < blocks_.size())
      block.successors.push_back(block_at(last.target));
    if (last.effect == Effect::kJump && last.target == 0) switches.push_back(i);
    for (const size_t successor : block.successors) has_predecessor[successor] = true;
  }
  // With one jump table, it is clear where the blocks that nothing else leads to are entered from.
  for (size_t i = 1; i < blocks_.size() && switches.size() == 1; ++i)
    if (!has_predecessor[i]) blocks_[switches[0]].successors.push_back(i);
}

void FunctionFlow::solve(TypeInterpreter& interpreter, size_t first, KnownState entry) {
  blocks_[first].entry = std::move(entry);
  std::vector<size_t> reached{first};
  for (std::set<size_t> pending{first}; !pending.empty();) {
    Block& block = blocks_[pending.extract(pending.begin()).value()];
    if (++block.runs == kMaxRuns) block.entry = KnownState();
    interpreter.start(*block.entry, block.bindings);
    for (size_t i = block.first; i < block.end; ++i) {
      interpreter.arrive_at(steps_[i]);
      interpreter.execute(steps_[i], static_cast<int32_t>(i));
    }
    for (const size_t index : block.successors) {
      Block& next = blocks_[index];
      if (next.settled || next.runs >= kMaxRuns) continue;
      if (!next.entry) {
        next.entry = interpreter.state();
        reached.push_back(index);
      } else if (!next.entry->join_with(interpreter.state())) {
        continue;
      }
      pending.insert(index);
    }
  }
  for (const size_t index : reached) blocks_[index].settled = true;
}

void FunctionFlow::note_use(const Value& result, const Value& declared, bool may_be_array) {
  if (result.origin < 0 || result.origin_offset != 0) return;
  if (declared.base != Value::Base::kObject || declared.offset != 0 || declared.stride != 0) return;
  std::vector<Use>& uses = calls_[result.origin].uses;
  if (uses.empty() || uses.back().type != declared.type || uses.back().may_be_array != may_be_array)
    uses.push_back({declared.type, may_be_array});
}

void FunctionFlow::observe_call(TypeInterpreter& interpreter, size_t index) {
  const Step& step = steps_[index];
  const auto& registers = interpreter.state().registers;
  Call& call = calls_[index];
  call.target = step.memory.rip_relative ? step.memory.value : step.target;
  for (const uint8_t name : kArgumentRegisters) {
    const Value& argument = registers[name];
    // Finding a global's type is dear, so that waits until it is asked for.
    const Value object =
        argument.base == Value::Base::kFrame ? interpreter.as_object(argument) : argument;
    if (!object.is_number() || object.origin != Value::kNoOrigin) call.arguments[name] = object;
  }
  size_t position = 0;
  for (Die die = interpreter.callee_of(step).first_child(); die && position < 2;
       die = die.next_sibling()) {
    if (die.tag() != DW_TAG_formal_parameter) continue;
    const TypeNode* type = object_.types().read(*object_.debug_info(), die.type());
    if (type == nullptr || type->kind != TypeNode::Kind::kPointer) break;
    const Value& argument = registers[kArgumentRegisters[position++]];
    if (argument.origin >= 0) note_use(argument, Value::pointer_to(type->target()), position > 1);
  }
}

void FunctionFlow::observe(TypeInterpreter& interpreter, size_t index) {
  const Step& step = steps_[index];
  const auto& registers = interpreter.state().registers;
  for (const Value& value : registers)
    if (value.origin >= 0)
      note_use(value, value, !value.name.empty() && value.name.text() != "this");
  if (step.memory.kind == Operand::Kind::kMemory) {
    const Value address = interpreter.address_of(step.memory);
    accesses_[index] = {
        address.base == Value::Base::kFrame ? interpreter.as_object(address) : address,
        step.memory.size};
    if (step.effect == Effect::kMove && step.source.kind == Operand::Kind::kRegister &&
        registers[step.source.base].origin >= 0 && step.source.size == sizeof(uint64_t))
      note_use(registers[step.source.base], load_pointer(interpreter.as_object(address), names_),
               true);
  }
  if (step.effect == Effect::kCall) observe_call(interpreter, index);
  const Value& result = registers[x86::flow::kRax];
  if (step.effect == Effect::kReturn && result.origin >= 0 && result.origin_offset == 0)
    calls_[result.origin].is_returned = true;
}

const FunctionFlow::Access* FunctionFlow::access_at(uint64_t address) const {
  const auto found = accesses_.find(step_at(address));
  return found == accesses_.end() ? nullptr : &found->second;
}

const FunctionFlow::Call* FunctionFlow::call_at(uint64_t address) const {
  const auto found = calls_.find(step_at(address));
  return found == calls_.end() ? nullptr : &found->second;
}

}  // namespace amdmem::symbols
