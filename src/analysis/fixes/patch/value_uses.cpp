// The harmless things to do with an object, with its address, with a member's and with its size.

#include <algorithm>
#include <utility>

#include "amdmem/base/text.h"
#include "analysis/fixes/patch/use_finder.h"

namespace amdmem::analysis::patch {
namespace {

// Names that feed each other could otherwise gain a pointer in each pass.
constexpr int kDeepest = 4, kMostHops = 2;

bool is_cast_to_void(const SourceFile& file, size_t close) {
  const size_t word = close - 1 - (file[close - 1] == "*");
  return file[close].is_any({")", ">"}) && file[word] == "void";
}

bool has_only_typed_pointers(Site body) {
  const SourceFile& file = *body.file;
  for (size_t at = body.index + 1; at < file[body.index].partner; at = file[at].partner + 1)
    if (file[at] == "void" && file[at + 1] == "*") return false;
  return true;
}

bool clears_or_copies(const Token& name) { return name.is_any({"memset", "memcpy", "memmove"}); }

}  // namespace

bool UseFinder::is_followed(Site first) const {
  for (auto at = pointers_.lower_bound({first, 0}); at != pointers_.end() && at->first == first;
       ++at)
    if ((*first.file)[at->second].is_any({",", ";", ")", "}"})) return true;
  return false;
}

void UseFinder::follow(Span at, Value value) {
  const SourceFile& file = at.file;
  if (file[at.end] == "(" && at.end == at.first + 1) {
    // A call, or a member's initializer.
    if (value.depth > 0 && function_around(file, at.first) == 0) receivers_.insert({&file, at.end});
    if (function_around(file, at.first) == 0 && file[at.first - 1] != "=") return;
    at.end = file[at.end].partner + 1;
  } else if (file[at.end] == "{" && file[at.first - 1].is_any({":", ","})) {
    receivers_.insert({&file, at.end});
    return;
  }
  at.first = chain_start(file, at.first);
  for (size_t width = 0; std::exchange(width, at.end - at.first) != at.end - at.first;) {
    if (!take_postfixes(at, value)) return;
    if (!value.is_member() && value.depth > 0) pointers_.insert({at.site(), at.end});
    if (!take_surroundings(at, value)) return;
  }
  if (!file.is_balanced() || value.depth > kDeepest || !is_harmless(at, value)) doubt(at.site());
}

bool UseFinder::take_postfixes(Span& at, Value& value) {
  const SourceFile& file = at.file;
  for (; file[at.end].is_any({"[", ".", "->", "++", "--"}); at.end = file[at.end].partner + 1) {
    const Token& mark = file[at.end];
    if (mark.is_any({"++", "--"})) {
      if (value.of == Of::kMember && value.depth > 0) doubt(at.site());
      continue;
    }
    if (mark != ".") {
      // What a member points at is no part of the object.
      if (value.depth == 0 && value.of == Of::kObject && !scope_.has_cpp) doubt(at.site());
      if (value.depth == 0) return false;
      if (value.of == Of::kUntyped || (value.of == Of::kMember && mark == "[")) doubt(at.site());
      --value.depth;
      if (value.is_member()) value.of = Of::kMember;
      if (mark == "[") continue;
    }
    const Token& name = file[++at.end];
    const auto field = fields_.lower_bound({name.text, ""});
    if (value.depth == 0 && field != fields_.end() && field->first == name.text)
      return false;  // it is followed by its own name
    if (value.depth > 0) {
      // A method of a standard container.
      if (file[++at.end] == "(") receivers_.insert({&file, at.end});
      if (name.is_any({"size", "empty", "clear", "resize", "reserve", "reset", "push_back",
                       "pop_back", "emplace_back", "emplace", "fill", "store", "has_value",
                       "use_count", "push_front", "pop_front"}))
        return false;
      if (name.is_any({"at", "front", "back", "value"})) {
        --value.depth;
      } else if (!name.is_any({"get", "data", "begin", "end", "load", "lock", "release"})) {
        doubt(at.site());
      }
    } else if (file[at.end + 1] == "(" || name == "~") {
      return false;  // a method's body is followed from `this`
    } else {
      const Value array{Of::kArrayMember, 1};
      value =
          bindings_.contains({name.text, array, Reach::kOwnMember}) ? array : Value{Of::kMember};
    }
  }
  return true;
}

bool UseFinder::take_surroundings(Span& at, Value& value) {
  const SourceFile& file = at.file;
  const Token &before = file[at.first - 1], &after = file[at.end];
  const bool is_enclosed = before == "(" && after == ")";
  const bool is_prefix = !ends_operand(file, at.first - 2);
  const bool can_step =
      value.depth > 0 && (value.of == Of::kObject || value.of == Of::kArrayMember);
  if (receivers_.contains({&file, at.first - 1}) && !value.is_member() &&
      (before == ")" || (is_enclosed && file[at.first - 2] == ">")))
    return false;  // the cast is followed from its type
  if (before == "*" && is_prefix) {
    if (value.of == Of::kUntyped) doubt(at.site());
    if (value.depth-- == 0) return false;
    if (value.is_member()) value.of = Of::kMember;
    --at.first;
  } else if (before == "&" && is_prefix && !file[at.first - 2].is_any({"[", "auto"}) &&
             !is_capture(file, at.first)) {
    value.depth += value.of != Of::kArrayMember;
    --at.first;
  } else if (before == ")" && is_cast_to_void(file, at.first - 1)) {
    if (file[at.first - 2] == "void") return false;
    if (value.of == Of::kObject && value.depth == 1) value.of = Of::kUntyped;
    at.first = before.partner;
  } else if (is_enclosed && file[at.first - 2].is_any({"ref", "cref", "move"})) {
    at.first = chain_start(file, at.first - 2);
    ++at.end;
  } else if (is_enclosed && !is_callee(file, at.first - 2) &&
             !file[at.first - 2].is_any({"if", "while", "switch"})) {
    --at.first;
    ++at.end;
  } else if (can_step && before.is_any({"++", "--"})) {
    --at.first;
  } else if (can_step && after.is_any({"+", "-"}) && file[at.end + 1] != "=") {
    // The distance between two of them is a count.
    if (after == "-" && is_followed({&file, at.end + 1})) return false;
    do {
      at.end = operand_end(file, at.end + 1);
    } while (file[at.end].is_any({"*", "/", "%"}));
  } else if (after == "=" && !value.is_member()) {
    receivers_.insert({&file, at.end});
    if (value.of == Of::kUntyped || (value.depth > 0 && may_be_c(file)))
      needed_.insert({&file, at.end + 1});
    if (before != "(" || is_callee(file, at.first - 2) || file[at.first - 2] == "for") return false;
    at.end = before.partner;
  }
  return true;
}

bool UseFinder::is_harmless(Span at, Value value) {
  const SourceFile& file = at.file;
  const Token &before = file[at.first - 1], &after = file[at.end];
  const bool is_number = value.is_member() && value.depth == 0;
  if (before == "sizeof") {
    return value.is_member() || is_harmless_size({file, at.first - 1, at.end});
  }
  const bool starts_statement =
      before.is_any({";", "{", "}", "else"}) ||
      (before == ")" && file[before.partner - 1].is_any({"if", "while", "for"}));
  if (is_capture(file, at.first) || (starts_statement && after == ";")) return true;
  if (value.depth > 0 || is_number) {
    const bool is_tested =
        after.is_any({"==", "!=", "&&", "||", "<", "<=", "?"}) ||
        before.is_any({"==", "!=", "&&", "||", "<", "<=", "!"}) ||
        (before == "(" && file[at.first - 2].is_any({"if", "while", "assert"})) ||
        (before.is_any({";", ","}) && file[file[at.first].parent - 1] == "for");
    const bool is_stepped =
        value.of == Of::kObject &&
        (before == "-" || (after.is_any({"+", "-"}) && file[at.end + 1] == "="));
    if (is_tested || is_stepped || after == "=" || before == "delete" ||
        (before == "]" && file[at.first - 3] == "delete"))
      return true;
  }
  if (!after.is_any({",", ";", ")", "}", "]"})) return is_number;
  if (before == "=") return is_assigned_harmlessly(at, value);
  const size_t parent = file[at.first].parent;
  if (before == ":" && file[parent - 1] == "for") {
    const bool is_array = value.depth > 0;
    return !is_array ||
           declares_receiver({file, parent + 1, at.first - 1},
                             {value.is_member() ? Of::kMember : value.of, value.depth - 1});
  }
  if (before == "return") {
    const size_t name = function_around(file, at.first);
    if (declared_.contains({&file, name}) && !value.is_member()) return true;
    if (value.of == Of::kUntyped) {
      // From a thread, it goes nowhere unless a join takes it.
      const auto& joins = mentions("pthread_join");
      return std::ranges::all_of(
                 joins,
                 [](const Site& join) {
                   return (*join.file)[argument(*join.file, join.index + 1, 1)].is_any(
                       {"0", "NULL", "nullptr"});
                 }) &&
             std::ranges::none_of(mentions(file[name].text), [](const Site& site) {
               return (*site.file)[site.index + 1] == "(" &&
                      function_around(*site.file, site.index) != 0;
             });
    }
    if (!file[name].is_word()) return is_number;
    if (!file.is_macro())
      return declares_receiver({file, statement_start(file, name), name + 1}, value);
    bindings_.insert({file[name].text, value});
    return true;
  }
  if (before.is_any({"(", ",", "{"}) && parent != 0) return is_passed_harmlessly(at, value);
  return is_number;
}

// The declaration's last word is the name that gets the value.
bool UseFinder::declares_receiver(Span declaration, Value value) {
  const SourceFile& file = declaration.file;
  size_t name = declaration.end - 1;
  const bool is_deduced = file.has(declaration.first, name, {"auto"});
  if (file[name] == "]" && is_deduced) {
    for (size_t at = file[name].partner + 1; at < name; at += 2) bind(file, at, {Of::kMember});
    return true;
  }
  while (file[name] == "]") name = file[name].partner - 1;
  const bool is_untyped = file[name - 1] == "*" && file[name - 2] == "void";
  if (value.is_member()) {
    if (value.depth == 0 && !file.has(declaration.first, name, {"&", "&&"})) return true;
    if (!file[name].is_word()) return true;
  } else if (is_untyped && value.depth == 1 && class_key_of(file, file[name].parent) == 0) {
    value.of = Of::kUntyped;
    if (file[file[name].parent] == "(") check_callers(file, name);
  } else if (!is_deduced) {
    return declared_.contains({&file, name});
  }
  bind(file, name, value);
  return true;
}

bool UseFinder::is_assigned_harmlessly(Span at, Value value) {
  const SourceFile& file = at.file;
  const size_t equals = at.first - 1, name = equals - 1;
  if (receivers_.contains({&file, equals}) && !value.is_member()) return true;
  const size_t start = statement_start(file, equals);
  if (is_capture(file, name)) {
    bind(file, name, value);
    return true;
  }
  const bool is_declaration =
      file[start].is_word() && start < name && !file[start].is_any({"else", "return"}) &&
      !file.has(start, name, {".", "->", "="}) && !file[start + 1].is_any({"[", "("});
  if (is_declaration || file.has(start, name, {"auto"}))
    return declares_receiver({file, start, equals}, value);
  if (!value.is_member()) return false;
  const size_t local = file[name - 1].is_any({".", "->"}) ? 0 : local_declaration(file, name);
  if (local != 0 && value.depth > 0) bind(file, local, value);
  return value.depth == 0 || local != 0 || is_kept_in_field(file[name].text, value);
}

// A member's address may be kept in a field of the program's own, whose uses are then followed.
bool UseFinder::is_kept_in_field(std::string_view name, Value value) {
  bool is_kept = false;
  for (const auto& [file, at] : mentions(name)) {
    if (!(*file)[at - 1].is_any({"*", "const"}) || class_key_of(*file, (*file)[at].parent) == 0)
      continue;
    bind(*file, at, value);
    is_kept = true;
  }
  return is_kept;
}

bool UseFinder::is_passed_harmlessly(Span at, Value value) {
  const SourceFile& file = at.file;
  size_t open = file[at.first].parent;
  const size_t position = position_of(file, at.first);
  const bool is_number = value.is_member() && value.depth == 0;
  if (receivers_.contains({&file, open}) && !value.is_member()) return true;
  if (file[open] == "{" && !is_callee(file, open - 1)) {
    // A list for a followed struct, or for one that has a member of the type, and no void pointer.
    while (file[open - 1].is_any({"{", ","})) open = file[open].parent;
    if (value.is_member()) return is_number;
    size_t start = statement_start(file, open);
    while (file[start].is_any({"static", "const", "struct"})) ++start;
    return (receivers_.contains({&file, open - 1}) &&
            std::ranges::all_of(classes_, has_only_typed_pointers)) ||
           std::ranges::any_of(mentions(file[start].text), [&](const Site& tag) {
             const Site body{tag.file, (*tag.file)[tag.index + 1] == "{"
                                           ? tag.index + 1
                                           : (*tag.file)[tag.index - 1].partner};
             const auto member = declared_.upper_bound(body);
             return class_key_of(*body.file, body.index) != 0 && has_only_typed_pointers(body) &&
                    member != declared_.end() &&
                    *member < Site{body.file, (*body.file)[body.index].partner};
           });
  }
  size_t callee = open - 1;
  if (file[callee] == ">" && opening_angle(file, callee) != 0) {
    const size_t angle = opening_angle(file, callee);
    callee = file[angle - 1].is_any({"make_unique", "make_shared"}) ? callee - 1 : angle - 1;
  } else if (is_callee(file, callee - 1) && file[callee - 1] != "new") {
    --callee;  // a variable's constructor
  } else if (file[statement_start(file, callee) + 2] == "thread" && file[callee - 1] == ",") {
    callee = statement_start(file, callee) + 2;
  }
  const Token& name = file[callee];
  if (name == "pthread_create" && position == 3)
    return starts_thread({&file, argument(file, open, 2)}, 0, value);
  if (name.is_any({"thread", "jthread", "emplace_back"}) && position > 0 &&
      starts_thread({&file, open + 1}, position - 1, value))
    return true;
  if (!definitions(name.text).empty()) return is_received({&file, callee}, position, value);
  if (is_number) return true;
  if (value.is_member()) {
    if (file[callee - 1].is_any({":", ","}) && is_kept_in_field(name.text, value)) return true;
    // With its own size, as in memset(&a.b, 0, sizeof a.b).
    const size_t size = argument(file, open, 2), own = at.first + (file[at.first] == "&");
    const std::string member = file.spelling(own, at.end),
                      third = file.spelling(size + 1, file[open].partner);
    return takes_one_element(name) ||
           (value.of == Of::kArrayMember &&
            (name.text.starts_with("str") || name.text.ends_with("printf"))) ||
           (clears_or_copies(name) && file[size] == "sizeof" &&
            (third == member || third == "(" + member + ")"));
  }
  return name.is_any({"free", "munmap"}) ||
         (clears_or_copies(name) && receivers_.contains({&file, file[open].partner}));
}

// Whether a definition of the function takes it as what it is.
bool UseFinder::is_received(Site callee, size_t position, Value value) {
  bool is_taken = value.is_member() && value.depth == 0;
  const bool is_lambda = (*callee.file)[callee.index] == "]";
  for (const auto& [file, name] :
       is_lambda ? std::vector{callee} : definitions((*callee.file)[callee.index].text)) {
    const size_t first = argument(*file, name + 1, position);
    size_t end = first;
    while (!(*file)[end].is_any({",", ")", "=", ";"})) end = (*file)[end].partner + 1;
    if (file->is_macro() && name == 1) {
      const bool is_variadic = first == end || (*file)[first] == ".";
      bindings_.insert({is_variadic ? "__VA_ARGS__" : (*file)[first].text,
                        value,
                        Reach::kLocal,
                        {file, (*file)[2].partner},
                        file->size()});
      is_taken = true;
    } else if (first < end && declares_receiver({*file, first, end}, value)) {
      is_taken = true;
    } else if (first < end && (*file)[statement_start(*file, name)] == "template") {
      return false;
    }
  }
  return is_taken;
}

// `function` starts the argument that says what the thread runs.
bool UseFinder::starts_thread(Site function, size_t position, Value value, int hops) {
  const SourceFile& file = *function.file;
  size_t name = function.index + (file[function.index] == "&");
  if (file[name] == "[") return is_received({&file, file[name].partner}, position, value);
  const bool is_method = name > function.index && file[name + 1] == "::";
  while (file[name + 1] == "::") name += 2;
  if (is_method && position-- == 0) return value.of == Of::kObject;
  thread_functions_.insert({&file, name});
  if (!definitions(file[name].text).empty()) return is_received({&file, name}, position, value);
  // It is a parameter of a wrapper, then, and each caller names a function.
  const size_t wrapper = function_around(file, name);
  const auto others = file.occurrences(file[name].text);
  const auto own = std::ranges::upper_bound(others, wrapper);
  if (hops == kMostHops || own == others.end() || *own > file[wrapper + 1].partner) return false;
  const size_t place =
      position_of(file, file[*own].parent == wrapper + 1 ? *own : file[*own].parent);
  return std::ranges::all_of(mentions(file[wrapper].text), [&](const Site& call) {
    return function_around(*call.file, call.index) == 0 ||
           starts_thread({call.file, argument(*call.file, call.index + 1, place)}, position, value,
                         hops + 1);
  });
}

// A size may count elements, or be a factor of an allocation's size, or of a typed copy's.
bool UseFinder::is_harmless_size(Span size) {
  const SourceFile& file = size.file;
  sizes_.insert(size.site());
  if (file[size.end] == "/") return sizes_.contains({&file, size.end + 1});
  if (file[size.first - 1] == "/") {
    return std::ranges::any_of(sizes_, [&](const Site& whole) {
      return whole.file == &file && operand_end(file, whole.index + 1) == size.first - 1;
    });
  }
  const size_t open = file[size.first].parent, close = file[open].partner;
  const size_t position = position_of(file, size.first);
  const Token& name = file[open - 1];
  if (file[open] != "(" || !is_product(file, argument(file, open, position)) ||
      file[open - 2].is_any({".", "->"}) || !definitions(name.text).empty())
    return false;
  if (clears_or_copies(name) && position == 2) {
    receivers_.insert({&file, close});
    return is_followed({&file, open + 1}) &&
           (name == "memset" || is_followed({&file, argument(file, open, 1)}));
  }
  if (name == "munmap") return true;
  if (name.is_any({"malloc", "calloc"})) {
    if (alignment_ != 0 && file.is_macro()) return false;
    if (alignment_ != 0) uses_.allocations.insert({&file, open - 1});
  } else if (name == "mmap") {
    // A file, or another program, has the old layout.
    if (!file.has(open, close, {"MAP_ANONYMOUS", "MAP_ANON"})) return false;
  } else if (name != "aligned_alloc" ||
             parse_unsigned(file[open + 1].text).value_or(0) < alignment_) {
    return false;
  }
  uses_.is_allocated = true;
  follow({file, open - 1, close + 1}, {Of::kUntyped, 1});
  return true;
}

}  // namespace amdmem::analysis::patch
