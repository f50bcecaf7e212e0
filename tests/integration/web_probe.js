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
  seen.sortedLines = lines.column("Line");
  tableIn(page, "overview").turnToEnd();
  page.querySelector("#overview tbody tr:last-child a").click();
  view.dispatchEvent(new Event("hashchange"));  // the real one comes after the dump
  const finding = page.querySelector(":target"), top = finding.getBoundingClientRect().top;
  seen.lastFinding = {id: finding.id, inView: Math.abs(top) < 100, open: finding.querySelector("details").open};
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
    deadLinks: [...page.links].map(link => link.hash).filter(hash => !page.getElementById(hash.slice(1))),
    writtenBytes: {
      all: written.length,
      visible: written.filter(box => box.width >= 8 && box.right <= root.clientWidth).length,
    },
    readouts: Object.fromEntries(["matrix", "levels", "heat"].map(id => [id, readouts(page, id)])),
  };
  if (view.name.startsWith("large")) useLargeReport(view, seen);
  return seen;
}

addEventListener("load", () => {
  const frames = [...document.querySelectorAll("iframe")];
  document.body.textContent =
    JSON.stringify(Object.fromEntries(frames.map(frame => [frame.name, inspect(frame.contentWindow)])));
});
