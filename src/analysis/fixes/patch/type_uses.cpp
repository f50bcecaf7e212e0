// From a type's name to the variables, members and functions that have it.

#include <algorithm>
#include <utility>

#include "amdmem/base/text.h"
#include "analysis/fixes/patch/use_finder.h"

namespace amdmem::analysis::patch {
namespace {

size_t skip_qualifiers(const SourceFile& file, size_t at) {
  while (file[at].is_any({"const", "volatile", "restrict", "__restrict", "__restrict__"})) ++at;
  return at;
}

size_t skip_attributes(const SourceFile& file, size_t at) {
  while (file[at] == "__attribute__" || file[at].looks_like_macro())
    at = file[at + (file[at + 1] == "(")].partner + 1;
  return at;
}

// The first of the words that qualify a type's name.
size_t type_start(const SourceFile& file, size_t at) {
  while (file[at - 1].is_any({"struct", "class", "const", "volatile", "typename", "::"}))
    at -= file[at - 1] == "::" && file[at - 2].is_word() && file[at - 2] != "new" ? 2 : 1;
  return at;
}

// Of the standard containers, those whose elements are reached as a pointer's are.
bool holds_in_place(const Token& name) { return name.is_any({"array", "optional"}); }
bool holds_on_heap(const Token& name) {
  return name.is_any(
      {"vector", "deque", "list", "unique_ptr", "shared_ptr", "make_unique", "make_shared"});
}

}  // namespace

void UseFinder::doubt(Site site, Refusal::Kind kind) {
  if (!doubt_) doubt_ = Refusal{kind, "", site.file->place(site.index)};
}

bool UseFinder::may_be_c(const SourceFile& file) const {
  return file.is_header() ? scope_.has_c : file.path().ends_with(".c");
}

std::vector<Site> UseFinder::definitions(std::string_view name) {
  std::vector<Site> found;
  for (auto [file, at] : mentions(name)) {
    if ((*file)[at + 1] == "=" && (*file)[at + 2] == "[") at = (*file)[at + 2].partner;
    if (body_after(*file, at + 1) != 0) found.push_back({file, at});
  }
  return found;
}

TypeUses UseFinder::find(const StructSyntax& syntax, const std::string& type) {
  add_class(*syntax.file, syntax.open);
  const auto known = [&] {
    return types_.size() + classes_.size() + bindings_.size() + declared_.size() +
           receivers_.size() + sizes_.size() + pointers_.size() + thread_functions_.size();
  };
  for (size_t before = 0; std::exchange(before, known()) != known();) {
    doubt_.reset();
    needed_.clear();
    for (const Site& body : classes_) add_class(*body.file, body.index);
    for (const Binding& binding : bindings_) {
      for (const Site& site : mentions(binding.name))
        if (means(binding, site)) follow({*site.file, site.index, site.index + 1}, binding.value);
    }
    for (const auto& [name, depth] : types_) {
      for (const Site& site : mentions(name)) {
        const SourceFile& file = *site.file;
        const bool is_variable = std::ranges::any_of(bindings_, [&, &own = name](auto& other) {
          return other.name == own && means(other, site);
        });
        if (!is_variable && !declared_.contains(site) && file[site.index - 2] != "std")
          see_type({file, site.index, site.index + 1}, depth, depth == 0);
      }
    }
  }
  for (const Site& source : needed_) {
    const SourceFile& file = *source.file;
    if (!is_followed(source) && !file[source.index].is_any({"0", "NULL", "nullptr"}) &&
        !is_zero_initializer(file, source.index))
      doubt(source, Refusal::Kind::kUnknownAllocation);
  }
  // Neither an allocator of the program's own nor a coroutine's frame promises alignment.
  for (const Site& site : mentions("operator"))
    if (uses_.new_at.file != nullptr && (*site.file)[site.index + 1] == "new")
      doubt(site, Refusal::Kind::kUnknownAllocation);
  for (const Binding& local : bindings_) {
    if (local.reach == Reach::kLocal && alignment_ != 0 &&
        local.first.file->has(local.first.index, local.end, {"co_await", "co_yield"}))
      doubt(local.first, Refusal::Kind::kUnknownAllocation);
  }
  if (doubt_) refuse(doubt_->kind, type, doubt_->place);
  return uses_;
}

// A struct that is the type, holds it or derives from it.
void UseFinder::add_class(const SourceFile& file, size_t open) {
  classes_.insert({&file, open});
  const size_t key = class_key_of(file, open), close = file[open].partner;
  if (file[key] == "union") doubt({&file, key});
  if (is_packed(file, open)) doubt({&file, key}, Refusal::Kind::kPacked);
  const size_t tag = class_name(file, open);
  if (tag != 0) types_.emplace(file[tag].text, 0);
  bindings_.insert({"this", {Of::kObject, 1}, Reach::kOwnMember});
  for (size_t at = open + 1; at < close; at = file[at].partner + 1) {
    const Value member = file[at + 1] == "[" ? Value{Of::kArrayMember, 1} : Value{Of::kMember};
    if (file[at].is_word() && file[at + 1].is_any({";", ",", "=", "{", "[", "__attribute__"}) &&
        (file[at - 1].is_word() || file[at - 1].is_any({"*", ">", ",", "}"})))
      bindings_.insert({file[at].text, member, Reach::kOwnMember});
  }
  check_alignments({file, key, open});
  size_t after = close + 1;
  while (file[after] == "__attribute__") after = file[after + 1].partner + 1;
  if (file[after] != ";") {
    see_declarators(file, after, 0, true);
  } else if (tag == 0 && class_key_of(file, file[open].parent) != 0) {
    classes_.insert({&file, file[open].parent});
  }
}

// It is an error to ask for less alignment than a type has.
void UseFinder::check_alignments(Span tokens) {
  for (size_t at = tokens.first; at < tokens.end; at = tokens.file[at].partner + 1) {
    if (tokens.file[at].is_any({"alignas", "_Alignas"}) &&
        parse_unsigned(tokens.file[at + 2].text).value_or(0) < alignment_)
      doubt({&tokens.file, at});
  }
}

void UseFinder::see_type(Span name, int depth, bool is_in_place) {
  const SourceFile& file = name.file;
  const size_t first = type_start(file, name.first);
  const Token& before = file[first - 1];
  const bool is_return_type = before == "->" && file[first - 2].is_any({")", "const", "noexcept"});
  if (!file.is_balanced() || is_return_type) return doubt(name.site());
  if (before.is_any({".", "->", "~"})) return;
  size_t next = name.end;
  if (file[next] == "<" && closing_angle(file, next) != 0) next = closing_angle(file, next) + 1;
  next = skip_qualifiers(file, next);
  if (file[next] == "::") return;
  size_t end = next;
  int stars = 0;
  for (; file[end].is_any({"*", "&", "&&"}); end = skip_qualifiers(file, end + 1))
    stars += file[end] == "*";
  const size_t angle = file[end].is_any({">", ",", "["}) ? opening_angle(file, first) : 0;
  if (angle != 0)
    return see_template_argument({file, first, end}, angle, depth + stars,
                                 is_in_place && stars == 0);

  size_t body = next;
  while (!file[body].is_any({"{", ";", "(", ")", "="})) ++body;
  if (const size_t key = class_key_of(file, body); key != 0 && key < name.first) {
    if (file.has(key, name.first, {":"})) classes_.insert({&file, body});
    // A second definition would keep the old layout.
    if (class_name(file, body) == name.first && !classes_.contains({&file, body}))
      doubt(name.site());
    return;
  }
  const bool is_alone_in_parentheses = before == "(" && file[end] == ")";
  const bool is_in_function = function_around(file, first) != 0;
  if (before == "=" && file[first - 3] == "using" && file[end] == ";") {
    types_.emplace(file[first - 2].text, depth + stars);
  } else if (before == "new" || (before == ")" && file[first - 2] == "nothrow")) {
    uses_.new_at = name.site();
    uses_.is_allocated = true;
    while (file[end].is_any({"[", "(", "{"})) end = file[end].partner + 1;
    follow({file, before == "new" ? first - 1 : before.partner - 1, end},
           {Of::kObject, depth + stars + 1});
  } else if (before == ")" && file[before.partner - 1] == "new") {
    doubt(name.site(), Refusal::Kind::kUnknownAllocation);
  } else if (file[end].is_word()) {
    see_declarators(file, next, depth, is_in_place);
  } else if (is_alone_in_parentheses && file[first - 2] == "sizeof") {
    if (depth + stars == 0 && !is_harmless_size({file, first - 2, end + 1})) doubt(name.site());
  } else if (is_alone_in_parentheses && !is_callee(file, first - 2)) {
    // A cast, or a compound literal.
    receivers_.insert({&file, end});
    if (depth + stars > 0) needed_.insert({&file, end + 1});
    follow({file, first - 1, operand_end(file, end + 1)}, {Of::kObject, depth + stars});
  } else if (file[next].is_any({"(", "{"})) {
    const bool is_constructor = !is_in_function && before != "=" && before != "(";
    if (depth > 0) receivers_.insert({&file, next});
    if (!is_constructor) follow({file, first, file[next].partner + 1}, {Of::kObject, depth});
  } else {
    const size_t open = file[first].parent;
    const bool is_nameless_parameter =
        file[open] == "(" && (!is_in_function || body_after(file, open) != 0) &&
        file[end].is_any({",", ")"}) && !file[open - 1].looks_like_macro() &&
        !file.has(statement_start(file, open), open - 1, {"="}) && file[file[open].parent] != "(";
    if (!is_nameless_parameter && (file[end] != ";" || file.is_macro())) doubt(name.site());
  }
}

void UseFinder::see_template_argument(Span type, size_t angle, int depth, bool is_in_place) {
  const SourceFile& file = type.file;
  const Token& name = file[angle - 1];
  const size_t after = closing_angle(file, angle) + 1;
  if (name.is_any({"static_cast", "reinterpret_cast", "const_cast", "dynamic_cast"})) {
    receivers_.insert({&file, after});
    if (name != "dynamic_cast") needed_.insert({&file, after + 1});
    return follow({file, angle - 1, file[after].partner + 1}, {Of::kObject, depth});
  }
  if (name == "enable_shared_from_this") return;
  const bool is_known = holds_in_place(name) || holds_on_heap(name) ||
                        name.is_any({"span", "weak_ptr"}) || (name == "atomic" && !is_in_place);
  const bool is_standard = file[angle - 2] == "::" ? file[angle - 3] == "std" : true;
  // A second argument is an allocator or a deleter.
  if (!is_known || !is_standard || (file[type.end] == "," && holds_on_heap(name)))
    return doubt(type.site());
  if (holds_on_heap(name) && is_in_place) {
    uses_.new_at = type.site();
    uses_.is_allocated = true;
  }
  see_type({file, angle - 1, after}, depth + (name != "atomic"),
           is_in_place && holds_in_place(name));
}

// From the first declarator of a statement, or from a parameter's.
void UseFinder::see_declarators(const SourceFile& file, size_t at, int depth, bool is_in_place) {
  const size_t start = statement_start(file, at), end = statement_end(file, at - 1);
  const size_t parent = file[at].parent;
  for (; at < end; ++at) {
    const size_t first = at;
    int stars = 0, dimensions = 0;
    for (; file[at].is_any({"*", "&", "&&"}); at = skip_qualifiers(file, at + 1))
      stars += file[at] == "*";
    const bool is_direct = at == first && is_in_place;
    while (file[at + 1] == "::") at += 2;
    const size_t name = at;
    if (file[name] == "operator" && (file[name + 1] == "=" || file[name + 2] == "=")) return;
    if (!file[name].is_word() || file[name] == "operator" ||
        (file[name].looks_like_macro() && file[name + 1].is_word()) ||
        (file.is_macro() && file[parent].parent == 0))
      return doubt({&file, name});
    for (++at; file[at] == "["; at = file[at].partner + 1) ++dimensions;
    at = skip_attributes(file, at);
    if (!file[at].is_any({";", ",", "=", "(", "{", ")", ":"})) return doubt({&file, name});
    const Value value{Of::kObject, depth + stars + dimensions};
    declared_.insert({&file, name});
    if (file.has(start, name, {"typedef"})) {
      types_.emplace(file[name].text, value.depth);
    } else {
      bind(file, name, value);
      if (file[at] == "=" || value.depth > 0) receivers_.insert({&file, at});
      const bool is_pointer = stars > 0 || !is_in_place;
      if (file[at] == "=" && is_pointer && may_be_c(file)) needed_.insert({&file, at + 1});
      if (file[parent] == "(" && value.depth > 0 && may_be_c(file)) check_callers(file, name);
      if (file[at] == "(" && function_around(file, name) == 0 && declares_parameters(file, at))
        return see_function(file, name, is_pointer);
      if (is_direct) check_alignments({file, start, name});
      if (is_direct && class_key_of(file, parent) != 0) classes_.insert({&file, parent});
      uses_.has_variables |= is_direct;
    }
    if (file[parent] == "(") return;
    while (at < end && file[at] != ",") at = file[at].partner + 1;
  }
}

// One that returns the type. If it is defined elsewhere, it has the old layout.
void UseFinder::see_function(const SourceFile& file, size_t name, bool gives_pointer) {
  if (definitions(file[name].text).empty()) doubt({&file, name});
  const size_t body = body_after(file, name + 1);
  for (size_t at = body; at < file[body].partner && gives_pointer && may_be_c(file); ++at)
    if (file[at] == "return") needed_.insert({&file, at + 1});
}

void UseFinder::bind(const SourceFile& file, size_t name, Value value) {
  const size_t parent = file[name].parent;
  Binding binding{file[name].text, value, Reach::kLocal, {&file, name + 1}, file[parent].partner};
  declared_.insert({&file, name});
  if (file[parent].is_any({"(", "["})) {
    // A parameter, a capture, or a variable in the head of a statement.
    const size_t next = file[parent].partner + 1;
    const size_t body =
        file[next] == "{" && file[parent - 1] == "for" ? next : body_after(file, parent);
    if (body != 0 || function_around(file, name) != 0)
      binding.end = file[body != 0 ? body : block_around(file, name)].partner;
  } else if (class_key_of(file, parent) != 0 || file[name - 1] == "::") {
    binding = {file[name].text, value, Reach::kField};
    fields_.emplace(file[name].text,
                    file[file[name - 1] == "::" ? name - 2 : class_name(file, parent)].text);
  } else if (function_around(file, name) == 0) {
    const bool is_own =
        !file.is_header() && file.has(statement_start(file, name), name, {"static"});
    binding = {file[name].text, value, Reach::kGlobal, {is_own ? &file : nullptr}};
  }
  bindings_.insert(binding);
}

// Each caller must pass a pointer that is known to be one of the type's.
void UseFinder::check_callers(const SourceFile& file, size_t parameter) {
  const size_t open = file[parameter].parent;
  if (body_after(file, open) == 0 || file.is_macro()) return;
  for (const Site& site : mentions(file[open - 1].text)) {
    const SourceFile& caller = *site.file;
    const bool is_call = caller[site.index + 1] == "(";
    if (is_call && function_around(caller, site.index) != 0) {
      needed_.insert({&caller, argument(caller, site.index + 1, position_of(file, parameter))});
    } else if (!is_call && !thread_functions_.contains(site) && caller[site.index - 1] != ".") {
      doubt(site);
    }
  }
}

bool UseFinder::means(const Binding& binding, Site site) {
  const SourceFile& file = *site.file;
  const size_t at = site.index;
  if (declared_.contains(site) || file[at - 1].is_any({"struct", "class"}) || file[at + 1] == "::")
    return false;
  if (file[at - 1].is_any({".", "->"})) return binding.reach == Reach::kField;
  if (file.is_macro() && binding.first.file != &file) {
    if (at == 1 || file.has(2, file[2].partner, {binding.name})) return false;
    // A macro's body sees the names around the place where it is used.
    if (binding.reach == Reach::kLocal)
      return binding.first.file->has(binding.first.index, binding.end, {file[1].text});
    return binding.reach == Reach::kGlobal || scope_.has_cpp;
  }
  if (binding.reach == Reach::kLocal) {
    return binding.first.file == &file && at >= binding.first.index && at < binding.end &&
           local_declaration(file, at) < binding.first.index;
  }
  if (local_declaration(file, at) != 0) return false;
  if (binding.reach == Reach::kGlobal)
    return binding.first.file == nullptr || binding.first.file == &file || file.is_header();
  if (file[at - 1] == "::") return binding.reach == Reach::kField;
  if (class_key_of(file, file[at].parent) != 0 && file[at + 1] != "(" &&
      !file[at - 1].is_any({"=", "&", "sizeof"}))
    return false;
  return std::ranges::any_of(classes_around(file, at), [&](size_t owner) {
    const std::string_view name = file[file[owner] == "{" ? class_name(file, owner) : owner].text;
    if (binding.reach == Reach::kField)
      return fields_.contains({binding.name, name}) || inherits(name);
    return !fields_.contains({binding.name, name}) &&
           (classes_.contains({&file, owner}) || types_.contains({name, 0}));
  });
}

bool UseFinder::inherits(std::string_view type) {
  return std::ranges::any_of(mentions(type), [](const Site& site) {
    const SourceFile& file = *site.file;
    return file[site.index + 1 + (file[site.index + 1] == "final")] == ":";
  });
}

TypeUses find_type_uses(SourceTree& sources, SourceTree::Scope& scope, const StructSyntax& syntax,
                        const std::string& type, uint32_t alignment) {
  return UseFinder(sources, scope, alignment).find(syntax, type);
}

}  // namespace amdmem::analysis::patch
