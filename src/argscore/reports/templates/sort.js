const table = document.querySelector(".sortable");
const order = new Intl.Collator(undefined, { numeric: true }).compare;
for (const heading of table.tHead.rows[0].cells) {
  heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const value = (row) => row.cells[heading.cellIndex].textContent;
    table.tBodies[0].append(...[...table.tBodies[0].rows].sort((a, b) => sign * order(value(a), value(b))));
  });
}
