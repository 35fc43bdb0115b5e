// Searches, filters, sorts and pages each table. Only the rows on show are in the document.
"use strict";
class Table {
  static collator = new Intl.Collator("en", { numeric: true });
  static units = { kB: 1e3, MB: 1e6, GB: 1e9, TB: 1e12, PB: 1e15, EB: 1e18, ms: 1e-3, min: 60, h: 3600, d: 86400 };

  // A cell that holds no number sorts below all that do.
  static amount(cell) {
    const [, digits, unit] = /^(-?\d[\d,]*\.?\d*) ?([kMGTPE]B|ms|min\b|[hd]\b)?/.exec(cell) ?? [];
    return digits ? Number(digits.replaceAll(",", "")) * (Table.units[unit] ?? 1) : -Number.MAX_VALUE;
  }

  // The graph sets these two, if the rows are its nodes.
  onOpen = () => {};
  onFilter = () => {};

  first = 0; // of the matches, the one at the top
  marked = null; // the row whose node is open

  unfolded = new Set(); // the first cells of the rows whose details are on show

  constructor(root) {
    this.root = root;
    this.find = (selector) => root.querySelector(selector);
    this.listsNodes = root.classList.contains("nodes");
    this.headings = [...root.querySelectorAll("th")];
    this.menus = [...root.querySelectorAll("select")];
    this.pageSize = this.find("tbody").rows.length;
    const { rows, searched, details, links, lookup } = JSON.parse(this.find("script").textContent);
    this.lookup = lookup;
    this.rows = rows.map((cells, i) => ({ cells, details: details?.[i], links: links?.[i], names: searchable(searched.map((column) => cells[column])) }));

    this.headings.forEach((heading, i) => heading.addEventListener("click", () => this.sort(heading, i)));
    this.find(".previous").addEventListener("click", () => this.show(this.first - this.pageSize));
    this.find(".next").addEventListener("click", () => this.show(this.first + this.pageSize));
    this.find(".scroll").addEventListener("focusin", ({ target }) => this.uncover(target));
    watchControls([...root.querySelectorAll("input, select")], () => this.filter());
    this.filter();
  }

  // The browser takes what lies under the pinned column to be in view.
  uncover(control) {
    const [box, cell] = [this.find(".scroll"), control.closest("th, td")];
    if (!cell?.cellIndex || !control.matches(":focus-visible")) return; // a click must not lose its target
    box.scrollLeft -= Math.max(this.headings[0].getBoundingClientRect().right - cell.getBoundingClientRect().left, 0);
  }

  show(from) {
    const { matches } = this;
    if (from < 0 || (from > 0 && from >= matches.length)) return;
    this.first = from;
    const end = Math.min(from + this.pageSize, matches.length);
    this.find("tbody").replaceChildren(...matches.slice(from, end).flatMap((row) => (row.details ? this.drawFolded(row) : this.draw(row))));
    this.find("[role=status]").textContent = end ? `${count(from + 1)}–${count(end)} of ${count(matches.length)}` : "No row matches.";
    this.find(".previous").setAttribute("aria-disabled", from === 0);
    this.find(".next").setAttribute("aria-disabled", end === matches.length);
  }

  draw(row) {
    const line = element("tr", "", row === this.marked ? "marked" : "");
    line.append(...row.cells.map((cell, i) => element("td", cell, this.headings[i].className)));
    if (this.listsNodes) {
      line.cells[0].replaceChildren(element("button", row.cells[0]));
      line.addEventListener("click", (event) => {
        const isSelectingText = !getSelection().isCollapsed && !event.target.matches("button");
        if (!isSelectingText) this.onOpen(row);
      });
    }
    return line;
  }

  // Returns the row, and another beneath it that its first cell shows and hides.
  drawFolded(row) {
    const [name] = row.cells;
    const [line, more, list, button] = [this.draw(row), element("tr", "", "details"), element("ul"), element("button", name)];
    more.appendChild(Object.assign(element("td"), { colSpan: row.cells.length })).append(list);
    const refresh = () => {
      more.hidden = !this.unfolded.has(name);
      button.setAttribute("aria-expanded", !more.hidden);
      if (!more.hidden && !list.firstChild) for (const text of row.details) list.append(element("li", text));
    };
    button.addEventListener("click", () => {
      if (!this.unfolded.delete(name)) this.unfolded.add(name);
      refresh();
      if (!more.hidden) link(name);
      else if (linkedName() === row.names[0]) link(null);
      if (!more.hidden) more.scrollIntoView({ block: "nearest" });
    });
    refresh();
    line.cells[0].replaceChildren(button);
    return [line, more];
  }

  // Unfolds the row that the URL names, and no other. If the table lacks it, that is searched for.
  follow() {
    if (!this.rows[0].details) return;
    const name = linkedName();
    const row = this.rows.find(({ names }) => names[0] === name);
    this.unfolded = new Set(row ? [row.cells[0]] : []);
    if (name && !this.matches.includes(row)) {
      for (const menu of this.menus) menu.selectedIndex = 0;
      if (this.find("input")) this.find("input").value = row ? "" : name;
      this.filter();
    }
    const index = this.matches.indexOf(row);
    this.show(row ? index - (index % this.pageSize) : this.first);
    if (name) (this.find(".details:not([hidden])") ?? this.root).scrollIntoView({ block: "center" });
  }

  // Links to an address that was searched for, and that no row has.
  offerLookup({ text }) {
    const isAddress = /^(\d+(\.\d+){3}|\[[\da-f:.]+\]):\d+$/.test(text);
    const hidden = !isAddress || this.rows.some(({ names }) => names.includes(text));
    Object.assign(this.find(".lookup"), { hidden, href: this.lookup + encodeURIComponent(text), textContent: `Open ${text}` });
  }

  // Returns what the reader has chosen, for restore to give to a later edition of the table.
  state() {
    const sorted = this.headings.findIndex((heading) => heading.hasAttribute("aria-sort"));
    return {
      search: this.find("input")?.value, chosen: this.menus.map((menu) => (menu.selectedIndex > 0 ? menu.value : null)),
      sorted, order: this.headings[sorted]?.getAttribute("aria-sort"), first: this.first, unfolded: this.unfolded,
    };
  }

  restore({ search, chosen, sorted, order, first, unfolded }) {
    this.unfolded = unfolded;
    if (search) this.find("input").value = search;
    this.menus.forEach((menu, i) => {
      if (chosen[i] === null) return;
      const option = [...menu.options].slice(1).find(({ value }) => value === chosen[i]);
      (option ?? menu.appendChild(new Option(`${chosen[i] || "none"} (0)`, chosen[i]))).selected = true;
    });
    if (order) this.sort(this.headings[sorted], sorted, order === "descending");
    else this.filter();
    this.show(Math.min(first, Math.floor((this.matches.length - 1) / this.pageSize) * this.pageSize));
  }

  mark(row) {
    if (row === this.marked) return;
    this.marked = row;
    this.show(this.first);
  }

  // The first option of each menu is "all".
  filter() {
    const menus = this.menus.filter((menu) => menu.selectedIndex > 0);
    const wanted = menus.map((menu) => ({ column: Number(menu.dataset.column), value: menu.value }));
    const rows = this.rows.filter(({ cells }) => wanted.every(({ column, value }) => cells[column] === value));
    const query = new Query(this.find("input")?.value ?? "");
    this.matches = query.find(rows);
    if (this.lookup) this.offerLookup(query);
    this.show(0);
    this.onFilter();
  }

  // Without a direction, it turns the order round. Numbers start with the greatest.
  sort(heading, column, descending) {
    const numeric = heading.classList.contains("numeric");
    const was = heading.getAttribute("aria-sort");
    const sign = (descending ?? (was ? was === "ascending" : numeric)) ? -1 : 1;
    for (const other of this.headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign < 0 ? "descending" : "ascending");
    for (const row of this.rows) row.key = numeric ? Table.amount(row.cells[column]) : row.cells[column];
    this.rows.sort((a, b) => sign * (numeric ? a.key - b.key : Table.collator.compare(a.key, b.key)));
    this.filter();
  }
}

const findTables = () => [...document.querySelectorAll(".table")].map((root) => new Table(root));
const tables = findTables();
for (const event of ["load", "hashchange"]) addEventListener(event, () => tables.forEach((table) => table.follow()));
