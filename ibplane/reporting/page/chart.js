// Drawing a chart of `_chart.py` as SVG. Only attributes style it, so that a saved copy looks the same.

const FONT = { "font-family": "DejaVu Sans, Verdana, Arial, sans-serif", "font-size": 12, fill: "#1c1c1c" };
const HALO = { stroke: "white", "stroke-width": 3, "paint-order": "stroke" };
const RING = { r: 8, fill: "none", stroke: "black", "stroke-width": 1.2 };
const LOWER_BOUND = { fill: "none", stroke: "#666", "stroke-dasharray": "4 2" };
const SAME_STEP = { fill: "none", stroke: "#1c1c1c", "stroke-width": 0.8 };
const SCORED = { fill: "none", stroke: "#666", "stroke-width": 1.4, "stroke-dasharray": "1.4 2.6" };
const FADED = 0.22;
const BANDS_UP_TO = 4; // schemes; the intervals of more would hide each other
const MARKED_STEPS = 40;
let drawings = 0; // for ids that are unique in the page

function drawAxes(frame) {
  const { chart, left, right, top, bottom } = frame;
  const tick = (d) => svg("path", { d, stroke: "black" });
  const scale = !frame.log ? "" : frame.xLow >= 1 ? " (log)" : " (log above 1)";
  const title = { "text-anchor": "middle", "font-size": 13 };
  return [
    svg("rect", { ...frame.box, fill: "none", stroke: "black" }),
    frame
      .xTicks()
      .map((value) => [
        tick(`M${frame.x(value)},${bottom}v4`),
        svg(
          "text",
          { class: "x-tick", x: frame.x(value), y: bottom + 17, "text-anchor": "middle" },
          spelled(value),
        ),
      ]),
    roundTicks(chart.bottom, chart.top, 8).map((value) => [
      tick(`M${left},${frame.y(value)}h-4`),
      svg("text", { x: left - 6, y: frame.y(value) + 4, "text-anchor": "end" }, spelled(value)),
    ]),
    svg("text", { x: (left + right) / 2, y: bottom + 36, ...title }, chart.x_label + scale),
    svg("text", { transform: `translate(11,${(top + bottom) / 2})rotate(-90)`, ...title }, chart.y_label),
  ];
}

function drawUpright(frame, { x, height, label, pen }) {
  const at = frame.x(x);
  const before = at > frame.right - 8 * label.length - 6;
  const place = { x: at + (before ? -4 : 4), y: height == null ? frame.top + 14 : frame.bottom - 6 };
  return [
    svg("path", { d: `M${at},${frame.bottom}V${height == null ? frame.top : frame.y(height)}`, ...pen }),
    svg("text", { ...place, "text-anchor": before ? "end" : "start", ...HALO }, label),
  ];
}

function drawGuides(frame, hatch) {
  const { ceiling, guides, uprights, top } = frame.chart;
  const [xs, ys] = ceiling ? frame.toTheEdge(ceiling.x, ceiling.y) : [];
  return [
    ceiling &&
      frame.area(
        xs,
        ys,
        ys.map((y) => Math.max(y, top)),
        { fill: hatch },
      ),
    guides.map(({ x, interval }) => interval && frame.area(...frame.toTheEdge(x, ...interval), { opacity: 0.1, fill: "black" })),
    guides.map((guide) => frame.line(...frame.toTheEdge(guide.x, guide.y), guide.pen)),
    uprights.map((upright) => drawUpright(frame, upright)),
  ];
}

function drawPoint(frame, series, index, paint = {}, size = 1) {
  return svg("path", {
    ...series.marker,
    ...paint,
    class: "point",
    role: "img",
    transform: `translate(${frame.x(series.x[index])},${frame.y(series.y[index])})scale(${size})`,
    "aria-label": series.readings[index],
    "data-index": index,
  });
}

/** Points from left to right, as a line joins them. */
function ordered(xs, ...heights) {
  const order = [...xs.keys()].sort((a, b) => xs[a] - xs[b]);
  return [xs, ...heights].map((values) => order.map((i) => values[i]));
}

/** A series as what is cut at the frame, and its markers, which are not. */
function drawScheme(frame, series, { banded, alone }) {
  const bend = frame.chart.scored && !series.envelope; // only a line that is scored is straight in bits
  const lines = [frame.line(...ordered(series.x, series.y), { ...series.pen, class: "curve" }, bend)];
  if (series.envelope) lines.push(frame.line(...series.envelope, { ...SCORED, stroke: series.pen.stroke }));
  const marks = series.x.map((_, index) => drawPoint(frame, series, index));
  if (banded && series.interval) {
    const [xs, low, high] = ordered(series.x, ...series.interval);
    const colour = series.pen.stroke;
    lines.unshift(frame.area(xs, low, high, { fill: colour, stroke: colour, opacity: 0.2 }, bend));
  }
  const { twin } = series;
  if (twin) {
    lines.push(frame.line(...ordered(twin.x, twin.y), { ...twin.pen, ...(alone || { stroke: series.pen.stroke }) }, bend));
    if (alone) marks.push(twin.x.map((_, i) => drawPoint(frame, twin, i, { "data-index": `twin ${i}` })));
  }
  const rings = series.recommended.map((i) =>
    svg("circle", { cx: frame.x(series.x[i]), cy: frame.y(series.y[i]), ...RING }),
  );
  return { lines, marks: [marks, rings] };
}

/** A layer's path, in full colour up to the chosen step. */
function drawLayer(frame, series, { step }) {
  const colours = frame.chart.step_colours;
  const marked = [...new Set([...spread(colours.length, MARKED_STEPS), step])].sort((a, b) => a - b);
  const later = (index) => (index > step ? { opacity: 0.15 } : {});
  const lines = marked.slice(1).map((end, i) => {
    const [xs, ys] = [series.x, series.y].map((values) => values.slice(marked[i], end + 1));
    return frame.line(
      xs,
      ys,
      { fill: "none", stroke: colours[end], "stroke-width": 2, ...later(end) },
      false,
    );
  });
  const [x, y] = [frame.x(series.x[step]), frame.y(series.y[step])];
  if (series.x_low) {
    lines.push(frame.line(series.x_low.slice(0, step + 1), series.y, LOWER_BOUND, false));
    lines.push(
      svg("path", {
        d: `M${frame.x(series.x_low[step])},${y}H${x}`,
        stroke: colours[step],
        "stroke-width": 2,
      }),
    );
  }
  const marks = marked.map((index) => {
    const paint = { fill: colours[index], stroke: "#333", "stroke-width": 0.4, ...later(index) };
    return drawPoint(
      frame,
      series,
      index,
      { ...paint, "aria-current": index === step ? "step" : null },
      index === step ? 1.9 : 0.9,
    );
  });
  return { lines, marks };
}

function drawColourBar(frame, step) {
  const { steps, step_colours: colours } = frame.chart;
  const [x, height] = [frame.right + 10, (frame.box.height - 16) / steps.length];
  const y = (index) => frame.bottom - (index + 0.5) * height;
  return [
    svg("text", { x, y: frame.top + 9 }, "Step"),
    colours.map((fill, i) => svg("rect", { x, y: y(i) - height / 2, width: 12, height: height + 0.5, fill })),
    spread(steps.length, 5).map((i) =>
      svg("text", { x: x + 16, y: y(i) + 4, "font-size": 11 }, spelled(steps[i])),
    ),
    svg("path", { d: `M${x - 1},${y(step)}l-7,-5v10z` }),
  ];
}

function hatching(id) {
  const tile = { id, width: 7, height: 7, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" };
  return svg("pattern", tile, svg("path", { d: "M1,0v7", stroke: "#d0d0d0", "stroke-width": 1.4 }));
}

/** `view` says which series are `shown` and which of them `lit`, the `step`, and whether the axis is `log`. */
function drawChart(chart, view, width, height) {
  const frame = new Frame(chart, view.log, width, height);
  const [clip, hatch] = [`clip-${++drawings}`, `hatch-${drawings}`];
  const alone = view.shown.length === 1 && view.shown[0];
  const clipped = (...children) => svg("g", { "clip-path": `url(#${clip})` }, children);
  const byDepth = chart.x === "depth";
  const isLit = (series) => view.lit.includes(series);
  const backToFront = [...view.shown].reverse().sort((a, b) => isLit(a) - isLit(b));
  const drawn = backToFront.map((series) => {
    const banded = isLit(series) && (byDepth || view.lit.length <= BANDS_UP_TO);
    const options = { step: view.step, alone, banded };
    const { lines, marks } = (chart.steps.length ? drawLayer : drawScheme)(frame, series, options);
    const attributes = { class: isLit(series) ? "series" : "series faded", "data-name": series.name, opacity: isLit(series) ? 1 : FADED };
    return svg("g", attributes, clipped(lines), marks);
  });
  const atStep = (axis) => view.shown.map((series) => series[axis].at(view.step));
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, width, height, role: "group", "aria-label": chart.title, ...FONT },
    svg("defs", {}, svg("clipPath", { id: clip }, svg("rect", frame.box)), hatching(hatch)),
    clipped(
      alone &&
        alone.regions.map(({ x, low, high, colour }) =>
          frame.area(x, low, high, { class: "region", fill: colour }),
        ),
      drawGuides(frame, `url(#${hatch})`),
      alone && alone.ends.map((end) => drawUpright(frame, end)),
    ),
    drawAxes(frame),
    byDepth && frame.line(atStep("x"), atStep("y"), SAME_STEP, false),
    chart.steps.length > 0 && [
      frame.line(atStep("x"), atStep("y"), SAME_STEP, false),
      drawColourBar(frame, view.step),
    ],
    drawn,
  );
}
