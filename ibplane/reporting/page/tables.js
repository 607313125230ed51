// Tables that sort, save themselves as CSV and LaTeX, and fit on paper.

const BYTES = { kB: 1e3, MB: 1e6, GB: 1e9, TB: 1e12 };
const NO_VALUE = ["", "undefined", "undecoded", "failed"];
const byText = new Intl.Collator("en", { numeric: true }).compare;

/** The number that a cell starts with, such as "1,024 atoms", "95.8%" or "1.2 kB to 3 MB". */
function numberIn(text) {
  const [, digits, unit] = text.match(/^(-?\d[\d,]*\.?\d*)(?:[%*]|$| (\w*))/) ?? [];
  return digits ? Number(digits.replaceAll(",", "")) * (BYTES[unit] ?? 1) : NaN;
}

/** Cells without a value stay last, in either direction. */
function sortBy(table, heading) {
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const [body] = table.tBodies;
  const text = (row) => row.cells[heading.cellIndex].textContent;
  const valued = [...body.rows].filter((row) => !NO_VALUE.includes(text(row)));
  const numeric = valued.every((row) => !Number.isNaN(numberIn(text(row))));
  valued.sort(
    (a, b) => direction * (numeric ? numberIn(text(a)) - numberIn(text(b)) : byText(text(a), text(b))),
  );
  body.prepend(...valued);
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
}

/** Each row has its own line in each format, so a file has the order that the page shows. */
function saveTable(block, format, type) {
  const order = [...block.querySelectorAll("tbody tr")].map((row) => row.dataset.row);
  const lines = JSON.parse(block.querySelector("script").textContent)[format].split("\n");
  const first = format === "tex" ? lines.indexOf("\\midrule") + 1 : 1;
  lines.splice(first, order.length, ...order.map((row) => lines[first + Number(row)]));
  download(`${block.dataset.file}.${format}`, type, lines.join("\n"));
}

for (const block of document.querySelectorAll(".table")) {
  const table = block.querySelector("table");
  for (const heading of table.tHead.rows[0].cells) {
    heading.replaceChildren(button(heading.textContent, () => sortBy(table, heading)));
  }
  table.parentElement.after(
    html(
      "div",
      { class: "controls" },
      button("Save CSV", () => saveTable(block, "csv", "text/csv")),
      button("Save LaTeX", () => saveTable(block, "tex", "application/x-tex")),
    ),
  );
}

onPrinting(() => {
  for (const table of document.querySelectorAll("table")) {
    table.style.removeProperty("--fit");
    table.style.width = "min-content";
    table.style.setProperty("--fit", Math.min(1, PAPER_WIDTH / table.offsetWidth));
    table.style.width = "";
  }
});
