#include "analysis/fixes/patch/type_uses.h"

#include <algorithm>

#include "amdmem/base/text.h"

namespace amdmem::analysis::patch {
namespace {

bool is_allocator(const Token& token) {
  return token.is_any({"malloc", "calloc", "realloc", "reallocarray", "aligned_alloc", "memalign",
                       "alloca", "xmalloc", "xcalloc"});
}

// These see an object as its bytes.
bool takes_raw_bytes(const Token& token) {
  return token.is_any({"read", "write", "pread", "pwrite", "fread", "fwrite", "send", "recv",
                       "sendto", "recvfrom", "ioctl", "memcmp", "bit_cast", "MPI_Send", "MPI_Recv",
                       "MPI_Bcast"});
}

bool is_assertion(const Token& token) {
  return token.is_any({"static_assert", "_Static_assert", "assert"});
}

size_t skip_qualifiers(const SourceFile& file, size_t at) {
  while (
      file[at].is_any({"const", "volatile", "restrict", "__restrict", "__restrict__", "_Atomic"}))
    ++at;
  return at;
}

// The token before a type's name and all that qualifies it.
size_t before_type(const SourceFile& file, size_t name) {
  size_t at = name - 1;
  while (file[at].is_any({"struct", "class", "const", "volatile", "typename", "::"}))
    at -= file[at] == "::" && file[at - 1].is_word() && file[at - 1] != "new" ? 2 : 1;
  return at;
}

class UseFinder {
 public:
  UseFinder(const SourceTree::Scope& scope, const std::string& type, uint32_t line_size)
      : scope_(scope), type_(type), line_size_(line_size) {}

  TypeUses find(const StructSyntax& syntax) {
    uses_.may_align = uses_.may_reorder = scope_.is_complete;
    add_class(*syntax.file, syntax.open);
    for (size_t next = 0; next < types_.size(); ++next) {
      const std::string_view name = types_[next];
      for (const SourceFile* file : scope_.files) {
        for (const size_t at : file->occurrences(name)) see_type(*file, at);
        if (const size_t macro = file->directive_with(name);
            macro != 0 && (*file)[macro].text.find("define") != std::string_view::npos) {
          uses_.may_align = uses_.may_reorder = false;
          uses_.is_sized_by_type |= (*file)[macro].text.find("sizeof") != std::string_view::npos;
        }
      }
    }
    for (const SourceFile* file : scope_.files) {
      for (const std::string_view name : objects_)
        for (const size_t at : file->occurrences(name)) see_object(*file, at, false);
      for (const std::string_view name : pointers_)
        for (const size_t at : file->occurrences(name)) see_object(*file, at, true);
      see_features(*file);
    }
    for (const Site& cast : casts_) see_cast(*cast.file, cast.index);
    for (const Site& source : sources_) see_source(*source.file, source.index);
    uses_.has_variables = !objects_.empty();
    return uses_;
  }

 private:
  [[noreturn]] void layout_matters(const SourceFile& file, size_t at) const {
    refuse(Refusal::Kind::kLayoutMatters, type_, file.place(at));
  }

  void add_type(std::string_view name) {
    if (std::count(types_.begin(), types_.end(), name) == 0) types_.push_back(name);
  }

  // A struct that is, or holds, the type.
  void add_class(const SourceFile& file, size_t open) {
    if (!classes_.insert({&file, open}).second) return;
    const size_t key = class_key_of(file, open);
    if (file[key] == "union") layout_matters(file, key);
    if (classes_.size() > 1) uses_.may_reorder = false;
    size_t tag = 0;
    for (size_t at = key + 1; at < open && !file[at].is_any({":", "<", "final"});
         at = file[at].partner + 1)
      if (file[at].is_word() && file[at + 1] != "(") tag = at;
    if (tag != 0) add_type(file[tag].text);
    check_alignments(file, key, open);
    size_t after = file[open].partner + 1;
    while (file[after] == "__attribute__") after = file[after + 1].partner + 1;
    check_alignments(file, file[open].partner, after);
    if (file[after] != ";") {
      see_declarators(file, after, statement_start(file, key));
    } else if (tag == 0 && class_key_of(file, file[open].parent) != 0) {
      add_class(file, file[open].parent);
    }
  }

  // It is an error to ask for less alignment than a type has.
  void check_alignments(const SourceFile& file, size_t first, size_t end) {
    for (size_t at = first; at < end; ++at) {
      if (file[at].is_any({"alignas", "_Alignas", "aligned"}) &&
          parse_unsigned(file[at + 2].text).value_or(0) < line_size_)
        uses_.may_align = false;
    }
  }

  // From the first declarator of a statement, or from a parameter's.
  void see_declarators(const SourceFile& file, size_t at, size_t start) {
    const bool is_parameter = file[file[at].parent] == "(";
    const size_t end = statement_end(file, at - 1);
    const bool is_typedef = file.has(start, at, {"typedef"});
    while (at < end) {
      const bool is_pointer = file[at] == "*", is_reference = file[at].is_any({"&", "&&"});
      while (file[at].is_any({"*", "&", "&&"})) at = skip_qualifiers(file, at + 1);
      while (file[at + 1] == "::") at += 2;
      if (!file[at].is_word()) return;
      if (is_typedef) {
        is_pointer ? void(uses_.may_align = false) : add_type(file[at].text);
      } else {
        (is_pointer ? pointers_ : objects_).insert(file[at].text);
        if (!is_pointer) see_value(file, at, start, is_reference);
      }
      if (is_parameter || file[at + 1] == "(") return;
      while (at < end && file[at] != ",") at = file[at].partner + 1;
      ++at;
    }
  }

  void see_value(const SourceFile& file, size_t name, size_t start, bool is_reference) {
    size_t initializer = name + 1;
    while (file[initializer] == "[") initializer = file[initializer].partner + 1;
    const size_t parent = file[name].parent;
    if (file[parent] == "(" || !is_zero_initializer(file, initializer)) uses_.may_reorder = false;
    if (is_reference) return;
    // gcc remarks on every parameter that is aligned so.
    if (file[parent] == "(") uses_.may_align = false;
    check_alignments(file, start, name);
    if (class_key_of(file, parent) != 0 && file[initializer] != "(") add_class(file, parent);
  }

  void see_type(const SourceFile& file, size_t at) {
    if (file[at - 1].is_any({".", "->", "~"})) return;
    const size_t before = before_type(file, at), start = statement_start(file, at);
    size_t next = at + 1;
    if (file[next] == "<" && closing_angle(file, next) != 0) next = closing_angle(file, next) + 1;
    next = skip_qualifiers(file, next);
    if (file[next] == "::") return;
    size_t body = next;
    while (!file[body].is_any({"{", ";", "(", ")", "="})) ++body;
    if (const size_t key = class_key_of(file, body); key != 0 && key < at) {
      if (file.has(key, at, {":"})) add_class(file, body);
      return;
    }
    if (file[start] == "using" && file[start + 2] == "=") {
      file[next] == "*" ? void(uses_.may_align = false) : add_type(file[start + 1].text);
    }
    const bool is_placement = file[before] == ")" && file[file[before].partner - 1] == "new";
    if (file[before] == "new" || is_placement) {
      if (file[next] == "*") return;
      uses_.uses_new = true;
      uses_.may_reorder = false;
      // Placement new is given memory that may be of any size, unless sizeof shows otherwise.
      is_placement ? void(sources_.push_back({&file, file[before].partner + 1}))
                   : void(uses_.is_sized_by_type = true);
      if (is_placement && !file[file[before].partner + 1].is_any({"std", "nothrow"}))
        uses_.may_align = false;
    } else if (const size_t angle = opening_angle(file, at); angle != 0 && !file[next].is_word()) {
      see_template_argument(file, angle, next, start);
    } else if (file[before] == "(" && file[next] == "*" &&
               file[skip_qualifiers(file, next + 1)] == ")") {
      if (!file[before - 1].is_word() || file[before - 1] == "return")
        casts_.push_back({&file, file[before].partner + 1});
    } else if (file[next].is_word() || file[next].is_any({"*", "&", "&&"})) {
      // In C a variable may have its struct's name, and `name * 2` declares nothing.
      if (!objects_.contains(file[at].text) || file[at - 1] == "struct")
        see_declarators(file, next, start);
    } else if (file[before] == "(" && file[before - 1] == "sizeof") {
      if (!pointers_.contains(file[at].text) || file[at - 1] == "struct")
        see_size(file, before - 1);
    } else if (file[next].is_any({"{", "("}) || (file[next] == ")" && file[next + 1] == "{")) {
      uses_.may_reorder = false;
    } else if (const size_t call = call_around(file, at);
               call != 0 && file[next].is_any({",", ")"})) {
      see_type_argument(file, call, at);
    }
  }

  void see_type_argument(const SourceFile& file, size_t call, size_t at) {
    if (file[call].is_any({"offsetof", "__builtin_offsetof", "alignof", "_Alignof"})) {
      uses_.may_reorder = false;
      if (is_assertion(file[call_around(file, call)])) layout_matters(file, at);
    } else if (file[at - 1] == "struct" ||
               (!objects_.contains(file[at].text) && !pointers_.contains(file[at].text))) {
      // A macro, such as NEW(type), which may allocate.
      uses_.may_align = uses_.may_reorder = false;
      for (const SourceFile* other : scope_.files) {
        const size_t macro = other->directive_with(file[call].text);
        uses_.is_sized_by_type |=
            macro != 0 && (*other)[macro].text.find("sizeof") != std::string_view::npos;
      }
    }
  }

  void see_template_argument(const SourceFile& file, size_t angle, size_t next, size_t start) {
    const Token& name = file[angle - 1];
    const size_t after = closing_angle(file, angle) + 1;
    if (name == "bit_cast") layout_matters(file, angle);
    if (name.text.ends_with("_cast")) return casts_.push_back({&file, after});
    if (file[next].is_any({"*", "&"}) || name.is_any({"span", "weak_ptr", "reference_wrapper"}))
      return;
    uses_.may_reorder = false;
    if (name.is_any({"vector", "deque", "list", "queue", "map", "unordered_map", "unique_ptr",
                     "shared_ptr", "make_unique", "make_shared"})) {
      uses_.uses_new = uses_.is_sized_by_type = true;
      const bool has_allocator = file[next] == "," && name.is_any({"vector", "deque", "list"});
      if (has_allocator || file[angle - 3] == "pmr") uses_.may_align = false;
      return;
    }
    if (!name.is_any({"array", "optional", "pair", "tuple"})) {
      uses_.may_align = false;
      uses_.is_sized_by_type = true;
    }
    // The template may hold it in place.
    if (const size_t outer = opening_angle(file, angle - 1))
      return see_template_argument(file, outer, after, start);
    if (file[before_type(file, angle - 1)] == "new") uses_.uses_new = uses_.is_sized_by_type = true;
    if (file[after].is_word() || file[after].is_any({"*", "&"}))
      see_declarators(file, after, start);
  }

  void see_size(const SourceFile& file, size_t at) {
    const size_t start = statement_start(file, at), end = statement_end(file, at);
    for (size_t other = start; other < end; ++other)
      if (file[other] == "/" && file[other + 1] == "sizeof") return;  // a count of elements
    const size_t call = call_around(file, at);
    const Token& name = file[call];
    if (takes_raw_bytes(name) || is_assertion(name)) layout_matters(file, at);
    if (name.is_any({"memcpy", "memmove"})) return see_copy(file, call);
    if (name.is_any({"memset", "bzero", "qsort", "munmap", "printf", "fprintf"})) return;
    uses_.is_sized_by_type = true;
    sized_calls_.insert({&file, call});
    const bool has_offset = call != 0 && file.has(call, file[call + 1].partner, {"+"});
    if (name.is_any({"malloc", "calloc"}) && !has_offset && !file[call - 1].is_any({".", "->"})) {
      uses_.allocations.insert({&file, call});
    } else if (name == "aligned_alloc"
                   ? parse_unsigned(file[call + 2].text).value_or(0) < line_size_
                   : name != "mmap" || has_offset) {
      uses_.may_align = false;
      has_loose_size_ |= !is_allocator(name);
    }
  }

  // Copying between two of them is sound, and to or from a buffer is not.
  void see_copy(const SourceFile& file, size_t call) const {
    size_t at = call + 2;
    for (int argument = 0; argument < 2; ++argument, ++at) {
      bool is_typed = false;
      for (; !file[at].is_any({",", ")", ";"}); at = file[at].partner + 1)
        is_typed |= objects_.contains(file[at].text) || pointers_.contains(file[at].text);
      if (!is_typed) layout_matters(file, call);
    }
  }

  void see_object(const SourceFile& file, size_t at, bool is_pointer) {
    size_t next = at + 1;
    while (file[next] == "[") next = file[next].partner + 1;
    if (file[next].is_any({".", "->", "("}) || file[at - 1] == "struct") return;
    size_t before = at - 1;
    while (file[before].is_any({".", "->"})) before -= 2;
    const bool is_whole = !is_pointer || next > at + 1 || file[before] == "*";
    while (file[before].is_any({"*", "&"}) ||
           (file[before] == "(" && file[before - 1].is_any({"sizeof", ">", ")"})))
      --before;
    if (file[before] == "sizeof") return is_whole ? see_size(file, before) : void();
    if (takes_raw_bytes(file[call_around(file, at)]) && file[next].is_any({",", ")"}) &&
        file[before].is_any({"(", ",", ")", ">"}) &&
        !file[file[call_around(file, at) + 1].partner + 1].is_any({"{", "const"}))
      layout_matters(file, at);
    if (file[before].is_any({")", ">"}) && file[before - 1] == "*") {
      // Cast to a pointer to something else, it is read as that.
      const Token& target = file[before - 2];
      const bool is_number =
          target.is_any({"char", "short", "int", "long", "unsigned", "float", "double", "byte"}) ||
          target.text.starts_with("uint") || target.text.starts_with("int");
      if (is_number) layout_matters(file, at);
      if (target != "void") uses_.may_reorder = false;
    }
    if (file[next] != "=") return;
    if (file[next + 1] == "{" && !is_zero_initializer(file, next)) uses_.may_reorder = false;
    if (is_pointer && next == at + 1) sources_.push_back({&file, next + 1});
  }

  void see_features(const SourceFile& file) {
    for (const size_t at : file.occurrences("auto"))
      if (file[at + 1] == "[" || file[at + 2] == "[") uses_.may_reorder = false;
    for (const size_t at : file.occurrences("operator"))
      if (file[at + 1] == "new") uses_.may_align = false;
    // A coroutine's frame is not aligned for its locals.
    if (!file.occurrences("co_await").empty() || !file.occurrences("co_yield").empty())
      uses_.may_align = false;
  }

  // `at` is where the expression starts that is cast to a pointer to the type.
  void see_cast(const SourceFile& file, size_t at) {
    const size_t cast = at;
    while (file[at].is_any({"(", "&", "*", "std", "::"})) ++at;
    while (file[at + 1].is_any({".", "->"})) at += 2;
    const Token& source = file[at];
    if (is_allocator(source) || source == "mmap") return sources_.push_back({&file, at});
    if (source.is_any({"0", "NULL", "nullptr", "this"}) || objects_.contains(source.text) ||
        pointers_.contains(source.text))
      return;
    bool is_untyped = false;
    for (const size_t other : file.occurrences(source.text)) {
      is_untyped |= file[other - 1] == "*" && file[other - 2] == "void";
      if (file[other + 1] == "=") sources_.push_back({&file, other + 2});
    }
    if (is_untyped) return;
    uses_.may_align = uses_.may_reorder = false;
    const bool is_checked =
        file[cast - 1] == ">" && file[opening_angle(file, cast - 1) - 1] != "reinterpret_cast";
    if (!is_checked && file[at + 1] != "(" && !has_loose_size_) layout_matters(file, at);
  }

  // `at` is where an expression starts that gives memory for the type.
  void see_source(const SourceFile& file, size_t at) {
    if (file[at] == "(" && file[file[at].partner - 1] == "*") at = file[at].partner + 1;
    while (file[at].is_any({"std", "::"})) ++at;
    const bool is_sized = sized_calls_.contains({&file, at}) || has_loose_size_;
    if (file[at] == "mmap") {
      // A file, or another program, has the old layout.
      if (!file.has(at, file[at + 1].partner, {"MAP_ANONYMOUS", "MAP_ANON"}))
        layout_matters(file, at);
      uses_.is_in_a_mapping |= !is_sized;
    } else if (file[at] == "shmat") {
      layout_matters(file, at);
    } else if (!is_sized &&
               (is_allocator(file[at]) ||
                (file[at - 2] == "new" && file[at] != "nothrow" && !uses_.is_sized_by_type))) {
      refuse(Refusal::Kind::kUnknownAllocation, type_, file.place(at));
    }
  }

  const SourceTree::Scope& scope_;
  const std::string& type_;
  uint32_t line_size_;
  TypeUses uses_;
  std::vector<std::string_view> types_;
  std::set<std::string_view> objects_, pointers_;
  std::set<Site> classes_, sized_calls_;
  std::vector<Site> casts_, sources_;
  bool has_loose_size_ = false;  // its size is worked out apart from any allocation
};

}  // namespace

TypeUses find_type_uses(const SourceTree::Scope& scope, const StructSyntax& syntax,
                        const std::string& type, uint32_t line_size) {
  return UseFinder(scope, type, line_size).find(syntax);
}

}  // namespace amdmem::analysis::patch
