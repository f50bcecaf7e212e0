#pragma once

#include "analysis/fixes/patch/expressions.h"
#include "analysis/fixes/patch/type_uses.h"

namespace amdmem::analysis::patch {

// Any expression that reaches an object starts from a name, a cast or an allocation. So those are
// found from the type's name (type_uses.cpp), and each is followed outwards until something
// harmless consumes it, or another name receives it (value_uses.cpp). Passes repeat until no name
// is added; what the last one still doubts is a refusal.
class UseFinder {
 public:
  UseFinder(SourceTree& sources, SourceTree::Scope& scope, uint32_t alignment)
      : sources_(sources), scope_(scope), alignment_(alignment) {}

  TypeUses find(const StructSyntax& syntax, const std::string& type);

 private:
  enum class Of { kObject, kUntyped, kMember, kArrayMember };
  struct Value {
    Of of = Of::kObject;
    int depth = 0;  // the pointers, arrays and containers on the way to it

    [[nodiscard]] bool is_member() const { return of >= Of::kMember; }
    auto operator<=>(const Value&) const = default;
  };
  // kOwnMember is a member's bare name in the methods of the followed classes.
  enum class Reach { kLocal, kGlobal, kField, kOwnMember };
  struct Binding {
    std::string_view name;
    Value value;
    Reach reach = Reach::kGlobal;
    Site first;  // of a local's scope
    size_t end = 0;

    auto operator<=>(const Binding&) const = default;
  };
  // Tokens from `first` up to `end`.
  struct Span {
    const SourceFile& file;
    size_t first, end;

    [[nodiscard]] Site site() const { return {&file, first}; }
  };

  const std::vector<Site>& mentions(std::string_view word) {
    return sources_.mentions(scope_, word);
  }
  void doubt(Site site, Refusal::Kind kind = Refusal::Kind::kUnknownUse);
  // Whether a void pointer may become any other there without a cast.
  [[nodiscard]] bool may_be_c(const SourceFile& file) const;
  // The name before the parameters of each function, macro or lambda that is called so.
  std::vector<Site> definitions(std::string_view name);

  // In type_uses.cpp.
  void add_class(const SourceFile& file, size_t open);
  void check_alignments(Span tokens);
  void see_type(Span name, int depth, bool is_in_place);
  void see_template_argument(Span type, size_t angle, int depth, bool is_in_place);
  void see_declarators(const SourceFile& file, size_t at, int depth, bool is_in_place);
  void see_function(const SourceFile& file, size_t name, bool gives_pointer);
  void bind(const SourceFile& file, size_t name, Value value);
  void check_callers(const SourceFile& file, size_t parameter);
  bool inherits(std::string_view type);
  bool means(const Binding& binding, Site site);

  // In value_uses.cpp.
  void follow(Span at, Value value);
  // These widen the expression, and return false once nothing is left to follow.
  bool take_postfixes(Span& at, Value& value);
  bool take_surroundings(Span& at, Value& value);
  bool is_harmless(Span at, Value value);
  bool is_assigned_harmlessly(Span at, Value value);
  bool is_kept_in_field(std::string_view name, Value value);
  bool is_passed_harmlessly(Span at, Value value);
  bool is_received(Site callee, size_t position, Value value);
  bool starts_thread(Site function, size_t position, Value value, int hops = 0);
  bool declares_receiver(Span declaration, Value value);
  bool is_harmless_size(Span size);
  [[nodiscard]] bool is_followed(Site first) const;

  SourceTree& sources_;
  SourceTree::Scope& scope_;
  uint32_t alignment_;
  TypeUses uses_;
  std::optional<Refusal> doubt_;
  std::set<std::pair<std::string_view, int>> types_;  // with the depth of an alias
  std::set<Site> classes_;
  std::set<Binding> bindings_;
  std::set<std::pair<std::string_view, std::string_view>> fields_;  // each with its class
  std::set<Site> declared_;          // the names that are declared with a followed type
  std::set<Site> receivers_;         // "=", a cast's end, or a "(" that takes a followed type
  std::set<Site> sizes_;             // their sizeof
  std::set<Site> thread_functions_;  // mentions that start a thread on a followed pointer
  std::set<std::pair<Site, size_t>> pointers_;  // expressions that are known to point at one
  std::set<Site> needed_;                       // and those that have to be
};

}  // namespace amdmem::analysis::patch
