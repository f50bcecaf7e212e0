#pragma once

#include <string_view>

namespace amdmem::render::html {

// Threads have the Okabe-Ito colours, and heat is one hue that varies in lightness, so that the
// page does not depend on telling colours apart.
inline constexpr std::string_view kStyleSheet = R"css(
:root { color-scheme: light dark; --page: #fff; --card: #f6f8fa; --ink: #1c2128; --faint: #57606a;
  --rule: #d0d7de; --accent: #0a58ca; --mark: #fff3bf; --h0: #f0f2f5; --h1: #d6e6f7; --h2: #a9cbee;
  --h3: #6ea8e0; --h4: #2f74c0; --h5: #17519a; --h6: #082b5c; }
@media (prefers-color-scheme: dark) {
  :root { --page: #0f1318; --card: #181e26; --ink: #e6edf3; --faint: #9aa5b1; --rule: #343d48;
    --accent: #79b8ff; --mark: #453a12; --h0: #181e26; --h1: #16324f; --h2: #1c4a7a; --h3: #2767ab;
    --h4: #5b9be0; --h5: #97c4f5; --h6: #dcecff; }
}
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 1rem 1.5rem 3rem; max-width: 76rem; background: var(--page);
  color: var(--ink); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: .3em 0 0; font-size: 1.5rem; }
h2 { margin: 1.6em 0 .5em; border-bottom: 1px solid var(--rule); font-size: 1.2rem; }
h3 { margin: .4em 0; font-size: 1.05rem; }
p { margin: .5em 0; }
a { color: var(--accent); }
nav a { margin-right: 1.2em; white-space: nowrap; }
code, pre, .line, .heat { font-family: ui-monospace, "DejaVu Sans Mono", monospace; }
code { font-size: .92em; }
.note, figcaption { color: var(--faint); font-size: .88rem; }
.scroll { overflow: auto; max-height: 52rem; }
figure { margin: .6em 0; min-width: 0; max-width: 100%; }
table { border-collapse: collapse; overflow-wrap: normal; }
.n { text-align: right; font-variant-numeric: tabular-nums; }

.finding, .clean { margin: 1em 0; padding: .6em 1.1em; border: 1px solid var(--rule);
  border-radius: 8px; background: var(--card); }
.verdict { padding: .1em .6em; border: 2px solid var(--ink); border-radius: 1em; white-space: nowrap; }
.false-sharing, .mixed { border-color: #e69f00; background: #e69f00; color: #000; }
.advice { padding-left: .8em; border-left: 4px solid var(--accent); }
summary { margin: .4em 0; cursor: pointer; color: var(--faint); }
.sources, .histograms { display: grid; gap: 0 1.5em;
  grid-template-columns: repeat(auto-fill, minmax(min(21rem, 100%), 1fr)); }
.sources { grid-template-columns: repeat(auto-fit, minmax(min(30rem, 100%), 1fr)); }
pre { margin: .2em 0; padding: .4em; overflow: auto; border: 1px solid var(--rule);
  background: var(--page); font-size: .8rem; }
mark { background: var(--mark); color: inherit; font-weight: 700; }

.line, .heat { width: 100%; min-width: 54rem; table-layout: fixed; font-size: .72rem; }
.line th, .heat th { padding: 0 .6em 0 0; overflow: hidden; font-weight: 400; text-align: left;
  text-overflow: ellipsis; white-space: nowrap; }
.who { width: 7.5rem; }
.ruler td { padding: 0 .3em; border-left: 1px solid var(--faint); color: var(--faint); }
.field { padding: .25em; overflow: hidden; border: 1px solid var(--faint); background: var(--page);
  direction: rtl; text-align: center; text-overflow: ellipsis; white-space: nowrap; }
.bytes td { height: 1.9em; padding: 0; border: 1px solid var(--rule); text-align: center; }
.bytes .w { background: var(--thread); color: #000; font-weight: 700; }
.bytes .r { box-shadow: inset 0 -4px var(--thread); background: var(--page); }
.t0 { --thread: #e69f00; } .t1 { --thread: #56b4e9; } .t2 { --thread: #00b884; }
.t3 { --thread: #f0e442; } .t4 { --thread: #cc79a7; } .t5 { --thread: #ee7733; }
.t6 { --thread: #8c9eff; } .t7 { --thread: #b0b0b0; }

.sortable { width: 100%; margin: .5em 0; font-size: .86rem; }
.sortable td, .sortable th { padding: .15em .7em; border-bottom: 1px solid var(--rule); }
.sortable td { max-width: 22rem; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.finding .sortable td { max-width: 16rem; }
.sortable td:hover { white-space: normal; overflow-wrap: anywhere; }
.sortable th { position: sticky; top: 0; background: var(--card); text-align: left; }
.sortable th.n { text-align: right; }
.sortable button { padding: 0; border: 0; background: none; color: inherit; cursor: pointer;
  font: inherit; text-align: inherit; white-space: nowrap; }
[aria-sort=ascending] button::after { content: " \25b2"; }
[aria-sort=descending] button::after { content: " \25bc"; }

.bars { width: 100%; font-size: .82rem; }
.bars th { width: 6.5em; padding-right: .6em; font-weight: 400; text-align: right; white-space: nowrap; }
.bars .n { width: 5.5em; }
.bar i { display: block; height: .9em; background: var(--h4); }
.matrices { display: flex; flex-wrap: wrap; gap: 0 2.5em; }
.matrix { font-size: .82rem; }
.matrix th { padding: 0 .4em; font-weight: 400; }
.matrix td { padding: .3em .5em; border: 1px solid var(--page); text-align: right; }
.dense { font-size: 9px; line-height: 1; }
.dense td { width: 11px; min-width: 11px; height: 11px; padding: 0; }
.dense tr:first-child th { padding: 0 0 .4em; }
.dense th span { writing-mode: vertical-rl; }
.heat td { padding: 0; }
.heat th.n { text-align: right; }
.address { width: 8.5rem; } .size { width: 4.2rem; } .region { width: 9rem; }
.legend i { display: inline-block; width: 1.4em; height: .9em; vertical-align: -.1em; }
.h0 { background: var(--h0); } .h1 { background: var(--h1); } .h2 { background: var(--h2); }
.h3 { background: var(--h3); } .h4 { background: var(--h4); } .h5 { background: var(--h5); }
.h6 { background: var(--h6); } .h4, .h5, .h6 { color: var(--page); }
)css";

// The page's only script. Its hash is in kContentPolicy, so nothing else can run.
inline constexpr std::string_view kScript = R"js(
document.addEventListener("click", event => {
  const header = event.target.closest(".sortable th");
  if (!header) return;
  const numeric = header.classList.contains("n");
  const order = header.getAttribute("aria-sort");
  const descending = order ? order === "ascending" : numeric;
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const text = row => row.cells[header.cellIndex].textContent;
  const number = row => parseFloat(text(row).replaceAll(",", "").replace("N/A", "-1"));
  const compare = (a, b) =>
    numeric ? number(a) - number(b) : text(a).localeCompare(text(b), "en", {numeric: true});
  const body = header.closest("table").tBodies[0];
  body.append(...[...body.rows].sort((a, b) => descending ? compare(b, a) : compare(a, b)));
});
)js";

inline constexpr std::string_view kContentPolicy =
    "default-src 'none'; style-src 'unsafe-inline'; "
    "script-src 'sha256-OLduos/KiC/cvtp4VfT/qx8vmxvlH7Vabsqj/J9JXDs='";

}  // namespace amdmem::render::html
