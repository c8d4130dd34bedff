// Draws the inputs' outlines, the coordinate grid and the go-to mark over the sky.

import { formatDec, formatRA, roundSteps, signed } from "./angles.js";
import { RADIAN, separation, toVector, wrap } from "./sphere.js";

const GRID_SPACING = 110; // the least distance between grid lines, in pixels
const GRID_SAMPLES = 48;

export class Overlay {
  outlines = false;
  grid = false;
  mark = null; // the direction that the user went to
  chosen = null; // the source that the user went to

  constructor(canvas, sky, sources) {
    Object.assign(this, { canvas, sky, sources, pen: canvas.getContext("2d") });
  }

  draw() {
    const { width, height } = this.sky;
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = "12px system-ui, sans-serif";
    this.pen.lineJoin = "round";
    if (this.grid) this.#drawGrid();
    if (this.outlines) this.#drawOutlines(this.sources, "rgb(255 196 110 / 70%)", 1);
    if (this.chosen) this.#drawOutlines([this.chosen], "#8fc4ff", 2);
    if (this.mark) this.#drawMark();
  }

  // trace adds a line through the directions to the path, and returns its points in the window.
  #trace(directions) {
    const points = directions.map((direction) => this.sky.toScreen(direction));
    points.forEach((point, i) => point && (points[i - 1] ? this.pen.lineTo(...point) : this.pen.moveTo(...point)));
    return points;
  }

  #stroke(colour, width) {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: width });
    this.pen.stroke();
  }

  #label(text, [x, y], colour) {
    Object.assign(this.pen, { textAlign: "center", textBaseline: "middle", fillStyle: colour, strokeStyle: "rgb(0 0 0 / 70%)", lineWidth: 3 });
    this.pen.strokeText(text, x, y);
    this.pen.fillText(text, x, y);
  }

  #drawOutlines(sources, colour, width) {
    const { view, reach, degreesPerPixel } = this.sky;
    const centre = toVector(view.lon, view.lat);
    const near = sources.filter((source) => separation(centre, source.centre) < reach + source.radius);
    this.pen.beginPath();
    for (const source of near) this.#trace([...source.corners, source.corners[0]]);
    this.#stroke(colour, width);

    const taken = [];
    for (const source of near) {
      const point = this.sky.toScreen(source.centre);
      const across = source.radius / degreesPerPixel;
      if (!point || across < 60) continue;
      const half = this.pen.measureText(source.name).width / 2;
      if (taken.some(([x, y, h]) => Math.abs(x - point[0]) < h + half + 6 && Math.abs(y - point[1]) < 16)) continue;
      taken.push([...point, half]);
      this.#label(source.name, point, "#ffdcaa");
    }
  }

  #drawGrid() {
    const { view, reach, degreesPerPixel, planet } = this.sky;
    const [south, north] = [Math.max(-90, view.lat - reach), Math.min(90, view.lat + reach)];
    const aroundPole = south === -90 || north === 90;
    const cosine = Math.cos(view.lat / RADIAN);
    const halfWidth = aroundPole ? 180 : Math.asin(Math.sin(reach / RADIAN) / cosine) * RADIAN;
    const [west, east] = [view.lon - halfWidth, view.lon + halfWidth];

    const least = GRID_SPACING * degreesPerPixel;
    const stepOver = (size, unit) => Math.min(30, unit * (roundSteps.findLast((step) => step * unit >= size) ?? 30));
    const latStep = stepOver(least, 1);
    const lonStep = stepOver(least / Math.max(cosine, Math.sin(reach / RADIAN) / 2), planet ? 1 : 15);
    const multiples = (lo, hi, step) => Array.from({ length: Math.floor(hi / step) - Math.floor(lo / step) }, (_, i) => (Math.floor(lo / step) + 1 + i) * step);
    const samples = (lo, hi, count) => Array.from({ length: count + 1 }, (_, i) => lo + ((hi - lo) * i) / count);
    const short = (text) => text.replace(/\.?0+$/, (zeros) => (text.includes(".") ? "" : zeros)).replace(/:00$/, "");

    this.pen.beginPath();
    const labels = [];
    for (const lon of multiples(west, east, lonStep)) {
      const line = this.#trace(samples(south, north, GRID_SAMPLES).map((lat) => toVector(lon, lat)));
      const text = planet ? short(signed(wrap(lon + 180) - 180, 4)) + "°" : short(formatRA(wrap(lon), 3));
      labels.push([text, crossing(line, 1, 100)]);
    }
    for (const lat of multiples(south, north, latStep)) {
      const line = this.#trace(samples(west, east, GRID_SAMPLES * (aroundPole ? 4 : 1)).map((lon) => toVector(lon, lat)));
      labels.push([planet ? short(signed(lat, 4)) + "°" : short(formatDec(lat, 2)), crossing(line, 0, 52)]);
    }
    this.#stroke("rgb(143 196 255 / 35%)", 1);
    for (const [text, point] of labels) if (point) this.#label(text, point, "#b9d9ff");
  }

  #drawMark() {
    const point = this.sky.toScreen(this.mark);
    if (!point) return;
    this.pen.beginPath();
    for (const [dx, dy] of [[1, 0], [-1, 0], [0, 1], [0, -1]]) {
      this.pen.moveTo(point[0] + 14 * dx, point[1] + 14 * dy);
      this.pen.lineTo(point[0] + 26 * dx, point[1] + 26 * dy);
    }
    this.#stroke("#8fc4ff", 2);
  }
}

// crossing is the first point of a line whose coordinate on the axis (0 for x) has the given value.
function crossing(points, axis, value) {
  for (let i = 1; i < points.length; i++) {
    const [a, b] = [points[i - 1], points[i]];
    if (a && b && a[axis] < value !== b[axis] < value) {
      const t = (value - a[axis]) / (b[axis] - a[axis]);
      return a.map((c, k) => c + (b[k] - c) * t);
    }
  }
  return null;
}
