#include "amdmem/render/browser.h"

#include <random>

#include "amdmem/base/error.h"
#include "support/catch.h"

namespace amdmem::render {
namespace {

Page numbers() {
  Page page{"numbers"};
  for (int i = 0; i < 100; ++i) page.rows.push_back({"row " + std::to_string(i)});
  page.rows[1] = {
      "a long sentence that no narrow terminal has room for \x1b[2J", Tone::kPlain, {}, true};
  page.actions[kKeyEnter] = [](Browser& browser) { browser.open(numbers()); };
  page.actions['x'] = [](Browser&) { throw Error("it broke", "mend it"); };
  return page;
}

std::string selected(const Browser& browser) {
  const std::vector<ScreenLine> screen = browser.screen();
  for (size_t i = 1; i < screen.size(); ++i)
    if (screen[i].highlighted) return screen[i].text;
  return {};
}

TEST_CASE("a search moves the selection, which outlasts a resize and a visit to another page") {
  Browser browser(numbers());
  for (const char key : std::string("/ROW 7\nn\nq")) browser.press(key);
  browser.resize(24, 5);
  CHECK(selected(browser) == "row 70");
  browser.press('x');
  CHECK(browser.screen().back().text == "it broke: mend it");
  browser.press('q');
  CHECK(browser.finished());
}

TEST_CASE("whatever is pressed, the screen fits the terminal and holds no control character") {
  const std::vector<int> keys{
      kKeyUp,    kKeyDown,   kKeyLeft,      kKeyRight, kKeyPageUp, kKeyPageDown, kKeyHome, kKeyEnd,
      kKeyEnter, kKeyEscape, kKeyBackspace, '/',       'n',        '?',          'x',      0xc3};
  std::mt19937 random(1);
  Browser browser(numbers());
  size_t misfits = 0;
  for (int step = 0; step < 1000; ++step) {
    const size_t width = 2 + random() % 60, height = 1 + random() % 20;
    browser.resize(width, height);
    browser.press(keys[random() % keys.size()]);
    misfits += browser.screen().size() != height ? 1 : 0;
    for (const ScreenLine& line : browser.screen())
      misfits +=
          display_width(line.text) > width || line.text.find('\x1b') != std::string::npos ? 1 : 0;
  }
  CHECK(misfits == 0);
}

}  // namespace
}  // namespace amdmem::render
