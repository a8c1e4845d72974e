// SNPs sort by place in the genome. Missing values come last in either direction.
const natural = new Intl.Collator("en", { numeric: true }).compare;
for (const heading of document.querySelectorAll("table.hits th")) {
  heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const compare = heading.classList.contains("number") ? (a, b) => a - b : natural;
    const body = heading.closest("table").tBodies[0];
    const rows = [...body.rows].map((row) => [row.cells[heading.cellIndex].dataset.value, row]);
    rows.sort(([a], [b]) => (a === "") - (b === "") || sign * compare(a, b));
    body.append(...rows.map(([, row]) => row));
  });
}
