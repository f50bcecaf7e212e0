#include <elf.h>

#include <map>
#include <variant>

#include "support/catch.h"
#include "symbols/dwarf/field_walk.h"

namespace amdmem::symbols {
namespace {

// One unit of DWARF 4, written entry by entry, in an ELF file that has nothing else.
class HandMadeUnit {
 public:
  struct Reference {
    uint32_t offset;
  };
  using Attributes = std::map<uint8_t, std::variant<int, std::string, Reference>>;

  explicit HandMadeUnit(int language) {
    info_.put<uint32_t>(0).put<uint16_t>(4).put<uint32_t>(0).put<uint8_t>(8);
    open(DW_TAG_compile_unit, {{DW_AT_language, language}});
  }

  // An entry whose children follow, until close().
  Reference open(uint8_t tag, const Attributes& attributes) {
    const Reference entry = next();
    abbreviations_.put(++code_).put(tag).put<uint8_t>(DW_CHILDREN_yes);
    info_.put(code_);
    for (const auto& [name, value] : attributes) {
      constexpr uint8_t kForms[] = {DW_FORM_data4, DW_FORM_string, DW_FORM_ref4};
      abbreviations_.put(name).put(kForms[value.index()]);
      if (const auto* text = std::get_if<std::string>(&value)) {
        info_.put_bytes(bytes_of(*text)).put('\0');
      } else {
        info_.put<uint32_t>(value.index() == 0 ? std::get<int>(value)
                                               : std::get<Reference>(value).offset);
      }
    }
    abbreviations_.put<uint16_t>(0);
    return entry;
  }
  void close(int levels = 1) {
    while (levels-- > 0) info_.put<uint8_t>(0);
  }
  Reference add(uint8_t tag, const Attributes& attributes) {
    const Reference entry = open(tag, attributes);
    close();
    return entry;
  }
  [[nodiscard]] Reference next() const { return {static_cast<uint32_t>(info_.size())}; }

  Reference number(const std::string& name, int size) {
    return add(DW_TAG_base_type, {{DW_AT_name, name}, {DW_AT_byte_size, size}});
  }
  Reference open_struct(const std::string& name, int size) {
    return open(DW_TAG_structure_type, {{DW_AT_name, name}, {DW_AT_byte_size, size}});
  }
  void member(const std::string& name, Reference type, int offset) {
    add(DW_TAG_member,
        {{DW_AT_name, name}, {DW_AT_type, type}, {DW_AT_data_member_location, offset}});
  }

  // Ends the unit.
  const TypeNode* read(Reference type) {
    close();
    abbreviations_.put<uint8_t>(0);
    info_.patch<uint32_t>(0, info_.size() - 4);
    file_ = ElfFile::from_memory(image());
    REQUIRE(file_ != nullptr);
    debug_ = DebugInfo::open(*file_, nullptr, symbols_);
    REQUIRE(debug_ != nullptr);
    Dwarf_Die entry;
    REQUIRE(dwarf_offdie(dwarf_cu_getdwarf(debug_->units().front().raw()->cu), type.offset,
                         &entry) != nullptr);
    return types_.read(*debug_, Die(entry));
  }

 private:
  [[nodiscard]] std::string image() const {
    constexpr std::string_view kNames("\0.debug_info\0.debug_abbrev\0", 27);
    const uint8_t order = std::endian::native == std::endian::little ? ELFDATA2LSB : ELFDATA2MSB;
    ByteBuffer file;
    file.put(Elf64_Ehdr{.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, order, EV_CURRENT},
                        .e_type = ET_EXEC,
                        .e_machine = EM_X86_64,
                        .e_version = EV_CURRENT,
                        .e_shoff = sizeof(Elf64_Ehdr),
                        .e_ehsize = sizeof(Elf64_Ehdr),
                        .e_shentsize = sizeof(Elf64_Shdr),
                        .e_shnum = 4,
                        .e_shstrndx = 3});
    const size_t start = file.size() + 4 * sizeof(Elf64_Shdr), middle = start + info_.size(),
                 end = middle + abbreviations_.size();
    file.put(Elf64_Shdr{})
        .put(Elf64_Shdr{1, SHT_PROGBITS, 0, 0, start, info_.size()})
        .put(Elf64_Shdr{13, SHT_PROGBITS, 0, 0, middle, abbreviations_.size()})
        .put(Elf64_Shdr{0, SHT_STRTAB, 0, 0, end, kNames.size()});
    return std::string(as_text(file.put_bytes(info_.bytes())
                                   .put_bytes(abbreviations_.bytes())
                                   .put_bytes(bytes_of(kNames))
                                   .bytes()));
  }

  ByteBuffer info_, abbreviations_;
  uint8_t code_ = 0;
  std::unique_ptr<ElfFile> file_;
  SymbolTable symbols_;
  std::unique_ptr<DebugInfo> debug_;
  TypeTable types_;
};

std::string path_at(const TypeNode* type, uint64_t offset, uint64_t size = 4) {
  const std::vector<Field> fields = fields_of(*type, offset, size);
  return fields.size() == 1 ? fields.front().path : std::to_string(fields.size()) + " fields";
}

TEST_CASE("an array's indices come in its language's order and bounds") {
  const auto [language, name, path] =
      GENERATE(table<int, std::string, std::string>({{DW_LANG_C99, "int[3][5]", "[1][2]"},
                                                     {DW_LANG_Go, "[3][5]int", "[1][2]"},
                                                     {DW_LANG_Rust, "[[int; 5]; 3]", "[1][2]"},
                                                     {DW_LANG_Fortran90, "int(0:2,5)", "(1,3)"}}));
  HandMadeUnit unit(language);
  const auto array = unit.open(DW_TAG_array_type, {{DW_AT_type, unit.number("int", 4)}});
  unit.add(DW_TAG_subrange_type, {{DW_AT_lower_bound, 0}, {DW_AT_upper_bound, 2}});
  unit.add(DW_TAG_subrange_type, {{DW_AT_count, 5}});
  unit.close();
  const TypeNode* type = unit.read(array);
  CHECK(type->name == name);
  CHECK(type->size == 60);
  CHECK(path_at(type, 28) == path);
}

TEST_CASE("a bit field has the bytes that it touches, and padding has no field") {
  HandMadeUnit unit(DW_LANG_C99);
  const auto number = unit.number("int", 4), flags = unit.open_struct("flags", 8);
  unit.add(DW_TAG_member, {{DW_AT_name, "mode"},
                           {DW_AT_type, number},
                           {DW_AT_data_bit_offset, 14},
                           {DW_AT_bit_size, 3}});
  unit.close();
  const TypeNode* type = unit.read(flags);
  CHECK(path_at(type, 0, 1) == "0 fields");
  CHECK(path_at(type, 1, 1) == "mode");
  CHECK(path_at(type, 2, 1) == "mode");
  CHECK(path_at(type, 3, 1) == "0 fields");
}

TEST_CASE("a path goes through Rust's Option, and stops at an atomic") {
  HandMadeUnit unit(DW_LANG_Rust);
  const auto number = unit.number("u32", 4),
             atomic = unit.open_struct("core::sync::atomic::AtomicU32", 4);
  unit.member("v", number, 0);
  unit.close();
  const auto pair = unit.open_struct("app::Pair", 8);
  unit.member("left", atomic, 0);
  unit.member("right", atomic, 4);
  unit.close();
  const auto some = unit.open_struct("core::option::Option<app::Pair>::Some", 12);
  unit.member("__0", pair, 4);
  unit.close();
  const auto option = unit.open_struct("core::option::Option<app::Pair>", 12);
  unit.open(DW_TAG_variant_part, {});
  unit.open(DW_TAG_variant, {});
  unit.member("Some", some, 0);
  unit.close(3);
  CHECK(path_at(unit.read(option), 8) == "right");
}

TEST_CASE("a type that holds itself ends the walk") {
  HandMadeUnit unit(DW_LANG_C_plus_plus);
  const auto loop = unit.open_struct("Loop", 8);
  unit.member("again", loop, 0);
  unit.close();
  CHECK(path_at(unit.read(loop), 0) == "0 fields");
}

}  // namespace
}  // namespace amdmem::symbols
