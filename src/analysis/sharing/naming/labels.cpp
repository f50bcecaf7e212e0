#include "analysis/sharing/naming/labels.h"

#include <fmt/core.h>

#include <algorithm>

#include "amdmem/base/text.h"

namespace amdmem::analysis {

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

bool is_lock(const symbols::Field& field) {
  const std::string_view type = field.type;
  return (type.starts_with("std::") &&
          (type.ends_with("mutex") || type.starts_with("std::condition_variable"))) ||
         type.starts_with("pthread_") || type == "sem_t" || type == "mtx_t" || type == "cnd_t";
}

std::string without_indices(std::string_view path) {
  std::string plain;
  while (true) {
    const size_t open = path.find('[');
    plain += path.substr(0, open);
    const size_t close = path.find(']', open);
    if (close == std::string_view::npos) return plain;
    path.remove_prefix(close + 1);
  }
}

std::string array_name(const std::string& element) { return element.substr(0, element.find('[')); }

std::string declared_name(const LineOffset& offset) {
  if (offset.fields.empty() || offset.fields.front().owner.empty()) return offset.label;
  return brief_type(offset.fields.front().owner) + "::" + array_name(offset.fields.front().name);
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
  return offset.fields.empty() ? offset.code.front().works_on_locks
                               : is_lock(offset.fields.front());
}

std::string field_label(const DataObject& object, const symbols::Field& field) {
  if (object.kind == DataObject::Kind::kVariable)
    return symbols::join_path(object.name, field.path);
  if (field.path.empty())
    return object.name.empty() ? brief_type(object.type.name) : "*" + object.name;
  if (field.path.starts_with('[')) return object.name + field.path;
  return brief_type(object.type.name) + "::" + field.path;
}

void set_labels(LineOffset& offset, const DataObject& object) {
  std::vector<std::string> paths;
  std::vector<std::string> labels;
  for (const symbols::Field& field : offset.fields) {
    const bool is_whole_variable = object.kind == DataObject::Kind::kVariable && field.path.empty();
    if (is_whole_variable || !field.path.empty())
      paths.push_back(is_whole_variable ? object.name : field.path);
    labels.push_back(field_label(object, field));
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
