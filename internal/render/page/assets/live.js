// Keeps a served page up to date. It fetches the page again, and puts the reader back where they were.
"use strict";
{
  const interval = 15_000;
  const status = document.getElementById("live");
  const focusable = (root) => [...root.querySelectorAll("input, select, button, summary, a")];
  const cards = () => [...document.querySelectorAll("main > *")];
  const nameOf = (card) => card.querySelector("h2")?.textContent ?? card.className;
  const tableOf = (card) => tables.find((table) => card.contains(table.root));

  // Returns a function that gives a card's successor the same state.
  function remember(card) {
    const table = tableOf(card)?.state();
    const open = card.querySelector("details")?.open;
    const scrolled = [...card.querySelectorAll(".scroll")].map((box) => [box.scrollLeft, box.scrollTop]);
    const focus = focusable(card).indexOf(document.activeElement);
    const { selectionStart, selectionEnd } = document.activeElement;
    return (next) => {
      if (table) tableOf(next)?.restore(table);
      next.querySelector("details")?.toggleAttribute("open", Boolean(open));
      next.querySelectorAll(".scroll").forEach((box, i) => box.scrollTo(...(scrolled[i] ?? [0, 0])));
      const control = focusable(next)[focus];
      control?.focus({ preventScroll: true });
      control?.setSelectionRange?.(selectionStart, selectionEnd);
    };
  }

  function show(fresh) {
    const states = new Map(cards().map((card) => [nameOf(card), remember(card)]));
    // The first card in view stays where it is, though those above it may grow.
    const anchor = scrollY > 0 && cards().find((card) => card.getBoundingClientRect().bottom > 0);
    const top = anchor && anchor.getBoundingClientRect().top;
    for (const part of ["main", ".subtitle"]) document.querySelector(part)?.replaceChildren(...fresh.querySelector(part).childNodes);
    tables.splice(0, tables.length, ...findTables());
    for (const card of cards()) states.get(nameOf(card))?.(card);
    const successor = anchor && cards().find((card) => nameOf(card) === nameOf(anchor));
    if (successor) scrollBy(0, successor.getBoundingClientRect().top - top);
  }

  function say(text, className) {
    if (status.textContent !== text) Object.assign(status, { textContent: text, className });
  }

  // An update would close an open menu, and drop text that is being selected.
  function isBusy() {
    const hasOpenMenu = CSS.supports("selector(:open)") && document.querySelector("select:open");
    return hasOpenMenu || (!getSelection().isCollapsed && !document.activeElement.matches("input"));
  }

  // Unlike DOMParser, XMLHttpRequest can parse a page without a string becoming markup, which the policy forbids.
  function update() {
    if (document.hidden) return;
    const request = Object.assign(new XMLHttpRequest(), { responseType: "document", timeout: interval });
    request.open("GET", location.href);
    request.addEventListener("loadend", () => {
      const fresh = request.response?.getElementById("live");
      if (!fresh) return say("The server does not answer, so these figures may be out of date.", "trouble");
      say(fresh.textContent, fresh.className);
      if (!isBusy()) show(request.response);
    });
    request.send();
  }

  setInterval(update, interval);
  document.addEventListener("visibilitychange", update);
}
