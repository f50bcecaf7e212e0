#include "symbols/dwarf/die.h"

#include "amdmem/base/text.h"

namespace amdmem::symbols {
namespace {

// clang names the standard library's headers "/usr/bin/../lib/gcc/.../../include/...".
std::string without_dots(const std::string& path) {
  if (path.find("./") == std::string::npos) return path;
  std::vector<std::string> parts;
  for (const std::string_view part : split(path, '/')) {
    if (part == ".." && !parts.empty() && parts.back() != "..") {
      parts.pop_back();
    } else if (part != ".") {
      parts.emplace_back(part);
    }
  }
  return std::string(path.starts_with('/') ? "/" : "").append(join(parts, "/"));
}

}  // namespace

std::optional<uint64_t> Location::address_in(const Dwarf_Op& operation) const {
  if (operation.atom == DW_OP_addr) return operation.number;
  if (operation.atom != DW_OP_addrx && operation.atom != DW_OP_GNU_addr_index) return std::nullopt;
  Dwarf_Attribute owner = attribute, entry;
  Dwarf_Addr address = 0;
  if (dwarf_getlocation_attr(&owner, &operation, &entry) != 0 ||
      dwarf_formaddr(&entry, &address) != 0)
    return std::nullopt;
  return address;
}

std::string_view Die::text(unsigned attribute) const {
  Dwarf_Attribute found;
  const char* text =
      *this ? dwarf_formstring(dwarf_attr_integrate(&die_, attribute, &found)) : nullptr;
  return text != nullptr ? text : "";
}

std::optional<uint64_t> Die::number(unsigned attribute) const {
  Dwarf_Attribute found;
  Dwarf_Word value = 0;
  if (!*this || dwarf_formudata(dwarf_attr_integrate(&die_, attribute, &found), &value) != 0)
    return std::nullopt;
  return value;
}

bool Die::has_own(unsigned attribute) const {
  return *this && dwarf_hasattr(&die_, attribute) != 0;
}

Die Die::follow(unsigned attribute) const {
  Dwarf_Attribute found;
  Dwarf_Die target;
  if (!*this ||
      dwarf_formref_die(dwarf_attr_integrate(&die_, attribute, &found), &target) == nullptr)
    return {};
  return Die(target);
}

Die Die::declaration() const {
  Die die = *this;
  for (int depth = 0; depth < kMaxDieDepth; ++depth) {
    const unsigned link =
        die.has_own(DW_AT_abstract_origin) ? DW_AT_abstract_origin : DW_AT_specification;
    const Die earlier = die.has_own(link) ? die.follow(link) : Die();
    if (!earlier) break;
    die = earlier;
  }
  return die;
}

Die Die::unit() const {
  Dwarf_Die unit;
  return *this && dwarf_diecu(&die_, &unit, nullptr, nullptr) != nullptr ? Die(unit) : Die();
}

Die Die::first_child() const {
  Dwarf_Die child;
  return *this && dwarf_child(&die_, &child) == 0 ? Die(child) : Die();
}

Die Die::next_sibling() const {
  Dwarf_Die sibling;
  return dwarf_siblingof(&die_, &sibling) == 0 && sibling.addr > die_.addr ? Die(sibling) : Die();
}

std::vector<AddressRange> Die::code() const {
  std::vector<AddressRange> ranges;
  Dwarf_Addr base = 0, start = 0, end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&die_, next, &base, &start, &end)) > 0;)
    if (start > 1 && start < end) ranges.push_back({start, end});
  return ranges;
}

bool Die::has_code_at(uint64_t address) const { return dwarf_haspc(&die_, address) == 1; }

bool Die::has_one_location() const {
  Dwarf_Attribute found;
  Dwarf_Block block;
  return dwarf_formblock(dwarf_attr(&die_, DW_AT_location, &found), &block) == 0;
}

std::vector<Location> Die::locations(unsigned attribute) const {
  Dwarf_Attribute found;
  if (!*this || dwarf_attr(&die_, attribute, &found) == nullptr) return {};
  // Go writes DWARF 4 with the older form, which libdw refuses. A short one is encoded alike.
  if (found.form == DW_FORM_block1 && *found.valp < 0x80) found.form = DW_FORM_exprloc;
  std::vector<Location> locations;
  Dwarf_Addr base = 0, start = 0, end = 0;
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  for (ptrdiff_t next = 0;
       (next = dwarf_getlocations(&found, next, &base, &start, &end, &operations, &count)) > 0;) {
    Location location{AddressRange{start, end}, {operations, count}, found};
    if (end == static_cast<Dwarf_Addr>(-1)) location.code.reset();
    if (count > 0) locations.push_back(location);
  }
  return locations;
}

std::string Die::absolute_path(const char* path) const {
  if (path == nullptr) return {};
  const std::string_view directory = text(DW_AT_comp_dir);
  if (*path == '/' || !directory.starts_with('/')) return without_dots(path);
  return without_dots(std::string(directory).append("/").append(path));
}

SourceLine Die::source(unsigned file_attribute, unsigned line_attribute) const {
  // Not dwarf_decl_file(), whose older versions refuse DWARF 5's file 0.
  Dwarf_Attribute found;
  Dwarf_Word index = 0;
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  if (!*this || dwarf_formudata(dwarf_attr_integrate(&die_, file_attribute, &found), &index) != 0 ||
      dwarf_cu_die(found.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) ==
          nullptr ||
      dwarf_getsrcfiles(&unit, &files, nullptr) != 0)
    return {};
  return {Die(unit).absolute_path(dwarf_filesrc(files, index, nullptr, nullptr)),
          static_cast<uint32_t>(number(line_attribute).value_or(0))};
}

std::string Die::main_file() const { return name().empty() ? "" : absolute_path(name().data()); }

std::vector<std::string> Die::files() const {
  Dwarf_Files* table = nullptr;
  size_t count = 0;
  std::vector<std::string> paths;
  if (!*this || dwarf_getsrcfiles(&die_, &table, &count) != 0) return paths;
  for (size_t index = 0; index < count; ++index)
    paths.push_back(absolute_path(dwarf_filesrc(table, index, nullptr, nullptr)));
  return paths;
}

SourceLine Die::line_at(uint64_t address) const {
  Dwarf_Line* row = dwarf_getsrc_die(&die_, address);
  int line = 0;
  if (row == nullptr || dwarf_lineno(row, &line) != 0) return {};
  return {absolute_path(dwarf_linesrc(row, nullptr, nullptr)), static_cast<uint32_t>(line)};
}

}  // namespace amdmem::symbols
