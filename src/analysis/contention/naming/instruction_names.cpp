#include "analysis/contention/naming/instruction_names.h"

#include <fmt/format.h>

#include "amdmem/analysis/name_cache.h"

namespace amdmem::analysis {
namespace {

// `test %al, (%reg)`, with or without a prefix for the upper registers.
bool is_go_nil_check(Bytes code) {
  std::string_view bytes = as_text(code);
  if (bytes.starts_with('\x41')) bytes.remove_prefix(1);
  return bytes.size() >= 2 && bytes[0] == '\x84' && (bytes[1] & 0xf8) == 0;
}

}  // namespace

const std::shared_ptr<const NamedInstruction>& InstructionNames::of(LineId line,
                                                                    const AccessRow& row) {
  const auto callers = callers_.of(line, row);
  auto& known = known_[{row.code.mapping, row.code.address, callers.data()}];
  if (!known) known = std::make_shared<NamedInstruction>(name(row.code, callers));
  return known;
}

NamedInstruction InstructionNames::name(symbols::Place place,
                                        std::span<const symbols::Place> callers) {
  NamedInstruction named;
  named.ip = place.address;
  if (place.mapping != nullptr) named.dso = spaces_.object_name(place.mapping);
  if (const auto symbol = symbolizer_.symbol_at(place)) {
    named.symbol = symbolizer_.full_name(*symbol);
    named.function = symbolizer_.perf_name(*symbol);
  }
  if (place.mapping != nullptr) named.language = managed_language(named, *place.mapping);
  if (named.language == symbols::Language::kUnknown)
    named.language = symbolizer_.language_at(place);
  const bool is_go = named.language == symbols::Language::kGo;
  named.is_library = symbolizer_.is_runtime(place) || named.dso == "libjvm.so" ||
                     (is_go && named.symbol.starts_with("runtime"));
  named.is_nil_check = is_go && is_go_nil_check(symbolizer_.x86_code(place, 3).bytes);
  if (!with_source_) return named;
  std::vector<symbols::Place> stack = {place};
  // A return address is past its call.
  for (const symbols::Place& caller : callers)
    stack.push_back({caller.mapping, caller.address - 1});
  if (const auto frame =
          callers.empty() ? symbolizer_.user_frame(place) : symbolizer_.user_frame(stack)) {
    named.source = frame->source;
    if ((frame->inlined || !callers.empty()) && !frame->function.empty())
      named.function = frame->function;
  }
  for (size_t depth = 1; named.is_library && depth < stack.size(); ++depth) {
    if (!symbolizer_.user_frame(std::span(stack).subspan(depth, 1))) continue;
    named.callee = frame_name(stack[depth - 1]);
    break;
  }
  return named;
}

// Code that a runtime made, or that it runs on a script's behalf, as V8 does for Atomics.add.
symbols::Language InstructionNames::managed_language(const NamedInstruction& named,
                                                     const symbols::Mapping& mapping) const {
  using symbols::Language;
  if (named.symbol.starts_with("Builtins_")) return Language::kJavaScript;
  const auto is_node = [](const std::string& name) {
    return name == "node" || name == "nodejs" || name == "deno" || name.starts_with("libnode.");
  };
  if (named.symbol.empty() && is_node(named.dso)) return Language::kJavaScript;
  if (mapping.kind != symbols::MappingKind::kJit && !named.dso.starts_with("jitted-"))
    return Language::kUnknown;
  bool has_java = false, has_node = false;
  for (const symbols::Object& object : spaces_.objects()) {
    has_java = has_java || object.name == "libjvm.so";
    has_node = has_node || is_node(object.name);
  }
  if (named.symbol.starts_with("JS:") || named.symbol.starts_with("LazyCompile:"))
    return Language::kJavaScript;
  return has_java == has_node ? Language::kUnknown
         : has_java           ? Language::kJava
                              : Language::kJavaScript;
}

const std::string& InstructionNames::frame_name(symbols::Place frame) {
  const auto [known, is_new] = frame_names_.try_emplace(frame);
  if (is_new) {
    const auto symbol = symbolizer_.symbol_at(frame);
    known->second =
        symbol ? symbolizer_.perf_name(*symbol) : fmt::format("{:#x}", object_address(frame));
  }
  return known->second;
}

CallTree InstructionNames::call_tree(LineId line, const AccessRow& row) {
  CallTreeBuilder builder;
  std::vector<std::string> names;
  callers_.for_each_stack(line, row, [&](const Callers::Stack& stack, uint64_t count) {
    names.resize(stack.size());
    for (size_t depth = 0; depth < stack.size(); ++depth) names[depth] = frame_name(stack[depth]);
    builder.add(names, count);
  });
  return std::move(builder).finish();
}

}  // namespace amdmem::analysis
