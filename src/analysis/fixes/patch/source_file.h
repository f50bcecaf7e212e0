#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "amdmem/analysis/patch.h"

// Edits of C and C++. There is no preprocessor and no parser here: what the tokens leave in doubt
// is refused.
namespace amdmem::analysis::patch {

struct Token {
  enum class Kind : uint8_t { kMark, kWord, kNumber, kLiteral, kDirective };

  Kind kind = Kind::kMark;
  std::string_view text = ";";  // a directive is one token
  size_t offset = 0;
  uint32_t line = 0;
  size_t partner = 0;  // of a bracket, the matching one; of any other token, itself
  size_t parent = 0;   // the opening bracket around it, or 0

  [[nodiscard]] bool is_word() const { return kind == Kind::kWord; }
  [[nodiscard]] bool is_directive() const { return kind == Kind::kDirective; }
  [[nodiscard]] bool is_any(std::initializer_list<std::string_view> texts) const;
  // In capitals, as macros are.
  [[nodiscard]] bool looks_like_macro() const;
  [[nodiscard]] size_t end() const { return offset + text.size(); }
  bool operator==(std::string_view other) const { return text == other; }
};

// As find(), for a whole word.
size_t find_word(std::string_view text, std::string_view word, size_t from);

bool is_header_name(std::string_view path);
// Whether the text has an #include of a file with that last name.
bool includes(std::string_view text, std::string_view name);

// A file as tokens, without its comments.
class SourceFile {
 public:
  SourceFile(std::string path, std::string text, uint32_t line = 1);
  // A #define as if it were a function, "NAME(a, b) { return BODY; }"; null for another directive.
  [[nodiscard]] std::unique_ptr<SourceFile> macro_at(size_t directive) const;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::shared_ptr<const std::string>& text() const { return text_; }
  [[nodiscard]] bool is_balanced() const { return is_balanced_; }
  [[nodiscard]] bool is_header() const { return is_header_name(path_); }
  [[nodiscard]] bool is_macro() const { return is_macro_; }
  [[nodiscard]] size_t size() const { return tokens_.size(); }
  // Index 0, and any past the end, is a ";", which ends every search.
  const Token& operator[](size_t index) const {
    return tokens_[index < tokens_.size() ? index : 0];
  }

  [[nodiscard]] std::span<const size_t> occurrences(std::string_view word) const;
  [[nodiscard]] std::span<const size_t> directives() const { return directives_; }
  // The first directive that has the word, or 0.
  [[nodiscard]] size_t directive_with(std::string_view word) const;
  // Whether any of the tokens from `first` up to `end` is one of `texts`.
  [[nodiscard]] bool has(size_t first, size_t end,
                         std::initializer_list<std::string_view> texts) const;

  // From the start of `first` to the end of the token before `end`.
  [[nodiscard]] std::string spelling(size_t first, size_t end) const;
  [[nodiscard]] size_t line_start(size_t index) const;
  [[nodiscard]] std::string newline() const;
  // A newline, and the indentation of the token's line.
  [[nodiscard]] std::string break_like(size_t index) const;
  [[nodiscard]] symbols::SourceLine place(size_t index) const {
    return {path_, (*this)[index].line};
  }

 private:
  void match_brackets();

  std::string path_;
  std::shared_ptr<const std::string> text_;
  std::vector<Token> tokens_;
  std::vector<size_t> directives_;
  std::unordered_map<std::string_view, std::vector<size_t>> words_;
  bool is_balanced_ = true, is_macro_ = false;
};

// A token of some file.
struct Site {
  const SourceFile* file = nullptr;
  size_t index = 0;

  auto operator<=>(const Site&) const = default;
};

// Thrown to give up a finding's patch.
struct Refused {
  Refusal refusal;
};

[[noreturn]] inline void refuse(Refusal::Kind kind, std::string_view subject = "",
                                symbols::SourceLine place = {}) {
  throw Refused{{kind, std::string(subject), std::move(place)}};
}

}  // namespace amdmem::analysis::patch
