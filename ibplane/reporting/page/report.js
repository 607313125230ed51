"use strict";
const tip = document.getElementById("tip");
const REACH = 16; // pixels from a marker within which it answers
const SAME_PLACE = 1.5; // markers this close hide each other, so they are listed together

function centre(point) {
  const box = point.getBoundingClientRect();
  return [box.x + box.width / 2, box.y + box.height / 2];
}

function show(points) {
  document.querySelector(".shown")?.classList.remove("shown");
  tip.hidden = points.length === 0;
  if (tip.hidden) return;
  points[0].classList.add("shown");
  tip.replaceChildren(...points.map((point) =>
    Object.assign(document.createElement("div"), { textContent: point.getAttribute("aria-label") })));
  const [x, y] = centre(points[0]);
  const { clientWidth, clientHeight } = document.documentElement;
  tip.style.left = `${scrollX + Math.max(4, Math.min(x + 12, clientWidth - tip.offsetWidth - 4))}px`;
  const fitsBelow = y + 12 + tip.offsetHeight < clientHeight;
  tip.style.top = `${scrollY + (fitsBelow ? y + 12 : Math.max(4, y - 12 - tip.offsetHeight))}px`;
}

for (const plane of document.querySelectorAll(".plane")) {
  const points = [...plane.querySelectorAll(".point")];
  const showNearest = (event) => {
    const near = points
      .map((point) => [point, ...centre(point)])
      .map(([point, x, y]) => ({ point, distance: Math.hypot(x - event.clientX, y - event.clientY) }))
      .filter(({ distance }) => distance < REACH)
      .sort((a, b) => a.distance - b.distance);
    show(near.filter(({ distance }) => distance < near[0].distance + SAME_PLACE).slice(0, 5).map(({ point }) => point));
  };
  plane.addEventListener("pointermove", showNearest);
  plane.addEventListener("click", showNearest);
  plane.addEventListener("mouseleave", () => show([]));
  plane.addEventListener("focusin", (event) => show([event.target]));
  plane.addEventListener("focusout", () => show([]));
  plane.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (event.key === "Escape") show([]);
    if (!step) return;
    event.preventDefault();
    points[points.indexOf(event.target) + step]?.focus();
  });
}
