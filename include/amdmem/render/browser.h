#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "amdmem/render/terminal.h"

// The terminal browser: a stack of pages, which knows nothing of terminals but their size.
namespace amdmem::render {

// A key is a character, or one of these.
enum Key : int {
  kKeyUp = 0x100,
  kKeyDown,
  kKeyLeft,
  kKeyRight,
  kKeyPageUp,
  kKeyPageDown,
  kKeyHome,
  kKeyEnd
};
inline constexpr int kKeyEnter = '\n', kKeyTab = '\t', kKeyEscape = 27, kKeyBackspace = 127;

class Browser;
// May throw Error, which the browser shows.
using Action = std::function<void(Browser&)>;

struct PageRow {
  std::string text;  // not yet printable
  Tone tone = Tone::kPlain;
  std::map<int, Action> actions;  // by key
  bool is_prose = false;          // wrapped to the width, rather than scrolled sideways
};

struct Page {
  std::string title, header;
  std::vector<PageRow> rows;
  size_t first_choice = 0;                                // the row that is selected at first
  std::map<int, Action> actions;                          // for keys that the selected row lacks
  std::vector<std::pair<std::string, std::string>> help;  // keys, and what they do
};

struct ScreenLine {
  std::string text;  // printable, and no wider than the screen
  Tone tone = Tone::kPlain;
  bool highlighted = false;
};

class Browser {
 public:
  explicit Browser(Page first) { open(std::move(first)); }

  void resize(size_t width, size_t height);
  void press(int key);
  [[nodiscard]] bool finished() const { return stack_.empty(); }
  // One for each line of the terminal.
  [[nodiscard]] std::vector<ScreenLine> screen() const;

  // For actions.
  void open(Page page);
  void replace(Page page);
  void ask(std::string question, std::string suggestion,
           std::function<void(Browser&, const std::string&)> then);
  // Selects the next row, going round, that `wanted` accepts.
  bool select_next(const std::function<bool(size_t row)>& wanted);

 private:
  struct Line {
    std::string text;
    size_t row = 0;
  };
  struct View {
    Page page;
    std::vector<Line> lines;
    size_t cursor = 0, top = 0, left = 0;  // in lines and bytes
  };
  struct Question {
    std::string text, answer;
    std::function<void(Browser&, const std::string&)> then;
  };

  void lay_out(View& view, size_t selected_row) const;
  [[nodiscard]] size_t body_height() const;
  void dispatch(int key);
  void edit_answer(int key);
  bool move(int key);
  void scroll_to_cursor();
  void search();
  void show_help();

  std::vector<View> stack_;
  size_t width_ = 80, height_ = 24;
  std::optional<Question> question_;
  std::string message_, sought_;
};

// Whether standard input and output are a terminal that can show the browser.
bool can_browse();
// Until the user leaves. What is written to standard error meanwhile appears afterwards.
void browse(Page first);

}  // namespace amdmem::render
