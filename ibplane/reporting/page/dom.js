// Making elements and files. Strings among the children become text, never markup.

const PAPER_WIDTH = 680; // pixels within the margins of A4 and Letter

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function button(text, click, attributes = {}) {
  return html("button", { type: "button", click, ...attributes }, text);
}

function download(name, type, content) {
  const href = URL.createObjectURL(new Blob([content], { type: `${type};charset=utf-8` }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Calls back with true before the page is laid out for paper, and with false after. */
function onPrinting(callback) {
  addEventListener("beforeprint", () => callback(true));
  addEventListener("afterprint", () => callback(false));
  matchMedia("print").addEventListener("change", (query) => callback(query.matches));
}

// A line may break after a hyphen, and "--out" would then look like two words.
for (const command of document.querySelectorAll(".answer pre")) {
  const parts = command.textContent.split(/(\s+)/);
  command.replaceChildren(...parts.map((part) => (part.trim() ? html("span", {}, part) : part)));
}
