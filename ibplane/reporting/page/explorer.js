// A plane with its controls: which axis, which schemes or layers, and which step.

function choice(label, options, chosen, change) {
  const items = options.map((text, i) => html("option", { selected: i === chosen ? "" : null }, text));
  return html(
    "label",
    {},
    `${label} `,
    html("select", { change: ({ target }) => change(target.selectedIndex) }, items),
  );
}

function toggle(names, name) {
  if (!names.delete(name)) names.add(name);
}

class Explorer {
  constructor(figure) {
    // There is a chart for each x axis, and by series a command for each point, if points have any.
    Object.assign(this, JSON.parse(figure.querySelector("script").textContent));
    [this.chart] = this.charts;
    const { steps, log } = this.chart;
    Object.assign(this, { log, step: steps.length - 1, hidden: new Set(), onPaper: false });
    this.file = figure.dataset.file;
    this.commands = Object.assign(Object.create(null), this.commands); // a scheme may be named "constructor"
    this.pinned = new Set(); // until the reader pins one, the leading schemes stand out
    this.levelled = false; // whether the reader has asked for all in full colour
    this.plot = html("div", { class: "plot" });
    this.header = html("p", { class: "note" });
    this.rows = html("ul");
    this.key = html("ul");
    this.caption = html("span");
    this.command = html("pre", { class: "point-command", hidden: "", "aria-live": "polite" });
    figure.replaceChildren(
      this.controls(),
      html(
        "div",
        { class: "stage" },
        this.plot,
        html("div", { class: "legend" }, this.header, this.rows, this.key),
      ),
      this.command,
      html("figcaption", { class: "note" }, this.caption, html("span", { class: "usage" }, this.usage())),
    );
    makeReadable(
      this.plot,
      () => this.view.lit.map((one) => one.name),
      (...point) => this.choose(...point),
    );
    this.listSeries();
    this.update();
    new ResizeObserver(() =>
      requestAnimationFrame(() => this.width() === this.drawnWidth || this.draw()),
    ).observe(this.plot);
    onPrinting((onPaper) => Object.assign(this, { onPaper }).draw());
  }

  get view() {
    const shown = this.chart.series.filter((one) => !this.hidden.has(one.name));
    const pinned = shown.filter((one) => this.pinned.has(one.name));
    const leading = shown.filter((one) => this.levelled || !one.faded);
    // Once the reader has chosen a few to show, none of them needs to fade.
    const few = this.hidden.size > 0 && shown.length <= BANDS_UP_TO;
    const lit = [pinned, few ? shown : leading, shown].find((group) => group.length) ?? [];
    return { shown, lit, log: this.log, step: this.step };
  }

  usage() {
    const click = Object.keys(this.commands).length ? " Click it for its command." : " Click it to pin its scheme.";
    return ` Point at a marker for its numbers, or use Tab and the arrow keys.${this.chart.series.length > 1 ? click : ""}`;
  }

  /** A listener that makes a change and shows it. */
  doing(change) {
    return (given) => {
      change(given);
      this.update();
    };
  }

  /** A click on a point shows its command if it has one, and otherwise pins its scheme. */
  choose(name, index, tapped) {
    const command = this.commands[name]?.[index];
    if (command) Object.assign(this.command, { textContent: command, hidden: false });
    else if (!tapped) this.pin(name); // a tap only reads
  }

  pin(name) {
    toggle(this.pinned, name);
    this.hidden.delete(name);
    this.update();
  }

  controls() {
    const { steps, series } = this.chart;
    const setAxis = (index) => {
      this.chart = this.charts[index];
      this.listSeries();
    };
    const axes = this.charts.map((chart) => chart.x_label);
    this.clearPins = button(
      "Clear pins",
      this.doing(() => this.pinned.clear()),
    );
    const save = () =>
      download(`${this.file}-by-${this.chart.x}.svg`, "image/svg+xml", chartFile(this.chart, this.view));
    return html(
      "div",
      { class: "controls" },
      steps.length > 0 && this.slider(),
      axes.length > 1 && choice("Axis", axes, 0, this.doing(setAxis)),
      choice(
        "Scale",
        ["linear", "log"],
        +this.log,
        this.doing((index) => (this.log = index === 1)),
      ),
      series.length > 1 && [
        button(
          "Show all",
          this.doing(() => this.hidden.clear()),
        ),
        this.clearPins,
        button(
          "Fade none",
          this.doing(() => Object.assign(this, { levelled: true }).pinned.clear()),
        ),
      ],
      button("Save SVG", save),
    );
  }

  slider() {
    const input = this.doing(({ target }) => (this.step = target.valueAsNumber));
    this.range = html("input", {
      type: "range",
      max: this.step,
      value: this.step,
      "aria-label": "Step",
      input,
    });
    this.stepName = html("span");
    return html("div", { class: "slider" }, this.stepName, this.range);
  }

  listSeries() {
    const { chart } = this;
    const several = this.charts[0].series.length > 1;
    const only = (name) =>
      (this.hidden = new Set(this.charts[0].series.map((one) => one.name).filter((one) => one !== name)));
    const row = (series) =>
      html(
        "li",
        {},
        html(
          "label",
          {},
          several &&
            html("input", {
              type: "checkbox",
              "aria-label": `Show ${series.label}`,
              change: this.doing(() => toggle(this.hidden, series.name)),
            }),
          swatch(seriesSwatch(series)),
          html("span", {}, seriesName(series, chart)),
          html("span", { class: "score" }, series.score),
        ),
        several && [
          button("pin", () => this.pin(series.name), { class: "pin", "aria-label": `Pin ${series.label}` }),
          button(
            "only",
            this.doing(() => only(series.name)),
            { "aria-label": `Only ${series.label}` },
          ),
        ],
      );
    this.rows.replaceChildren(...chart.series.map(row));
  }

  /** The legend's rows are changed in place, so that the keyboard keeps its place among them. */
  update() {
    const { chart, view, step } = this;
    chart.series.forEach((series, index) => {
      const row = this.rows.children[index];
      row.classList.toggle("hidden", this.hidden.has(series.name));
      for (const box of row.querySelectorAll("input")) box.checked = !this.hidden.has(series.name);
      row.querySelector(".pin")?.setAttribute("aria-pressed", this.pinned.has(series.name));
      if (this.range)
        row.querySelector(".score").textContent =
          `${series.x[step].toFixed(2)}, ${series.y[step].toFixed(3)}`;
    });
    this.clearPins.disabled = this.pinned.size === 0;
    if (this.range) {
      this.stepName.textContent = `Step ${spelled(chart.steps[step])}`;
      this.range.setAttribute("aria-valuetext", this.stepName.textContent);
    }
    this.header.textContent = this.range
      ? "I(X;T) and I(Y;T) at this step, in bits"
      : chart.scored
        ? "Share of the area attained"
        : "";
    this.key.replaceChildren(...keyOf(chart, view).map(([text, mark]) => html("li", {}, swatch(mark), text)));
    this.caption.textContent = captionOf(chart, view);
    this.draw();
  }

  width() {
    return this.onPaper ? PAPER_WIDTH : Math.max(this.plot.clientWidth, 260);
  }

  /** At the size that it is shown in, so that its text stays readable on a narrow screen. */
  draw() {
    const { view } = this;
    const width = (this.drawnWidth = this.width());
    read([]);
    this.plot.replaceChildren(
      drawChart(this.chart, view, width, this.onPaper ? 400 : Math.min(Math.max(0.9 * width, 360), 480)),
    );
    pointsOf(this.plot, view.lit[0]?.name)[0]?.setAttribute("tabindex", 0);
  }
}

function swatch(mark) {
  return svg("svg", { width: 30, height: 16, "aria-hidden": true }, mark);
}

for (const figure of document.querySelectorAll(".explorer")) new Explorer(figure);
