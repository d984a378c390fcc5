// What every page can do. Pages are complete without it.
//   [data-needs-script]        is hidden until this runs
//   table.sortable             sorts by a click on a heading; a cell's data-sort overrides its text
//   input[data-filters="ID"]   hides the rows of table ID that lack one of its words
"use strict";

/** @param {HTMLElement} button */
function offerCopy(button) {
  const text = JSON.parse(document.getElementById("copy-text")?.textContent ?? '""');
  const label = button.textContent;
  // Pages served over plain HTTP have no navigator.clipboard.
  const copyBySelection = () => {
    const area = document.createElement("textarea");
    area.value = text;
    button.after(area);
    area.select();
    const copied = document.execCommand("copy");
    area.remove();
    button.focus();
    return copied;
  };
  button.addEventListener("click", async () => {
    const copied = await (navigator.clipboard?.writeText(text).then(() => true, copyBySelection) ?? copyBySelection());
    button.textContent = copied ? "Copied" : "Not allowed here";
    setTimeout(() => (button.textContent = label), 2000);
  });
}

/**
 * Columns of the class `number` start with their largest value.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 */
function sortRows(table, heading) {
  const numeric = heading.classList.contains("number");
  const current = heading.getAttribute("aria-sort");
  const descending = current ? current === "ascending" : numeric;
  for (const other of table.querySelectorAll("[aria-sort]")) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const collator = new Intl.Collator("en", { numeric: true });
  const rows = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    const text = cell.dataset.sort ?? cell.textContent ?? "";
    return { row, text, value: parseFloat(text.replaceAll(",", "")) || 0 };
  });
  rows.sort((a, b) => (numeric ? a.value - b.value : collator.compare(a.text, b.text)) * (descending ? -1 : 1));
  for (const { row } of rows) table.tBodies[0].append(row);
}

/** @param {HTMLTableElement} table */
function offerSorting(table) {
  for (const heading of table.tHead?.rows[0].cells ?? []) {
    const button = document.createElement("button");
    button.type = "button";
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sortRows(table, heading));
    heading.append(button);
  }
}

/** @param {HTMLInputElement} input */
function offerFilter(input) {
  const table = /** @type {HTMLTableElement} */ (document.getElementById(input.dataset.filters ?? ""));
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    for (const row of table.tBodies[0].rows) {
      const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
  });
}

for (const element of document.querySelectorAll("[data-needs-script]")) element.removeAttribute("hidden");
for (const button of document.querySelectorAll("button")) if (button.id === "copy") offerCopy(button);
for (const table of document.querySelectorAll("table")) if (table.classList.contains("sortable")) offerSorting(table);
for (const input of document.querySelectorAll("input")) if (input.dataset.filters) offerFilter(input);
