"use strict";

for (const button of document.querySelectorAll("#host-table thead button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}

// Names start from A and figures from the largest; a second press reverses them.
function sortBy(header) {
  const isText = "text" in header.dataset;
  const before = header.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : isText;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const compare = isText ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
  const body = header.closest("table").tBodies[0];
  const keyed = Array.from(body.rows, (row) => {
    const cell = row.cells[header.cellIndex];
    return { row, key: isText ? cell.textContent : Number(cell.dataset.value) };
  });
  keyed.sort((a, b) => (ascending ? 1 : -1) * compare(a.key, b.key));
  body.replaceChildren(...keyed.map(({ row }) => row));
  header.closest(".scroll").scrollTop = 0;
}
