#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// An option is declared once, as a typed field of its command's Arguments:
//
//   struct StatArguments : Arguments {
//     Integer repeat{this, {"repeat", 'r', "N", "run the command N times"}, 1};
//   };
//
// Options that several commands share are a struct that begins with `Arguments* owner`.
namespace amdmem::cli {

// What the shell offers for a value.
enum class Completion {
  kNothing,
  kFile,
  kRecording,
  kDirectory,
  kPid,
  kChoice,      // one of `choices`; the parser refuses anything else
  kChoiceList,  // several of `choices`, comma-separated; the command checks them
};

struct Option {
  std::string name;   // long name, without dashes
  char letter = 0;    // short name
  std::string value;  // placeholder such as "FILE"; empty for a flag
  std::string help;
  Completion completion = Completion::kNothing;
  std::vector<std::string> choices;
  bool value_optional = false;       // given only as --name=VALUE
  std::vector<std::string> aliases;  // more long names

  [[nodiscard]] bool needs_value() const { return !value.empty() && !value_optional; }
};

class Field;

// A parsed command line. Its fields point back at it, so it stays where it was made.
struct Arguments {
  Arguments() = default;
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;
  virtual ~Arguments() = default;

  std::vector<Field*> fields;  // as declared, which is the order of --help
  std::vector<std::string> operands;
  std::vector<std::string> workload;
  std::vector<std::string> command_line;  // as typed, from argv[0]
  bool wants_help = false;
};

class Field {
 public:
  Field(Arguments* owner, Option declared);
  Field(const Field&) = delete;
  Field& operator=(const Field&) = delete;
  virtual ~Field() = default;

  // Takes one use of the option. A bad value throws UsageError.
  void take(const std::string& value);

  [[nodiscard]] bool given() const { return !values_.empty(); }
  [[nodiscard]] const std::vector<std::string>& all() const { return values_; }

  Option option;

 private:
  virtual void convert(const std::string& /*value*/) {}

  std::vector<std::string> values_;
};

class Flag : public Field {
 public:
  using Field::Field;
  operator bool() const { return given(); }  // NOLINT(google-explicit-constructor)
};

// Text, Integer and Decimal are each an optional that holds the last value given.
class Text : public Field, public std::optional<std::string> {
 public:
  using Field::Field;
  // Every value given, split at commas.
  [[nodiscard]] std::vector<std::string> list() const;
  // For an option that takes words as well as numbers. It must have been given.
  [[nodiscard]] uint64_t as_integer(uint64_t min, uint64_t max = UINT64_MAX) const;

 private:
  void convert(const std::string& text) override { emplace(text); }
};

class Integer : public Field, public std::optional<uint64_t> {
 public:
  Integer(Arguments* owner, Option declared, uint64_t min = 0, uint64_t max = UINT64_MAX)
      : Field(owner, std::move(declared)), min_(min), max_(max) {}

 private:
  void convert(const std::string& text) override;

  uint64_t min_, max_;
};

// Not negative.
class Decimal : public Field, public std::optional<double> {
 public:
  using Field::Field;

 private:
  void convert(const std::string& text) override;
};

// Throws UsageError if both were given.
void refuse_together(const Field& one, const Field& other);

}  // namespace amdmem::cli
