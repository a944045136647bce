const table = document.getElementById("everyone");
const body = table.tBodies[0];
const rows = [...body.rows];
const headings = [...table.tHead.rows[0].cells];
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const texts = new Map(rows.map((row) => [row, plain(row.textContent)]));

function compare(a, b) {
  if ("value" in a.dataset) return a.dataset.value - b.dataset.value;
  return collator.compare(a.textContent.trim(), b.textContent.trim());
}

function sortBy(heading) {
  const column = heading.cellIndex;
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  headings.forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  body.append(...rows.sort((a, b) => sign * compare(a.cells[column], b.cells[column])));
}

function search(query) {
  const words = plain(query).split(/\s+/).filter(Boolean);
  rows.forEach((row) => (row.hidden = !words.every((word) => texts.get(row).includes(word))));
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("count").textContent = words.length ? `${shown} of ${rows.length}` : "";
}

headings.forEach((heading) => heading.addEventListener("click", () => sortBy(heading)));
document.getElementById("search").addEventListener("input", (event) => search(event.target.value));
