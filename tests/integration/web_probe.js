// Uses the web report in each frame as a reader would, and leaves what it saw in the body as JSON.
"use strict";

const texts = nodes => [...nodes].map(node => node.textContent);

function tableIn(page, section) {
  const box = page.querySelector(`#${section} .data`);
  const index = header => texts(box.querySelectorAll("th")).indexOf(header);
  return box && {
    box,
    column: header => texts(box.querySelectorAll(`td:nth-child(${index(header) + 1})`)),
    sort: header => box.querySelectorAll("th button")[index(header)].click(),
    turnToEnd: () => box.querySelector("[aria-label='Last page']")?.click(),
    search(text) {
      box.querySelector("input").value = text;
      box.querySelector("input").dispatchEvent(new Event("input"));
    },
  };
}

function readouts(page, section) {
  const table = page.querySelector(`#${section} .chart table`);
  if (!table || table.tabIndex !== 0) return null;
  const readout = () => table.closest(".chart").querySelector("output").value;
  table.dispatchEvent(new Event("focus"));
  const first = readout();
  table.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"}));
  return [first, readout()];
}

function useLargeReport(view, seen) {
  const page = view.document, rows = tableIn(page, "rows"), lines = tableIn(page, "lines");
  seen.lastPage = rows.box.querySelector("output").value;
  rows.sort("Samples");
  seen.sortedCounts = rows.column("Samples").map(Number);
  rows.search("7F00101387C0");
  seen.searched = rows.column("Data Symbol");
  lines.sort("Line");
  rows.search(lines.column("Line")[0]);
  seen.searchedByLine = rows.column("Data Symbol").length;
  seen.sortedLines = lines.column("Line");
  tableIn(page, "overview").turnToEnd();
  const link = page.querySelector("#overview tbody tr:last-child a");
  seen.linkSize = Math.min(link.offsetWidth, link.offsetHeight);
  link.click();
  view.dispatchEvent(new Event("hashchange"));  // the real one comes after the dump
  const finding = page.querySelector(":target"), top = finding.getBoundingClientRect().top;
  seen.lastFinding = {id: finding.id, inView: Math.abs(top) < 100, open: finding.querySelector("details").open};
  view.history.replaceState(null, "", "#");  // where Back leads, which also comes after the dump
  view.dispatchEvent(new Event("hashchange"));
  const box = link.getBoundingClientRect();
  seen.back = {inView: box.top >= 0 && box.bottom <= view.innerHeight, focused: page.activeElement === link};
}

// A headless browser has no clipboard, so this takes what the button gives it.
function takePatch(view, seen) {
  const link = view.document.querySelector("a.patch");
  view.navigator.clipboard.writeText = async text => { seen.copied = text; };
  link.previousSibling.click();
  seen.downloaded = link.href.split(",")[1];
}

function inspect(view) {
  const page = view.document, root = page.documentElement;
  const written = [...page.querySelector(".line")?.querySelectorAll(".w") ?? []]
    .map(cell => cell.getBoundingClientRect());
  tableIn(page, "rows").turnToEnd();
  const seen = {
    title: page.title,
    lead: page.querySelector(".lead").innerText,
    overview: page.querySelector("#overview").innerText,
    lastRows: page.querySelector("#rows tbody").innerText,
    images: page.images.length,
    background: view.getComputedStyle(page.body).backgroundColor,
    requests: view.performance.getEntriesByType("resource").length,
    overflow: root.scrollWidth - root.clientWidth,
    deadLinks: [...page.links].filter(link => !link.download).map(link => link.hash).filter(hash => !page.getElementById(hash.slice(1))),
    writtenBytes: {
      all: written.length,
      visible: written.filter(box => box.width >= 8 && box.right <= root.clientWidth).length,
    },
    readoutsAbove: [...page.querySelectorAll(".chart output")].every(
      output => view.getComputedStyle(output).position === "sticky" && output.nextSibling.matches(".scroll")),
    readouts: Object.fromEntries(["matrix", "levels", "heat"].map(id => [id, readouts(page, id)])),
  };
  if (view.name.startsWith("large")) useLargeReport(view, seen);
  if (view.name.startsWith("patch")) takePatch(view, seen);
  return seen;
}

addEventListener("load", () => {
  const frames = [...document.querySelectorAll("iframe")];
  document.body.textContent =
    JSON.stringify(Object.fromEntries(frames.map(frame => [frame.name, inspect(frame.contentWindow)])));
});
