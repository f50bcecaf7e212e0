#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What a program under trial prints: its own figure, and whether the rest is as it was.
namespace amdmem::analysis {

// Picks a number from output, by a regular expression that is tried on each line.
class NumberPicker {
 public:
  // Throws UsageError.
  explicit NumberPicker(const std::string& pattern);

  // The first number in the last match, or in its first group, scaled by a unit such as "M" or
  // "ms". Each match's number in `text` becomes a "#".
  std::optional<double> take_from(std::string& text) const;

 private:
  struct Pattern;
  std::shared_ptr<const Pattern> pattern_;
};

// The words that the unchanged program prints in every run. Times and rates are never among them.
class SteadyOutput {
 public:
  struct Difference {
    size_t line = 0;                            // from 1
    std::optional<std::string> expected, seen;  // none past the end
  };

  void learn(std::string_view text);
  [[nodiscard]] std::optional<Difference> first_difference(std::string_view text) const;
  // Whether even the number of lines varies, so that nothing can be compared.
  [[nodiscard]] bool is_shapeless() const { return is_shapeless_; }

 private:
  struct Line {
    std::string text;
    bool is_shapeless = false;
    std::vector<size_t> varying_words;
  };

  std::optional<std::vector<Line>> lines_;
  bool is_shapeless_ = false;
};

}  // namespace amdmem::analysis
