// Joins a graph's picture, its search box, its panel and the table of its nodes. All but the picture work without WebGL.
"use strict";
class Network {
  static listedAtFirst = 100;

  found = null; // the entries that the search box matches, or null if it is empty
  opened = null; // the entry in the panel

  constructor(root) {
    this.find = (selector) => root.querySelector(selector);
    [this.panel, this.results, this.search] = ["aside", ".results", "input"].map(this.find);
    this.data = JSON.parse(this.find("script").textContent);
    this.graph = new graphology.Graph({ type: this.data.directed ? "directed" : "undirected" });
    this.data.nodes.forEach((node, i) => this.graph.addNode(i, node));
    this.data.edges.forEach(([from, to], i) => this.graph.addEdgeWithKey(i, from, to));
    this.table = tables.find((table) => table.listsNodes);
    this.gatherEntries();
    this.picture = window.Sigma ? new Picture(this.find(".canvas"), this.graph, this.data.nodes) : null; // not loaded without WebGL

    this.wireSearch();
    this.wireTable();
    this.wirePicture();
    root.addEventListener("keydown", (event) => event.key === "Escape" && this.clear());
    addEventListener("hashchange", () => this.follow());
    this.follow();
  }

  // An entry is a node that the page knows. It has a key if it is drawn, and a row if it is in the table.
  gatherEntries() {
    this.drawn = this.data.nodes.map((node, i) => ({ key: String(i), node, label: node.label, names: searchable([node.label, node.alias]) }));
    this.entries = this.drawn.toSorted(Network.largestFirst);
    this.byName = new Map(this.drawn.flatMap((entry) => entry.names.map((name) => [name, entry])));
    for (const row of this.table?.rows ?? []) {
      row.entry = this.byName.get(row.names[0]);
      if (row.entry) {
        row.entry.names.push(...row.names.slice(1));
        row.entry.row ??= row;
      } else {
        row.entry = { label: row.cells[0], names: row.names, row };
        this.entries.push(row.entry);
        this.byName.set(row.names[0], row.entry);
      }
    }
  }

  static largestFirst = (a, b) => b.node.size - a.node.size;

  wireSearch() {
    watchControls([this.search], ({ byReader }) => (byReader ? this.close() : this.follow()));
    this.search.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      this.close();
      const query = new Query(this.search.value);
      const best = this.found?.[0];
      // One who typed a whole IP does not want a longer one.
      if (best && (query.isExactly(best) || !query.isWholeIPv4)) this.visit(best);
    });
  }

  wireTable() {
    if (!this.table) return;
    this.table.onOpen = (row) => this.visit(row.entry, row);
    this.table.onFilter = () => this.light();
  }

  wirePicture() {
    const { picture, find } = this;
    if (!picture) {
      find(":scope > .empty").hidden = false;
      find(".canvas").hidden = find(".zoom").hidden = find(".legend").hidden = true;
      return;
    }
    picture.sigma.on("clickNode", ({ node }) => this.open(this.drawn[node]));
    picture.sigma.on("clickStage", () => this.clear());
    find(".canvas").addEventListener("keydown", (event) => {
      if (!event.ctrlKey && !event.metaKey && !event.altKey && picture.press(event.key)) event.preventDefault();
    });
    for (const button of find(".zoom").children) {
      button.addEventListener("click", () => picture.press(button.value));
    }
    find(".zoom [value=Escape]").addEventListener("click", () => this.clear());
    for (const button of find(".legend").children) {
      button.addEventListener("click", () => {
        const shown = picture.hiddenGroups.delete(Number(button.value));
        if (!shown) picture.hiddenGroups.add(Number(button.value));
        button.setAttribute("aria-pressed", shown);
        picture.update({});
      });
    }
  }

  filter() {
    const query = new Query(this.search.value);
    this.found = query.text ? query.find(this.entries) : null;
    this.opened = null;
    this.panel.replaceChildren();
    this.results.replaceChildren();
    this.table?.mark(null);
    if (this.found) {
      this.results.append(element("h4", `Matches: ${count(this.found.length)}`));
      const isPartial = this.entries.length < this.data.total;
      if (isPartial && !this.found.some((entry) => query.isExactly(entry))) {
        this.results.append(element("p", `This page holds ${count(this.entries.length)} of ${count(this.data.total)} nodes. Yours may be outside the sample.`));
      }
      this.results.append(...this.list(this.found));
    }
    this.light();
  }

  close() {
    this.filter();
    link(null);
  }

  clear() {
    this.search.value = "";
    this.close();
  }

  // Opens the node that the URL names. If the page lacks it, that is searched for.
  follow() {
    const name = linkedName();
    const entry = this.byName.get(name);
    if (name && !entry) this.search.value = name;
    this.filter();
    if (entry) this.visit(entry);
    else if (name) this.search.scrollIntoView({ block: "center" });
  }

  // Opens a node that was chosen by name, and brings it into view.
  visit(entry, row) {
    this.open(entry, row);
    if (entry.node) this.picture?.centre(entry.key);
    for (const part of [this.find(".stage"), this.panel]) part.scrollIntoView({ block: "nearest" });
    this.panel.focus({ preventScroll: true });
  }

  open(entry, row = entry.row) {
    this.opened = entry;
    if (this.byName.get(linkedName()) !== entry) link(entry.label);
    this.results.replaceChildren();
    this.panel.replaceChildren(element("h3", entry.label), ...(entry.node ? this.describeDrawn(entry) : this.describeUndrawn(entry)));
    this.panel.scrollTop = 0;
    this.table?.mark(row ?? null);
    this.light();
  }

  describeDrawn({ key, node }) {
    const { graph, data } = this;
    const group = data.groups[node.group];
    const parts = group ? [element("p", group, `swatch c${node.colour}`)] : [];
    parts.push(Network.fields(data.fields, node.values));
    if (!data.directed) return [...parts, ...this.links("Neighbours", graph.neighbors(key), node.links)];
    return [...parts, ...this.links("Links to", graph.outNeighbors(key), node.links), ...this.links("Linked from", graph.inNeighbors(key), node.inLinks)];
  }

  describeUndrawn({ row }) {
    const headings = this.table.headings.map((heading) => heading.textContent);
    const fields = Network.fields(headings.slice(1), row.cells.slice(1));
    return [element("p", "Not drawn: it is outside the sample.", "undrawn"), fields, ...(row.links ?? []).flatMap((links) => this.namedLinks(links))];
  }

  namedLinks({ title, names = [], total }) {
    const amount = total > names.length ? `${count(names.length)} of ${count(total)} listed` : count(total);
    const items = names.map((name) => {
      const entry = this.byName.get(name.toLowerCase());
      if (entry) return this.button(entry);
      const line = element("p", name, "absent");
      line.append(" ", element("small", "not on this page"));
      return line;
    });
    return [element("h4", `${title}: ${amount}`), ...items];
  }

  static fields(names, values) {
    const list = element("dl");
    values.forEach((value, i) => value && list.append(element("dt", names[i]), element("dd", value)));
    return list;
  }

  links(title, keys, total) {
    const amount = total > keys.length ? `${count(keys.length)} of ${count(total)} drawn` : count(keys.length);
    return [element("h4", `${title}: ${amount}`), ...this.list(keys.map((key) => this.drawn[key]).sort(Network.largestFirst))];
  }

  // Returns a button for each of the first entries, and one that shows the rest.
  list(entries) {
    const buttons = (some) => some.map((entry) => this.button(entry));
    const first = buttons(entries.slice(0, Network.listedAtFirst));
    if (first.length === entries.length) return first;
    const more = element("button", `Show all ${count(entries.length)}`, "more");
    more.addEventListener("click", () => {
      const rest = buttons(entries.slice(first.length));
      for (const button of rest) more.before(button);
      more.remove();
      rest[0].focus({ preventScroll: true });
    });
    return [...first, more];
  }

  button(entry) {
    const button = element("button", entry.label, entry.node ? `swatch c${entry.node.colour}` : "");
    if (!entry.node) button.append(" ", element("small", "not drawn"));
    button.addEventListener("click", () => this.visit(entry));
    return button;
  }

  // Lights the open node with its neighbours; or else what the search found; or else what the table's filters left.
  light() {
    const chosen = this.opened?.key ?? null;
    const isFiltered = this.table && this.table.matches.length < this.table.rows.length;
    let keys = null;
    if (chosen) keys = [chosen, ...this.graph.neighbors(chosen)];
    else if (this.opened) keys = (this.opened.row.links ?? []).flatMap(({ names }) => searchable(names ?? [])).map((name) => this.byName.get(name)?.key);
    else if (this.found) keys = this.found.map((entry) => entry.key);
    else if (isFiltered) keys = this.table.matches.map((row) => row.entry.key);
    this.picture?.update({ chosen, lit: keys && new Set(keys.filter(Boolean)) });
  }
}

// The rest of the page is painted first.
requestAnimationFrame(() => setTimeout(() => document.querySelectorAll(".network").forEach((root) => new Network(root))));
