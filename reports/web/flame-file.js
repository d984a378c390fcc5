// Brings an SVG file of its own to life. Follows flame-view.js.
"use strict";
/* global FlameView */

{
  /** @param {string} selector */
  const find = (selector) => /** @type {SVGElement} */ (document.querySelector(selector));
  const view = new FlameView(find(".frames"), {
    detail: (text) => (find("#detail").textContent = text),
    matched: (text) => (find("#matched").textContent = text),
  });
  const askForSearch = () => view.search(prompt("Search frames (regular expression)", view.pattern) ?? view.pattern);

  find("#controls").removeAttribute("visibility");
  find("#reset").addEventListener("click", () => view.zoom(view.boxes[0]));
  find("#invert").addEventListener("click", () => view.invert(!view.inverted));
  find("#search").addEventListener("click", askForSearch);
  document.addEventListener("keydown", (event) => {
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    if (modified && event.key === "f") askForSearch();
    else if (modified) return;
    else if (event.key === "Escape") view.search("");
    else if (event.key.toLowerCase() === "i") view.invert(!view.inverted);
    else if (!view.handleKey(event)) return;
    event.preventDefault();
  });
}
