#include "analysis/fixes/patch/source_file.h"

#include <fmt/format.h>

#include <algorithm>

namespace amdmem::analysis::patch {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_in_word(char letter) {
  return is_digit(letter) || letter == '_' || letter == '$' || (letter & 0x80) != 0 ||
         ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

size_t after(std::string_view text, std::string_view closer, size_t from) {
  const size_t at = text.find(closer, from);
  return at == text.npos ? text.size() : at + closer.size();
}

// The newline that no backslash hides.
size_t logical_line_end(std::string_view text, size_t at) {
  for (; (at = text.find('\n', at)) != text.npos; ++at) {
    if (!text.substr(0, at).ends_with('\\') && !text.substr(0, at).ends_with("\\\r")) return at;
  }
  return text.size();
}

size_t literal_end(std::string_view text, size_t start) {
  size_t at = start + 1;
  for (; at < text.size() && text[at] != text[start] && text[at] != '\n'; ++at) {
    if (text[at] == '\\') at += text.substr(at + 1).starts_with("\r\n") ? 2 : 1;
  }
  return std::min(at + 1, text.size());
}

// A comment may carry a directive over several lines.
size_t directive_end(std::string_view text, size_t at) {
  while (true) {
    const size_t end = logical_line_end(text, at);
    const size_t mark = text.substr(0, end).find_first_of("\"/", at);
    if (mark == text.npos || text.substr(mark).starts_with("//")) return end;
    at = text[mark] == '"'                     ? std::min(literal_end(text, mark), end)
         : text.substr(mark).starts_with("/*") ? after(text, "*/", mark + 2)
                                               : mark + 1;
  }
}

std::pair<Token::Kind, size_t> token_end(std::string_view text, size_t start) {
  const char first = text[start];
  if (first == '#') return {Token::Kind::kDirective, directive_end(text, start)};
  if (first == '"' || first == '\'') return {Token::Kind::kLiteral, literal_end(text, start)};
  if (!is_in_word(first)) {
    const std::string_view pair = text.substr(start, 2);
    const bool is_pair = pair == "->" || pair == "::" || pair == "==" || pair == "&&" ||
                         pair == "<<" || pair == "<=" || pair == "!=" || pair == "||" ||
                         pair == "++" || pair == "--";
    return {Token::Kind::kMark, start + (is_pair ? 2 : 1)};
  }
  size_t end = start;
  while (end < text.size() &&
         (is_in_word(text[end]) || (is_digit(first) && (text[end] == '\'' || text[end] == '.'))))
    ++end;
  const std::string_view word = text.substr(start, end - start);
  if (text.substr(end).starts_with('"') &&
      (word == "R" || word == "LR" || word == "uR" || word == "UR" || word == "u8R")) {
    const size_t open = std::min(text.find('(', end), text.size());
    std::string closer = ")";
    closer.append(text.substr(end + 1, open - end - 1)).append("\"");
    return {Token::Kind::kLiteral, after(text, closer, open)};
  }
  return {is_digit(first) ? Token::Kind::kNumber : Token::Kind::kWord, end};
}

}  // namespace

size_t find_word(std::string_view text, std::string_view word, size_t from) {
  for (size_t at = from; (at = text.find(word, at)) != text.npos; ++at) {
    const size_t end = at + word.size();
    if ((at == 0 || !is_in_word(text[at - 1])) && (end == text.size() || !is_in_word(text[end])))
      return at;
  }
  return text.npos;
}

bool is_header_name(std::string_view path) {
  for (const char* ending : {".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".cu"})
    if (path.ends_with(ending)) return false;
  return true;
}

bool includes(std::string_view text, std::string_view name) {
  for (size_t at = 0; (at = find_word(text, name, at + 1)) != text.npos;) {
    const size_t line = text.rfind('\n', at) + 1;
    if (text.substr(line, at - line).find("include") != text.npos) return true;
  }
  return false;
}

bool Token::is_any(std::initializer_list<std::string_view> texts) const {
  return std::find(texts.begin(), texts.end(), text) != texts.end();
}

bool Token::looks_like_macro() const {
  return is_word() && text.size() > 1 && std::none_of(text.begin(), text.end(), [](char letter) {
           return letter >= 'a' && letter <= 'z';
         });
}

SourceFile::SourceFile(std::string path, std::string text, uint32_t line)
    : path_(std::move(path)),
      text_(std::make_shared<const std::string>(std::move(text))),
      tokens_(1) {
  const std::string_view all = *text_;
  for (size_t at = all.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0, end = 0;
       at < all.size(); at = end) {
    const std::string_view rest = all.substr(at);
    if (rest.starts_with("//")) {
      end = logical_line_end(all, at);
    } else if (rest.starts_with("/*")) {
      end = after(all, "*/", at + 2);
    } else if (static_cast<unsigned char>(rest.front()) <= ' ' || rest.front() == '\\') {
      end = at + 1;
    } else {
      const auto [kind, token_stop] = token_end(all, at);
      end = token_stop;
      const size_t index = tokens_.size();
      tokens_.push_back({kind, all.substr(at, end - at), at, line, index});
      if (kind == Token::Kind::kWord) words_[tokens_.back().text].push_back(index);
      if (kind == Token::Kind::kDirective) directives_.push_back(index);
    }
    line += std::count(all.begin() + at, all.begin() + end, '\n');
  }
  match_brackets();
}

void SourceFile::match_brackets() {
  constexpr std::string_view kOpening = "([{", kClosing = ")]}";
  size_t open = 0;
  std::vector<size_t> at_conditions;
  for (size_t index = 1; index < tokens_.size(); ++index) {
    Token& token = tokens_[index];
    token.parent = open;
    // Each branch of a condition starts inside the same brackets.
    const std::string_view word =
        token.is_directive()
            ? token.text.substr(std::min(token.text.find_first_not_of("# \t"), token.text.size()))
            : "";
    if (word.starts_with("if")) at_conditions.push_back(open);
    if (word.starts_with("el") && !at_conditions.empty()) open = at_conditions.back();
    if (word.starts_with("endif") && !at_conditions.empty()) at_conditions.pop_back();
    if (token.kind != Token::Kind::kMark) continue;
    if (kOpening.find(token.text.front()) != kOpening.npos) open = index;
    const size_t closing = kClosing.find(token.text.front());
    if (closing == kClosing.npos) continue;
    if (tokens_[open].text.front() != kOpening[closing]) {
      is_balanced_ = false;
      continue;
    }
    token.partner = open;
    tokens_[open].partner = index;
    token.parent = open = tokens_[open].parent;
  }
  is_balanced_ = is_balanced_ && open == 0;
}

std::unique_ptr<SourceFile> SourceFile::macro_at(size_t directive) const {
  std::string text(tokens_[directive].text);
  std::ranges::replace(text, '#', ' ');
  const SourceFile words("", text);
  if (words[1] != "define") return nullptr;
  const size_t body =
      words[3] == "(" && words[3].offset == words[2].end() ? words[3].partner + 1 : 3;
  auto macro = std::make_unique<SourceFile>(
      path_,
      fmt::format("{}{} {{ return {}; }}", words.spelling(2, body), body == 3 ? "()" : "",
                  words.spelling(body, words.size())),
      tokens_[directive].line);
  macro->is_macro_ = true;
  return macro;
}

std::span<const size_t> SourceFile::occurrences(std::string_view word) const {
  const auto found = words_.find(word);
  return found == words_.end() ? std::span<const size_t>() : found->second;
}

size_t SourceFile::directive_with(std::string_view word) const {
  for (const size_t index : directives_)
    if (find_word(tokens_[index].text, word, 0) != std::string_view::npos) return index;
  return 0;
}

bool SourceFile::has(size_t first, size_t end,
                     std::initializer_list<std::string_view> texts) const {
  for (size_t index = first; index < std::min(end, size()); ++index)
    if (tokens_[index].is_any(texts)) return true;
  return false;
}

std::string SourceFile::spelling(size_t first, size_t end) const {
  return first >= end
             ? ""
             : text_->substr((*this)[first].offset, (*this)[end - 1].end() - (*this)[first].offset);
}

size_t SourceFile::line_start(size_t index) const {
  const size_t start = text_->rfind('\n', (*this)[index].offset) + 1;
  return start == 0 && text_->starts_with(kByteOrderMark) ? kByteOrderMark.size() : start;
}

std::string SourceFile::newline() const {
  const size_t first = text_->find('\n');
  return first != std::string::npos && first > 0 && (*text_)[first - 1] == '\r' ? "\r\n" : "\n";
}

std::string SourceFile::break_like(size_t index) const {
  const size_t start = line_start(index);
  return newline() + text_->substr(start, text_->find_first_not_of(" \t", start) - start);
}

}  // namespace amdmem::analysis::patch
