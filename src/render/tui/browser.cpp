#include "amdmem/render/browser.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "amdmem/base/error.h"
#include "amdmem/base/text.h"

namespace amdmem::render {
namespace {

constexpr size_t kSideStep = 16, kMinProseWidth = 20;

bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

std::string without_columns(const std::string& text, size_t count) {
  size_t at = 0;
  for (; at < text.size() && count > 0; --count)
    while (++at < text.size() && continues_character(text[at])) {
    }
  return text.substr(at);
}

}  // namespace

void Browser::lay_out(View& view, size_t selected_row) const {
  view.lines.clear();
  view.cursor = 0;
  for (size_t row = 0; row < view.page.rows.size(); ++row) {
    if (row == selected_row) view.cursor = view.lines.size();
    std::string text = printable(view.page.rows[row].text);
    const size_t indent = text.find_first_not_of(' ');
    if (!view.page.rows[row].is_prose || indent == std::string::npos) {
      view.lines.push_back({std::move(text), row});
      continue;
    }
    const size_t width = std::max(Style{width_}.prose_width(), indent + kMinProseWidth) - indent;
    for (const std::string& line : wrap(text, width))
      view.lines.push_back({std::string(indent, ' ') + line, row});
  }
}

void Browser::open(Page page) {
  if (page.rows.empty()) page.rows.push_back({"Nothing to show."});
  View& view = stack_.emplace_back(View{std::move(page)});
  lay_out(view, view.page.first_choice);
  view.top = view.cursor < body_height() ? 0 : view.cursor - body_height() / 2;
}

void Browser::replace(Page page) {
  const size_t top = stack_.back().top, left = stack_.back().left;
  stack_.pop_back();
  open(std::move(page));
  stack_.back().top = top;
  stack_.back().left = left;
}

void Browser::ask(std::string question, std::string suggestion,
                  std::function<void(Browser&, const std::string&)> then) {
  question_ = {std::move(question), std::move(suggestion), std::move(then)};
}

void Browser::resize(size_t width, size_t height) {
  width_ = std::max<size_t>(width, 1);
  height_ = height;
  for (View& view : stack_) lay_out(view, view.lines[view.cursor].row);
  scroll_to_cursor();
}

size_t Browser::body_height() const {
  const size_t frame = stack_.back().page.header.empty() ? 2 : 3;
  return std::max(height_, frame + 1) - frame;
}

void Browser::scroll_to_cursor() {
  if (finished()) return;
  View& view = stack_.back();
  const size_t height = body_height();
  view.top = std::min({view.top, view.cursor, std::max(view.lines.size(), height) - height});
  view.top = std::max(view.top, std::max(view.cursor + 1, height) - height);
}

bool Browser::select_next(const std::function<bool(size_t row)>& wanted) {
  View& view = stack_.back();
  for (size_t step = 1; step <= view.lines.size(); ++step) {
    const size_t line = (view.cursor + step) % view.lines.size(), row = view.lines[line].row;
    if ((line > 0 && view.lines[line - 1].row == row) || !wanted(row)) continue;
    view.cursor = line;
    return true;
  }
  return false;
}

void Browser::search() {
  const std::string sought = absl::AsciiStrToLower(sought_);
  const auto matches = [&](size_t row) {
    return absl::AsciiStrToLower(stack_.back().page.rows[row].text).find(sought) !=
           std::string::npos;
  };
  if (!sought.empty() && !select_next(matches)) message_ = "Not found: " + sought_;
}

bool Browser::move(int key) {
  View& view = stack_.back();
  const size_t last = view.lines.size() - 1;
  if (key == kKeyUp || key == 'k') {
    view.cursor -= view.cursor > 0 ? 1 : 0;
  } else if (key == kKeyDown || key == 'j') {
    view.cursor = std::min(last, view.cursor + 1);
  } else if (key == kKeyPageUp) {
    view.cursor -= std::min(view.cursor, body_height());
  } else if (key == kKeyPageDown || key == ' ') {
    view.cursor = std::min(last, view.cursor + body_height());
  } else if (key == kKeyHome || key == kKeyEnd) {
    view.cursor = key == kKeyHome ? 0 : last;
  } else if (key == kKeyLeft) {
    view.left -= std::min(view.left, kSideStep);
  } else if (key == kKeyRight) {
    const auto is_cut = [&](const Line& line) {
      return display_width(line.text) > view.left + width_;
    };
    view.left += std::any_of(view.lines.begin(), view.lines.end(), is_cut) ? kSideStep : 0;
  } else {
    return false;
  }
  return true;
}

void Browser::show_help() {
  auto keys = stack_.back().page.help;
  keys.insert(keys.end(), {{"Up Down j k", "move; also PgUp, PgDn, Space, Home and End"},
                           {"Left Right", "scroll sideways"},
                           {"/ n", "search, and search again"},
                           {"Esc", "go back, or zoom out"},
                           {"q", "go back, or quit from the first page"},
                           {"Q Ctrl-C", "quit"},
                           {"? h F1", "show this help"}});
  Page page{"Keys"};
  for (const auto& [names, meaning] : keys)
    page.rows.push_back({fmt::format("  {:<14}{}", names, meaning)});
  open(std::move(page));
}

void Browser::edit_answer(int key) {
  std::string& answer = question_->answer;
  if (key == kKeyEnter) {
    const Question question = *std::exchange(question_, std::nullopt);
    question.then(*this, question.answer);
  } else if (key == kKeyEscape) {
    question_.reset();
  } else if (key == kKeyBackspace) {
    while (!answer.empty() && continues_character(answer.back())) answer.pop_back();
    if (!answer.empty()) answer.pop_back();
  } else if (key == ('U' & 0x1f)) {
    answer.clear();
  } else if (key >= ' ' && key < kKeyUp) {
    answer += static_cast<char>(key);
  }
}

void Browser::dispatch(int key) {
  const View& view = stack_.back();
  for (const auto* actions :
       {&view.page.rows[view.lines[view.cursor].row].actions, &view.page.actions}) {
    // A copy, since the action may replace the page that holds it.
    if (const auto found = actions->find(key); found != actions->end())
      return Action(found->second)(*this);
  }
  if (move(key)) return;
  if (key == 'q' || (key == kKeyEscape && stack_.size() > 1)) {
    stack_.pop_back();
  } else if (key == 'Q') {
    stack_.clear();
  } else if (key == '?' || key == 'h') {
    show_help();
  } else if (key == 'n') {
    search();
  } else if (key == '/') {
    ask("Search: ", "", [](Browser& self, const std::string& text) {
      self.sought_ = text;
      self.search();
    });
  }
}

void Browser::press(int key) {
  message_.clear();
  try {
    question_ ? edit_answer(key) : dispatch(key);
  } catch (const Error& error) {
    message_ = fmt::format("{}: {}", error.what(), error.remedy());
  }
  scroll_to_cursor();
}

std::vector<ScreenLine> Browser::screen() const {
  const View& view = stack_.back();
  const auto shifted = [&](const std::string& text) {
    return clip(without_columns(text, view.left), width_);
  };
  std::vector<ScreenLine> lines{{clip(printable(view.page.title), width_), Tone::kBold, true}};
  if (!view.page.header.empty())
    lines.push_back({shifted(printable(view.page.header)), Tone::kBold});
  for (size_t at = view.top; at < std::min(view.lines.size(), view.top + body_height()); ++at)
    lines.push_back(
        {shifted(view.lines[at].text), view.page.rows[view.lines[at].row].tone, at == view.cursor});
  lines.resize(std::max<size_t>(height_, 1) - 1);
  std::string status = message_.empty() ? fmt::format("Press ? for keys, q to {}",
                                                      stack_.size() > 1 ? "go back" : "quit")
                                        : message_;
  if (question_) {
    status = printable(question_->text + question_->answer + "_");
    status = without_columns(status, std::max(display_width(status), width_) - width_);
  }
  lines.push_back({clip(printable(status), width_),
                   question_ || !message_.empty() ? Tone::kYellow : Tone::kDim});
  return lines;
}

}  // namespace amdmem::render
