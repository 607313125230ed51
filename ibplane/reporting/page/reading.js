// Reading a point's numbers, by pointer or keyboard.

const tip = document.getElementById("tip");
const REACH = 18; // pixels from a marker within which it answers
const SAME_PLACE = 2; // markers this close hide each other, so they are listed together

function centre(point) {
  const { e, f } = point.getScreenCTM();
  return [e, f];
}

const seriesOf = (point) => point.closest(".series");

/** Shows the points' numbers, and rings the first. */
function read(points) {
  document.querySelector(".read")?.remove();
  tip.hidden = points.length === 0;
  if (tip.hidden) return;
  const { e: cx, f: cy } = points[0].transform.baseVal.getItem(0).matrix;
  points[0].ownerSVGElement.append(
    svg("circle", { class: "read", cx, cy, ...RING, r: 10, "stroke-width": 2 }),
  );
  tip.replaceChildren(...points.map((point) => html("div", {}, point.getAttribute("aria-label"))));
  const [x, y] = centre(points[0]);
  const { clientWidth, clientHeight } = document.documentElement;
  tip.style.left = "0"; // so that its width is not that of the room left at its last place
  tip.style.left = `${scrollX + Math.max(4, Math.min(x + 14, clientWidth - tip.offsetWidth - 4))}px`;
  const fitsBelow = y + 14 + tip.offsetHeight < clientHeight;
  tip.style.top = `${scrollY + (fitsBelow ? y + 14 : Math.max(4, y - 14 - tip.offsetHeight))}px`;
}

/** The marker nearest to the pointer, and those that it hides. A faded one answers only if no other is near. */
function pointedAt(plot, event) {
  const inReach = [...plot.querySelectorAll(".point")]
    .reverse()
    .map((point) => {
      const [x, y] = centre(point);
      return { point, x, y, distance: Math.hypot(x - event.clientX, y - event.clientY) };
    })
    .filter(({ distance }) => distance < REACH)
    .sort((a, b) => a.distance - b.distance);
  const lit = inReach.filter(({ point }) => !seriesOf(point).classList.contains("faded"));
  const near = lit.length ? lit : inReach;
  const together = near.filter(({ x, y }) => Math.hypot(x - near[0].x, y - near[0].y) < SAME_PLACE);
  return together.slice(0, 5).map(({ point }) => point);
}

/** Left and right go along a series; up and down go to the nearest point of the next that is not faded. */
function neighbour(plot, point, key, order) {
  const own = [...seriesOf(point).querySelectorAll(".point")];
  const along = {
    ArrowLeft: own.indexOf(point) - 1,
    ArrowRight: own.indexOf(point) + 1,
    Home: 0,
    End: own.length - 1,
  };
  if (key in along) return own[along[key]] ?? point;
  const across = { ArrowUp: -1, ArrowDown: 1 }[key];
  if (!across) return null;
  const name = order[order.indexOf(seriesOf(point).dataset.name) + across];
  const away = (other) => Math.abs(centre(other)[0] - centre(point)[0]);
  return pointsOf(plot, name).sort((a, b) => away(a) - away(b))[0] ?? point;
}

function pointsOf(plot, name) {
  return [...plot.querySelectorAll(".point")].filter((point) => seriesOf(point).dataset.name === name);
}

function focusPoint(plot, point) {
  for (const other of plot.querySelectorAll(".point"))
    other.setAttribute("tabindex", other === point ? 0 : -1);
  point.focus();
}

/** `order` gives the names of the series in full colour, and `choose` is called with a name and an index. */
function makeReadable(plot, order, choose) {
  plot.addEventListener("pointermove", (event) => read(pointedAt(plot, event)));
  plot.addEventListener("pointerleave", (event) => event.pointerType === "touch" || read([]));
  plot.addEventListener("mousedown", (event) => event.preventDefault()); // the marker under it may be a neighbour
  // A browser moves a tap's click to a marker of its own choice, so the place is taken from the press.
  let pressed;
  plot.addEventListener("pointerdown", (event) => (pressed = event));
  plot.addEventListener("click", (click) => {
    const event = pressed ?? click;
    const [point] = pointedAt(plot, event);
    if (point) choose(seriesOf(point).dataset.name, point.dataset.index, event.pointerType === "touch");
    read(pointedAt(plot, event));
    pressed = null;
  });
  plot.addEventListener("focusin", ({ target }) => read(target.matches(".point") ? [target] : []));
  plot.addEventListener("focusout", () => read([]));
  plot.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (key === "Escape") read([]);
    let next = neighbour(plot, target, key, order());
    if (key === "Enter" || key === " ") {
      const { name } = seriesOf(target).dataset;
      choose(name, target.dataset.index);
      next = pointsOf(plot, name).find((point) => point.dataset.index === target.dataset.index);
    }
    if (!next) return;
    event.preventDefault();
    focusPoint(plot, next);
  });
}
