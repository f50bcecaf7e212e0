#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <clocale>
#include <csignal>
#include <cstdio>

#include "amdmem/base/file.h"
#include "amdmem/render/browser.h"

#define NCURSES_NOMACROS
#include <curses.h>

namespace amdmem::render {
namespace {

constexpr int kEscapeDelayMs = 50;
constexpr std::array kFatalSignals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGBUS, SIGSEGV};

void restore_and_die(int number) {
  endwin();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

// Warnings would scribble over the screen, and vanish with it.
class HeldStandardError {
 public:
  HeldStandardError() { dup2(held_.get(), STDERR_FILENO); }
  HeldStandardError(const HeldStandardError&) = delete;
  HeldStandardError& operator=(const HeldStandardError&) = delete;
  ~HeldStandardError() {
    dup2(original_.get(), STDERR_FILENO);
    std::fputs(read_file("/proc/self/fd/" + std::to_string(held_.get())).value_or("").c_str(),
               stderr);
  }

 private:
  FileDescriptor original_{dup(STDERR_FILENO)}, held_{memfd_create("warnings", MFD_CLOEXEC)};
};

class Terminal {
 public:
  Terminal() : colour_(style_for(STDOUT_FILENO).colour) {
    std::setlocale(LC_CTYPE, "");
    for (const int number : kFatalSignals) {
      if (std::signal(number, restore_and_die) == SIG_IGN) std::signal(number, SIG_IGN);
    }
    initscr();
    cbreak();
    noecho();
    keypad(stdscr, true);
    curs_set(0);
    set_escdelay(kEscapeDelayMs);
    if (!colour_ || start_color() != OK) return;
    use_default_colors();
    for (short colour = COLOR_RED; colour <= COLOR_CYAN; ++colour) init_pair(colour, colour, -1);
  }
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() {
    endwin();
    for (const int number : kFatalSignals) {
      if (std::signal(number, SIG_DFL) == SIG_IGN) std::signal(number, SIG_IGN);
    }
  }

  void draw(const std::vector<ScreenLine>& screen) const {
    erase();
    int row = 0;
    for (const ScreenLine& line : screen) {
      const attr_t look = attributes_of(line) | (line.highlighted ? A_REVERSE : A_NORMAL);
      attrset(static_cast<int>(look));
      if (line.highlighted) mvhline(row, 0, ' ' | look, COLS);
      mvaddstr(row++, 0, line.text.c_str());
    }
    attrset(A_NORMAL);
    refresh();
  }

 private:
  // The colours of Tone are in curses' order.
  [[nodiscard]] attr_t attributes_of(const ScreenLine& line) const {
    const Tone tone = line.tone;
    if (tone < Tone::kRed)
      return tone == Tone::kBold ? A_BOLD : tone == Tone::kDim ? A_DIM : A_NORMAL;
    return colour_ ? COLOR_PAIR(COLOR_RED + static_cast<int>(tone) - static_cast<int>(Tone::kRed))
                   : A_NORMAL;
  }

  bool colour_;
};

int translate(int key) {
  static const std::map<int, int> kKeys{{KEY_UP, kKeyUp},        {KEY_DOWN, kKeyDown},
                                        {KEY_LEFT, kKeyLeft},    {KEY_RIGHT, kKeyRight},
                                        {KEY_PPAGE, kKeyPageUp}, {KEY_NPAGE, kKeyPageDown},
                                        {KEY_HOME, kKeyHome},    {KEY_END, kKeyEnd},
                                        {KEY_ENTER, kKeyEnter},  {KEY_BACKSPACE, kKeyBackspace},
                                        {'\b', kKeyBackspace},   {KEY_F(1), '?'}};
  const auto found = kKeys.find(key);
  return found != kKeys.end() ? found->second : key < KEY_MIN ? key : 0;
}

}  // namespace

void browse(Page first) {
  Browser browser(std::move(first));
  const HeldStandardError warnings;
  const Terminal terminal;
  for (int key = KEY_RESIZE; true; key = getch()) {
    if (key == ERR && errno != EINTR) return;  // the terminal has gone
    key == KEY_RESIZE || key == ERR ? browser.resize(COLS, LINES) : browser.press(translate(key));
    if (browser.finished()) return;
    terminal.draw(browser.screen());
    errno = 0;
  }
}

}  // namespace amdmem::render

// Last, since it makes macros of words such as "lines" and "tone".
#include <term.h>

bool amdmem::render::can_browse() {
  if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0) return false;
  int status = 0;
  if (setupterm(nullptr, STDOUT_FILENO, &status) != OK) return false;
  const bool moves_cursor = tigetstr("cup") != nullptr;
  del_curterm(cur_term);
  return moves_cursor;
}
