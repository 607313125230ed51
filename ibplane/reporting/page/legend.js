// A chart's legend and caption, for the page and for a saved figure. A swatch is 30 wide and 16 high.

function seriesSwatch({ pen, marker }) {
  return [svg("path", { d: "M0,8h30", ...pen }), svg("path", { ...marker, transform: "translate(15,8)" })];
}

/** The text and swatch of each mark that is not a series. */
function keyOf(chart, view) {
  const line = (pen) => svg("path", { d: "M0,8h30", ...pen });
  const patch = (paint) => svg("rect", { y: 2, width: 30, height: 12, ...paint });
  const alone = view.shown.length === 1 && view.shown[0];
  const twin = view.shown[0]?.twin;
  const hatched = "M0,14l12,-12m-5,12l12,-12m-5,12l12,-12";
  return [
    ...chart.guides.map(({ name, detail, pen }) => [detail ? `${name}: ${detail}` : name, line(pen)]),
    ...chart.uprights.map(({ meaning, pen }) => meaning && [meaning, line(pen)]),
    ...(alone ? alone.regions.map(({ name, meaning, colour }) => [`${name}: ${meaning}`, patch({ fill: colour })]) : []),
    twin && [alone ? `${twin.name}: ${twin.score}` : twin.name, line(twin.pen)],
    view.lit[0]?.envelope && ["scored curve", line(SCORED)],
    view.lit.length <= BANDS_UP_TO && view.lit[0]?.interval && [chart.interval_name, patch({ fill: "#d4d4d4" })],
    view.shown.some((one) => one.recommended.length) && [
      "recommended",
      svg("circle", { cx: 15, cy: 8, ...RING, r: 7 }),
    ],
    view.shown[0]?.x_low && ["lower bound of I(X;T)", line(LOWER_BOUND)],
    chart.steps.length > 0 && [`the layers at step ${spelled(chart.steps[view.step])}`, line(SAME_STEP)],
    chart.ceiling && ["infeasible", svg("path", { d: hatched, stroke: "#c0c0c0", "stroke-width": 1.4 })],
  ].filter(Boolean);
}

function seriesName(series, chart) {
  return series.rank && chart.series.length > 1 ? `${series.rank}. ${series.label}` : series.label;
}

function captionOf(chart, view) {
  if (chart.steps.length) return "Each layer's path runs in order of time.";
  if (!chart.scored) return `${chart.caption} ${chart.note}`;
  const scale = view.log ? " The axis is logarithmic above 1 bit, but areas are scored on a linear one." : "";
  return `A marker is one size of a scheme.${scale}`;
}
