#include "analysis/contention/naming/labels.h"

#include <fmt/format.h>

#include <algorithm>

#include "amdmem/base/text.h"
#include "amdmem/symbols/declarations.h"

namespace amdmem::analysis {
namespace {

using symbols::Language;

// Of "[3]", or of Fortran's "(3,1)".
size_t find_index(std::string_view path) {
  for (size_t at = 0; (at = path.find_first_of("[(", at)) != path.npos; ++at)
    if (path[at] == '[' || path.find_first_of("-:0123456789", at) == at + 1) return at;
  return path.npos;
}

}  // namespace

std::string brief_type(const std::string& name) {
  constexpr size_t kLongest = 48;
  if (name.size() <= kLongest) return name;
  std::string brief;
  for (int depth = 0; const char letter : name) {
    if (letter == '<' && depth++ == 0) brief += "<...>";
    if (depth == 0) brief += letter;
    if (letter == '>' && depth > 0) --depth;
  }
  return brief;
}

void add_distinct(std::vector<std::string>& names, const std::string& name) {
  if (!name.empty() && std::count(names.begin(), names.end(), name) == 0) names.push_back(name);
}

bool is_lock(std::string_view type) {
  const std::string_view generic = type.substr(0, type.find('<'));
  return generic.ends_with("Mutex") || generic.ends_with("::RwLock") ||
         (type.starts_with("std::") &&
          (type.ends_with("mutex") || type.starts_with("std::condition_variable"))) ||
         type.starts_with("pthread_") || type == "sem_t" || type == "mtx_t" || type == "cnd_t";
}

std::string without_indices(std::string_view path) {
  std::string plain;
  while (true) {
    const size_t open = find_index(path);
    plain += path.substr(0, open);
    const size_t close = path.find_first_of("])", open);
    if (close == std::string_view::npos) return plain;
    // Rust's "[Slot; 4]" has its element inside.
    const size_t length = path.rfind(';', close);
    if (length != std::string_view::npos && length > open)
      plain += path.substr(open + 1, length - open - 1);
    path.remove_prefix(close + 1);
  }
}

std::string array_name(const std::string& element) {
  return element.substr(0, find_index(element));
}

Language language_of_data(const LineOffset& offset) {
  if (offset.route && offset.route->root->declared.language != Language::kUnknown)
    return offset.route->root->declared.language;
  for (const CodeSite& site : offset.code)
    if (site.instruction->language != Language::kUnknown) return site.instruction->language;
  return Language::kUnknown;
}

std::string member_name(const std::string& type, const std::string& member, Language language) {
  const char* separator =
      language == Language::kFortran                                                         ? "%"
      : language == Language::kC || language == Language::kGo || language == Language::kJava ? "."
                                                                                             : "::";
  return brief_type(short_name(type, language)) + separator + member;
}

std::string declared_name(const LineOffset& offset) {
  if (!offset.route) return offset.label;
  const Language language = language_of_data(offset);
  std::string name = offset.label, owner;
  bool is_inside_nameless = false;
  for (const symbols::Route::Step& step : offset.route->steps) {
    const symbols::TypeLayout& type = *step.container;
    if (type.members.empty() || type.declared.is_library) continue;
    // In Rust and Go, a struct of one field is there to wrap it.
    const bool wraps =
        type.members.size() == 1 && (language == Language::kRust || language == Language::kGo);
    if (wraps && !owner.empty()) continue;
    if (!is_inside_nameless || !type.name.starts_with("(anonymous")) owner = type.name;
    const std::string& member = type.members[step.index].name;
    is_inside_nameless = member.empty();
    if (!member.empty())
      name = owner.starts_with("(anonymous") || owner.starts_with("common /")
                 ? offset.label
                 : member_name(owner, member, language);
  }
  return name;
}

void mark_lock_code(CacheLine& line) {
  const auto in_libc = [](const NamedInstruction& code) {
    return code.dso.starts_with("libc.so") || code.dso.starts_with("libc-2") ||
           code.dso.starts_with("libpthread");
  };
  bool has_lock = false;
  for (LineOffset& offset : line.offsets) {
    for (CodeSite& site : offset.code) {
      const std::string& symbol = site.instruction->symbol;
      const auto has = [&](const char* part) { return symbol.find(part) != std::string::npos; };
      site.works_on_locks =
          has("pthread_") || has("_lll_") ||
          (in_libc(*site.instruction) && (has("sem_") || has("mtx_") || has("cnd_")));
      has_lock = has_lock || site.works_on_locks;
    }
  }
  // A stripped libc names only its public functions. The nameless rest includes memcpy, so it
  // counts only beside a named one, and only where it moves no more than a word.
  for (LineOffset& offset : line.offsets) {
    for (CodeSite& site : offset.code) {
      if (has_lock && offset.size <= 8 && in_libc(*site.instruction) &&
          site.instruction->symbol.empty())
        site.works_on_locks = true;
    }
  }
}

bool is_lock_word(const LineOffset& offset) {
  return offset.fields.empty()
             ? offset.code.front().works_on_locks
             : is_lock(offset.fields.front().type) || is_lock(offset.fields.front().owner);
}

std::string field_label(const DataObject& object, const symbols::Field& field, Language language) {
  const bool is_element = find_index(field.path) == 0;
  if (object.type.name.starts_with("common /")) return field.path;
  if (object.kind == DataObject::Kind::kVariable) {
    const bool is_component = language == Language::kFortran && !is_element && !field.path.empty();
    return is_component ? object.name + "%" + field.path
                        : symbols::join_path(object.name, field.path);
  }
  if (field.path.empty() && language == Language::kFortran && !object.name.empty())
    return object.name;
  if (field.path.empty())
    return object.name.empty() ? brief_type(object.type.name) : "*" + object.name;
  if (is_element) return object.name + field.path;
  return member_name(object.type.name, field.path, language);
}

void set_labels(LineOffset& offset, const DataObject& object) {
  std::vector<std::string> paths;
  std::vector<std::string> labels;
  for (const symbols::Field& field : offset.fields) {
    const bool is_whole_variable = object.kind == DataObject::Kind::kVariable && field.path.empty();
    if (is_whole_variable || !field.path.empty())
      paths.push_back(is_whole_variable ? object.name : field.path);
    labels.push_back(field_label(object, field, language_of_data(offset)));
  }
  offset.field = join(paths, ", ");
  offset.label = labels.size() > kNamesListed ? join_as_prose(labels, 2) : join(labels, ", ");
  if (!offset.label.empty()) return;
  const int64_t within = offset.offset - object.start;
  if (object.kind == DataObject::Kind::kVariable) {
    offset.label = fmt::format("{}+{:#x}", object.name, within);
  } else if (object.kind == DataObject::Kind::kHeapBlock) {
    offset.label = fmt::format("block+{:#x}", within);
  } else {
    offset.label = fmt::format("offset {}", offset.offset);
  }
}

void summarize_objects(CacheLine& line) {
  std::vector<std::string> names, types, sites;
  for (const LineOffset& offset : line.offsets) {
    if (!offset.contended) continue;
    const DataObject& object = line.objects[offset.object];
    add_distinct(names, object.name);
    add_distinct(types, object.type.name);
    add_distinct(sites, object.allocated_at.brief());
  }
  line.object = join(names, ", ");
  line.type = join(types, ", ");
  line.allocated_at = join(sites, ", ");
}

}  // namespace amdmem::analysis
