// Axes: from bits to pixels, and where the ticks go.

const spelled = (value) =>
  value.toLocaleString("en", { maximumSignificantDigits: Number.isInteger(value) ? 15 : 6 });

function roundTicks(low, high, most) {
  const unit = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = unit * [1, 2, 5, 10].find((factor) => (high - low) / (unit * factor) <= most);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step + 0);
}

/** Up to `most` of the numbers from 0 to `count` - 1, evenly spread, with both ends. */
function spread(count, most) {
  return [...new Set(Array.from({ length: most }, (_, i) => Math.round((i * (count - 1)) / (most - 1))))];
}

/** The plane's place in a picture, and the way from bits to pixels. */
class Frame {
  constructor(chart, log, width, height) {
    Object.assign(this, { chart, log, width, height, left: 48, top: 8, bottom: height - 42 });
    this.right = width - (chart.steps.length ? 72 : 10);
    this.xLow = log ? chart.log_start : 0;
    this.xHigh = chart.reach * (log && chart.reach > 1 ? 1.25 : 1.06);
    if (chart.x === "depth") Object.assign(this, { log: false, xLow: 0.5, xHigh: chart.reach + 0.5 });
  }

  warp(x) {
    return this.log && x > 1 ? 1 + Math.log(x) : x;
  }

  x(value) {
    const share = (this.warp(value) - this.warp(this.xLow)) / (this.warp(this.xHigh) - this.warp(this.xLow));
    return +(this.left + share * (this.right - this.left)).toFixed(2);
  }

  y(value) {
    const share = (value - this.chart.bottom) / (this.chart.top - this.chart.bottom);
    return +(this.bottom + share * (this.top - this.bottom)).toFixed(2);
  }

  /** A polyline in pixels. Its pieces are straight in bits, so a log axis bends them. */
  trace(xs, ys, bend = true) {
    return xs.flatMap((x, i) => {
      const parts = i && bend && this.log ? Math.ceil(Math.abs(this.x(x) - this.x(xs[i - 1])) / 3) || 1 : 1;
      return Array.from({ length: parts }, (_, part) => {
        const back = 1 - ((part + 1) / parts) ** 2; // closer at the start, where the axis bends most
        const [fromX, fromY] = i ? [xs[i - 1], ys[i - 1]] : [x, ys[i]];
        return `${this.x(x + back * (fromX - x))},${this.y(ys[i] + back * (fromY - ys[i]))}`;
      });
    });
  }

  toTheEdge(xs, ...heights) {
    return [[...xs, Math.max(xs.at(-1), this.xHigh)], ...heights.map((ys) => [...ys, ys.at(-1)])];
  }

  line(xs, ys, pen, bend) {
    return svg("polyline", { points: this.trace(xs, ys, bend).join(" "), ...pen });
  }

  area(xs, low, high, paint, bend) {
    const points = [...this.trace(xs, low, bend), ...this.trace(xs, high, bend).reverse()];
    return svg("polygon", { points: points.join(" "), ...paint });
  }

  xTicks() {
    const most = Math.max(3, Math.floor((this.right - this.left) / (this.xHigh > 1000 ? 62 : 44)));
    const [first, last] = [Math.ceil(Math.log2(Math.max(this.xLow, 1))), Math.floor(Math.log2(this.xHigh))];
    if (this.chart.x === "depth") return roundTicks(this.xLow, this.xHigh, most).filter(Number.isInteger);
    if (!this.log || last - first < 2) return roundTicks(this.xLow, this.xHigh, most);
    const stride = Math.ceil((last - first + 2) / most);
    const marked = Math.floor(Math.log2(Math.max(this.chart.uprights[0]?.x ?? 1, 1)));
    const powers = Array.from({ length: last - first + 1 }, (_, i) => first + i);
    const ticks = powers.filter((power) => (power - marked) % stride === 0).map((power) => 2 ** power);
    return this.xLow ? ticks : [0, ...ticks];
  }

  get box() {
    return { x: this.left, y: this.top, width: this.right - this.left, height: this.bottom - this.top };
  }
}
