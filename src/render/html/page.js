// The page reads without this script, which adds sorting, search, paging, copying and chart values.
// Text from a recording only ever goes in as text nodes.
"use strict";

const ROWS_PER_PAGE = 50;
const FEWEST_ROWS_TO_SEARCH = 13;
const LONG_TEXT = 40;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Pads each number in a text, so that 0x9 comes before 0x10 and line 9 before line 10.
function textKey(text) {
  return text.toLowerCase().replace(/0x([0-9a-f]+)|\d+/g,
    (number, hex) => (hex ?? number).padStart(20, "0"));
}

// One table pads an address with zeros, and another does not.
function searchText(text) {
  return text.toLowerCase().replace(/0x0+(?=[0-9a-f])/g, "0x");
}

function numberKey(text) {
  const number = parseFloat(text.replaceAll(",", ""));
  return Number.isNaN(number) ? -Infinity : number;
}

class DataTable {
  constructor(box) {
    this.headers = [...box.querySelector("thead").rows[0].cells];
    this.body = box.querySelector("tbody");
    this.all = [...this.body.rows].map(
      node => ({node, texts: [...node.cells].map(cell => cell.textContent)}));
    // The later rows come as numbers into a list of distinct texts.
    const more = box.querySelector("script");
    const {texts, rows} = more ? JSON.parse(more.textContent) : {rows: []};
    for (const row of rows) this.all.push({texts: row.map(number => texts[number])});
    this.wanted = [];
    this.isCut = box.classList.contains("cut");
    for (const header of this.headers) {
      header.replaceChildren(
        element("button", {onclick: () => this.sortBy(header)}, header.textContent));
    }
    if (this.all.length >= FEWEST_ROWS_TO_SEARCH) box.querySelector(".scroll").before(this.makeControls());
    this.refresh();
  }

  makeControls() {
    const search = element("input", {type: "search", placeholder: "Search", ariaLabel: "Search rows"});
    search.oninput = () => {
      this.wanted = searchText(search.value).split(/\s+/).filter(word => word);
      this.refresh();
    };
    const button = (label, ariaLabel, page) =>
      element("button", {ariaLabel, onclick: () => this.show(page())}, label);
    this.count = element("output");
    this.buttons = this.all.length <= ROWS_PER_PAGE ? [] : [
      button("\u00ab", "First page", () => 0),
      button("Previous", "Previous page", () => this.page - 1),
      button("Next", "Next page", () => this.page + 1),
      button("\u00bb", "Last page", () => Infinity),
    ];
    return element("div", {className: "controls"}, search, this.count,
      element("span", {className: "controls"}, ...this.buttons));
  }

  sortBy(header) {
    const numeric = header.classList.contains("n"), before = header.getAttribute("aria-sort");
    const descending = before ? before === "ascending" : numeric;
    for (const other of this.headers) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", descending ? "descending" : "ascending");
    for (const row of this.all) row.key = (numeric ? numberKey : textKey)(row.texts[header.cellIndex]);
    this.all.sort((a, b) => ((a.key > b.key) - (a.key < b.key)) * (descending ? -1 : 1));
    this.refresh();
  }

  refresh() {
    this.found = this.all.filter(row => this.wanted.every(
      word => (row.whole ??= searchText(row.texts.join(" "))).includes(word)));
    this.show(0);
  }

  show(page) {
    const last = Math.max(Math.ceil(this.found.length / ROWS_PER_PAGE) - 1, 0);
    this.page = Math.max(Math.min(page, last), 0);
    const first = this.page * ROWS_PER_PAGE, rows = this.found.slice(first, first + ROWS_PER_PAGE);
    this.body.replaceChildren(...rows.map(row => row.node ??= this.makeRow(row.texts)));
    if (!this.count) return;
    const [from, to, total] =
      [first + 1, first + rows.length, this.found.length].map(count => count.toLocaleString("en"));
    this.count.value = rows.length ? `${from}\u2013${to} of ${total}`
      : this.isCut ? "No row on this page matches, but one that was left out may" : "No row matches";
  }

  makeRow(texts) {
    return element("tr", {}, ...texts.map((text, column) => {
      const header = this.headers[column], link = header.dataset.link;
      return element("td", {className: text.length > LONG_TEXT ? "long" : header.className},
        link && text ? element("a", {href: link + text}, text) : text);
    }));
  }
}

// Says what the cell under the pointer holds. Arrow keys move from cell to cell.
function explainCells(figure) {
  const table = figure.querySelector("table"), rows = table.tBodies[0].rows;
  const columns = table.dataset.columns.split("|");
  const readout = element("output", {}, "Point at a cell, or focus the chart and use the arrow keys.");
  let chosen = null;
  const choose = cell => {
    if (cell?.tagName !== "TD" || !table.tBodies[0].contains(cell)) return;
    chosen?.classList.remove("chosen");
    (chosen = cell).classList.add("chosen");
    const where = `${cell.parentNode.dataset.name}, ${columns[cell.cellIndex - 1]}`;
    const value = Number(cell.dataset.v ?? 0).toLocaleString("en");
    cell.title = readout.value = `${where}: ${value} ${table.dataset.unit}`;
  };
  table.tabIndex = 0;
  table.onpointerover = event => choose(event.target.closest("td"));
  table.onfocus = () => choose(chosen ?? table.querySelector("[data-v]"));
  table.onkeydown = event => {
    const step = {ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1]}[event.key];
    if (!step || !chosen) return;
    event.preventDefault();
    choose(rows[chosen.parentNode.sectionRowIndex + step[0]]?.cells[chosen.cellIndex + step[1]]);
    chosen.scrollIntoView({block: "nearest", inline: "nearest"});
  };
  figure.querySelector(".scroll").before(readout);
}

// A finding's tables cost nothing until they are opened.
function prepareTables(within) {
  for (const box of within.querySelectorAll(".data:not(.ready)")) {
    if (box.closest("details:not([open])")) continue;
    box.classList.add("ready");
    new DataTable(box);
  }
}

// Text in another encoding than UTF-8 would not survive the clipboard, and can only be downloaded.
function offerCopy(link) {
  const bytes = Uint8Array.from(atob(link.href.split(",")[1]), letter => letter.charCodeAt(0));
  const text = new TextDecoder("utf-8", {ignoreBOM: true}).decode(bytes);
  if (text.includes("\ufffd") || !navigator.clipboard) return;
  const button = element("button", {}, "Copy");
  button.onclick = () => navigator.clipboard.writeText(text).then(
    () => { button.textContent = "Copied"; }, () => { button.textContent = "The browser refused"; });
  link.before(button);
}

// The link that led to the finding on show, and where in the history it was clicked.
let departure = null;

function followHash() {
  const finding = document.getElementById(location.hash.slice(1));
  if (departure?.hash === location.hash && departure.link.isConnected) {
    departure.link.scrollIntoView({block: "center"});
    departure.link.focus();
    departure = null;
  } else if (finding?.matches(".finding")) {
    finding.querySelector("details")?.setAttribute("open", "");
    finding.scrollIntoView();
  }
}

function noteClick(event) {
  const link = event.target.closest("a");
  if (link?.matches(".back") && departure) {
    event.preventDefault();
    history.back();
  } else if (link?.hash) {
    const leaves = link.hash.startsWith("#finding-") && link.hash !== location.hash;
    departure = leaves ? {link, hash: location.hash} : null;
  }
}

prepareTables(document);
document.querySelectorAll(".chart").forEach(explainCells);
document.addEventListener("toggle", event => prepareTables(event.target), true);
document.querySelectorAll("a.patch").forEach(offerCopy);
document.addEventListener("click", noteClick);
addEventListener("hashchange", followHash);
followHash();
