// What the table and the graph share: numbers, elements, and how a name is searched for.
"use strict";
const count = (n) => n.toLocaleString("en");
const element = (tag, textContent = "", className = "") => Object.assign(document.createElement(tag), { textContent, className });

// Query is what a reader typed to find something. Each thing has a list of names, such as an address and a host name.
class Query {
  constructor(typed) {
    this.text = typed.trim().toLowerCase();
  }

  get isWholeIPv4() {
    return /^\d+(\.\d+){3}(:\d+)?$/.test(this.text);
  }

  // An address is named exactly with its port or without, and an IPv6 one with its brackets or without.
  isExactly({ names }) {
    return names.some((name) => {
      const host = name.replace(/:\d+$/, "");
      return name === this.text || host === this.text || host === `[${this.text}]`;
    });
  }

  // Returns the things that hold the text in a name. Exact matches come first, and otherwise the order is kept.
  find(things) {
    if (!this.text) return things;
    const matches = things.filter(({ names }) => names.some((name) => name.includes(this.text)));
    return [...matches.filter((thing) => this.isExactly(thing)), ...matches.filter((thing) => !this.isExactly(thing))];
  }
}

// After Back, the browser may fill the controls in again, without an input event.
function watchControls(controls, react) {
  const read = () => JSON.stringify(controls.map((control) => [control.value, control.selectedIndex]));
  let known = read();
  const notice = (event) => {
    known = read();
    react({ byReader: Boolean(event) });
  };
  for (const control of controls) control.addEventListener("input", notice);
  if (document.readyState === "complete") return; // a live page's later tables, which a listener would keep for ever
  addEventListener("pageshow", () => setTimeout(() => read() !== known && notice()));
}

const searchable = (names) => names.filter(Boolean).map((name) => name.toLowerCase());

// The URL names the open node, after "#node=".
const linkedName = () => new URLSearchParams(location.hash.slice(1)).get("node")?.toLowerCase();

// Takes no name when the node closes. That step gives way to the next node's, so Back goes from node to node.
function link(name) {
  const url = new URL(location);
  url.hash = name ? `node=${encodeURIComponent(name).replaceAll("%3A", ":")}` : "";
  if (url.href === location.href) return;
  if (history.state?.isBetweenNodes) history.replaceState({ isBetweenNodes: !name }, "", url);
  else history.pushState({ isBetweenNodes: !name }, "", url);
}
