// The interactive front. Plotly draws the points. Every name is set as textContent, or escaped for Plotly's markup.

// For each matplotlib marker, the Plotly symbol and the legend's glyph.
const MARKERS = {
  o: ["circle", "●"], s: ["square", "■"], "^": ["triangle-up", "▲"], D: ["diamond", "◆"],
  v: ["triangle-down", "▼"], "<": ["triangle-left", "◄"], ">": ["triangle-right", "►"], P: ["cross", "✚"],
  X: ["x", "✖"], "*": ["star", "★"], h: ["hexagon", "⬢"], p: ["pentagon", "⬟"], d: ["diamond-tall", "⧫"],
};
// For each key, the method of Explorer that it calls. Buttons name theirs in data-action.
const KEY_BINDINGS = {
  ArrowLeft: "pinPrevious", ArrowRight: "pinNext", ArrowUp: "pinInPreviousFront", ArrowDown: "pinInNextFront",
  Home: "pinFirst", End: "pinLast", PageUp: "movePageBack", PageDown: "movePageForward", "+": "zoomIn", "=": "zoomIn",
  "-": "zoomOut", 0: "resetView", Escape: "clearPin", c: "copyGenome", C: "copyGenome",
};
const POINTS_PER_PAGE = 20;
const MAX_TOOLTIP_SCORES = 8;

const escapeMarkup = text => text.replace(/[&<>$]/g, character => `&#${character.charCodeAt(0)};`);
const truncateText = (text, maxLength) =>
  [...text].length > maxLength ? `${[...text].slice(0, maxLength - 1).join("")}…` : text;
const createElement = (tag, properties) => Object.assign(document.createElement(tag), properties);
const getMarker = series => MARKERS[series.marker] ?? MARKERS.o;

class Explorer {
  constructor(figure) {
    this.findElement = selector => figure.querySelector(selector);
    const data = JSON.parse(this.findElement("script").textContent);
    this.objectives = data.objectives;
    this.series = data.series;
    // A score below this fraction of its objective's magnitude is rounding error, as in the search.
    this.scoreTolerance = data.score_tolerance;
    this.plot = this.findElement(".plot");
    for (const series of this.series) for (const point of series.points) point.series = series;
    this.points = this.series.flatMap(series => series.points);
    this.extents = this.objectives.map((_, column) => this.computeExtent(column));
    // With one objective, the y axis has a row for each front instead of a second score.
    this.axisColumns = { x: 0, y: this.objectives.length > 1 ? 1 : null };
    this.markedPoints = this.points.filter(point => point.mark);
    this.pinnedPoint = this.points.length === 1 ? this.points[0] : this.markedPoints[0];
    this.findElement(".chart").hidden = this.points.length < 2;
    for (const button of figure.querySelectorAll("button")) button.onclick = () => this[button.dataset.action]();
    this.plot.onkeydown = event => {
      if (!(event.key in KEY_BINDINGS) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this[KEY_BINDINGS[event.key]]();
    };
    if (this.series.length > 1) this.addLegend();
    this.addAxisTitles();
    this.updateCard();
    if (this.points.length > 1) this.initializePlot();
  }

  async initializePlot() {
    await this.resetView();
    this.plot.on("plotly_click", ({ points: [clickedPoint] }) => {
      this.pinPoint(this.series[clickedPoint.data.meta].points[clickedPoint.pointNumber]);
      this.plot.focus({ preventScroll: true });
    });
    this.plot.on("plotly_doubleclick", () => this.resetView());
  }

  addLegend() {
    for (const series of this.series) {
      const checkbox = createElement("input", { type: "checkbox", checked: true });
      checkbox.onchange = () => {
        series.isHidden = !checkbox.checked;
        if (this.pinnedPoint?.series.isHidden) this.clearPin();
        this.drawPlot();
      };
      const glyph = createElement("span", { textContent: getMarker(series)[1], ariaHidden: "true" });
      glyph.style.color = series.color;
      const label = createElement("label");
      label.append(checkbox, glyph, series.label + (series.points.length ? "" : " (no points)"));
      this.findElement(".legend").append(label);
    }
  }

  addAxisTitles() {
    for (const [axis, ariaLabel] of [["x", "Horizontal axis"], ["y", "Vertical axis"]]) {
      const container = this.findElement(`.axis.${axis}`);
      if (this.objectives.length < 3) {
        container.textContent = this.objectives[this.axisColumns[axis]]?.title ?? "";
        continue;
      }
      const dropdown = createElement("select", { ariaLabel });
      dropdown.append(...this.objectives.map(objective => new Option(objective.title)));
      dropdown.selectedIndex = this.axisColumns[axis];
      dropdown.onchange = () => {
        this.axisColumns[axis] = dropdown.selectedIndex;
        this.resetView();
      };
      container.append(dropdown);
    }
  }

  computeExtent(column) {
    const scores = this.points.map(point => point.scores[column]).sort((a, b) => a - b);
    return { min: scores[0], max: scores.at(-1), medianMagnitude: Math.abs(scores[scores.length >> 1]) };
  }

  getCoordinate(point, axis) {
    const column = this.axisColumns[axis];
    return column === null ? -this.series.indexOf(point.series) : point.scores[column];
  }

  computeFullRange(axis) {
    if (this.axisColumns[axis] === null) return [0.5 - this.series.length, 0.5];
    const { min, max } = this.extents[this.axisColumns[axis]];
    const magnitude = Math.max(Math.abs(min), Math.abs(max));
    const margin = max - min > 1e-9 * magnitude ? (max - min) / 20 : magnitude / 10 || 1;
    return [min - margin, max + margin];
  }

  formatScores(point) {
    return point.scores.map((score, column) => {
      const isRoundingError = Math.abs(score) < this.scoreTolerance * this.extents[column].medianMagnitude;
      const roundedScore = isRoundingError ? 0 : Number(score.toPrecision(7));
      const errorText = point.errors ? ` ± ${Number(point.errors[column].toPrecision(2))}` : "";
      return `${this.objectives[column].name} ${roundedScore}${errorText}`;
    });
  }

  formatTooltip(point) {
    const lines = [point.series.label, ...this.formatScores(point).slice(0, MAX_TOOLTIP_SCORES)];
    return lines.map(line => escapeMarkup(truncateText(line, 40))).join("<br>");
  }

  buildTrace(points, style) {
    const [x, y] = ["x", "y"].map(axis => points.map(point => this.getCoordinate(point, axis)));
    return { type: "scatter", mode: "markers", x, y, hoverinfo: "skip", ...style };
  }

  buildTraces() {
    const frontTraces = this.series.map((series, seriesIndex) => {
      series.tooltips ??= series.points.map(point => this.formatTooltip(point));
      const symbol = getMarker(series)[0] + (this.series.length > 1 ? "-open" : "");
      const marker = { symbol, color: series.color, size: series.points.length > 100 ? 6 : 9 };
      return this.buildTrace(series.points, {
        marker, meta: seriesIndex, text: series.tooltips, hoverinfo: "text", visible: !series.isHidden,
      });
    });
    const visibleMarks = this.markedPoints.filter(point => !point.series.isHidden);
    const markTrace = this.buildTrace(visibleMarks, {
      marker: { symbol: "circle-open", color: "#000", size: 22 }, cliponaxis: false, mode: "markers+text",
      text: visibleMarks.map(point => escapeMarkup(point.mark)), textposition: "top center",
    });
    return [...frontTraces.reverse(), markTrace];
  }

  // The circle around the pinned point is a shape, which Plotly can move without redrawing every point.
  buildPinShape() {
    const point = this.pinnedPoint;
    const [xanchor, yanchor] = ["x", "y"].map(axis => point ? this.getCoordinate(point, axis) : 0);
    return {
      type: "circle", xsizemode: "pixel", ysizemode: "pixel", x0: -8, x1: 8, y0: -8, y1: 8, xanchor, yanchor,
      line: { color: "#000", width: 2.5 }, visible: Boolean(point),
    };
  }

  drawPlot(ranges = this.getRanges()) {
    const buildAxis = range => ({ range, zeroline: false, showline: true, automargin: true, exponentformat: "e" });
    const frontTicks = this.axisColumns.y !== null ? {} : {
      tickvals: this.series.map((_, index) => -index), fixedrange: true,
      ticktext: this.series.map(series => escapeMarkup(truncateText(series.label, 16))),
    };
    const layout = {
      xaxis: buildAxis(ranges.x), yaxis: { ...buildAxis(ranges.y), ...frontTicks },
      margin: { l: 40, r: 12, t: 8, b: 28 }, shapes: [this.buildPinShape()], showlegend: false, hovermode: "closest",
      font: { family: "system-ui, sans-serif" },
      // On a touch screen, dragging must scroll the page.
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    };
    const config = { displayModeBar: false, responsive: true, doubleClick: false, showTips: false };
    return Plotly.react(this.plot, this.buildTraces(), layout, config);
  }

  getRanges() {
    return { x: this.plot.layout.xaxis.range, y: this.plot.layout.yaxis.range };
  }

  updateCard() {
    const point = this.pinnedPoint;
    this.findElement(".prompt").hidden = Boolean(point);
    this.findElement(".pinned").hidden = !point;
    if (!point) return;
    const markText = point.mark ? ` (${point.mark})` : "";
    this.findElement(".origin").textContent = `${point.series.label}, ${point.origin}${markText}`;
    this.findElement(".scores").textContent = this.formatScores(point).join(", ");
    this.findElement(".rules").textContent = point.rules ?? "";
    this.findElement(".copying").hidden = !point.genome;
    this.findElement(".genome").textContent = point.genome ?? "";
    this.findElement(".copied").textContent = "";
  }

  // Pin `point`, or nothing if it is undefined. Center each axis whose range excludes it.
  pinPoint(point) {
    this.pinnedPoint = point;
    this.updateCard();
    const { xanchor, yanchor, visible } = this.buildPinShape();
    const changes = { "shapes[0].xanchor": xanchor, "shapes[0].yanchor": yanchor, "shapes[0].visible": visible };
    for (const [axis, [min, max]] of point ? Object.entries(this.getRanges()) : []) {
      const center = this.getCoordinate(point, axis);
      const halfSpan = (max - min) / 2;
      if (center < min || center > max) changes[`${axis}axis.range`] = [center - halfSpan, center + halfSpan];
    }
    Plotly.relayout(this.plot, changes);
  }

  getVisibleFronts() {
    return this.series.filter(series => !series.isHidden && series.points.length);
  }

  // Move the pin by `offset` points along its front, in the order of the x axis.
  movePin(offset) {
    const series = this.pinnedPoint?.series ?? this.getVisibleFronts()[0];
    if (!series) return;
    const points = [...series.points].sort((a, b) => this.getCoordinate(a, "x") - this.getCoordinate(b, "x"));
    const currentIndex = this.pinnedPoint ? points.indexOf(this.pinnedPoint) : offset > 0 ? -1 : points.length;
    this.pinPoint(points[Math.max(0, Math.min(points.length - 1, currentIndex + offset))]);
  }

  // Move the pin by `offset` fronts, to the point with the nearest x coordinate.
  switchFront(offset) {
    if (!this.pinnedPoint) return this.movePin(1);
    const fronts = this.getVisibleFronts();
    if (fronts.length < 2) return;
    const { points } = fronts.at((fronts.indexOf(this.pinnedPoint.series) + offset) % fronts.length);
    const getDistance = point => Math.abs(this.getCoordinate(point, "x") - this.getCoordinate(this.pinnedPoint, "x"));
    this.pinPoint(points.reduce((nearest, point) => getDistance(point) < getDistance(nearest) ? point : nearest));
  }

  // Scale the ranges by `factor` around the pinned point, or else the most central point, so the view is never empty.
  scaleView(factor) {
    const ranges = this.getRanges();
    const getFraction = (point, axis) =>
      (this.getCoordinate(point, axis) - ranges[axis][0]) / (ranges[axis][1] - ranges[axis][0]);
    const getDistance = point => Math.hypot(getFraction(point, "x") - 0.5, getFraction(point, "y") - 0.5);
    const visiblePoints = this.getVisibleFronts().flatMap(series => series.points);
    const anchorPoint = this.pinnedPoint ?? visiblePoints.sort((a, b) => getDistance(a) - getDistance(b))[0];
    if (!anchorPoint) return;
    for (const axis of this.axisColumns.y === null ? ["x"] : ["x", "y"]) {
      const anchor = this.getCoordinate(anchorPoint, axis);
      ranges[axis] = ranges[axis].map(limit => anchor + (limit - anchor) * factor);
    }
    this.drawPlot(ranges);
  }

  pinPrevious() { this.movePin(-1); }
  pinNext() { this.movePin(1); }
  movePageBack() { this.movePin(-POINTS_PER_PAGE); }
  movePageForward() { this.movePin(POINTS_PER_PAGE); }
  pinFirst() { this.movePin(-Infinity); }
  pinLast() { this.movePin(Infinity); }
  pinInPreviousFront() { this.switchFront(-1); }
  pinInNextFront() { this.switchFront(1); }
  zoomIn() { this.scaleView(0.5); }
  zoomOut() { this.scaleView(2); }
  clearPin() { this.pinPoint(undefined); }
  resetView() { return this.drawPlot({ x: this.computeFullRange("x"), y: this.computeFullRange("y") }); }

  async copyGenome() {
    if (!this.pinnedPoint?.genome) return;
    try {
      // The command line would parse a leading minus sign as an option, and it ignores a space before it.
      await navigator.clipboard.writeText(this.pinnedPoint.genome.replace(/^-/, " -"));
      this.findElement(".copied").textContent = "Copied.";
    } catch {
      getSelection().selectAllChildren(this.findElement(".genome"));
      this.findElement(".copied").textContent = "The browser refused. The genome is selected: copy it from here.";
    }
  }
}

// A study may have dozens of explorers, so each is initialized when it is near the viewport, or before printing.
const pendingFigures = new Set(document.querySelectorAll(".explorer"));
const initializeFigure = figure => pendingFigures.delete(figure) && new Explorer(figure);
const observer = new IntersectionObserver(
  entries => entries.filter(entry => entry.isIntersecting).forEach(entry => initializeFigure(entry.target)),
  { rootMargin: "1500px" },
);
pendingFigures.forEach(figure => observer.observe(figure));
addEventListener("beforeprint", () => pendingFigures.forEach(initializeFigure));
