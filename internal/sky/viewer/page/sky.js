// Sky drives the WorldWide Telescope engine. No other file touches it.

import { RADIAN, clamp, dot, separation, toLonLat, toVector, wrap } from "./sphere.js";

const { HipsProperties, Imageset, Matrix3d, ScaleTypes, Settings, Tile, TileCache, WWTControl, WWTControlBuilder } = window.wwtlib;

// The height of the view in degrees for each unit of the engine's zoom.
const SKY_DEGREES = RADIAN / 343.774;
const GROUND_DEGREES = (4 / 180) * 2 * Math.tan(Math.PI / 8) * RADIAN;

const LARGEST_PIXEL = 24; // how far, in screen pixels, zooming in may blow up an image pixel

export class Sky {
  #control = WWTControl.singleton;
  #context;
  #before;
  #split = 0;
  #flight = null;
  #framePending = false;
  #onFrame;
  #matrix;
  #isHiPS;
  #waiting = false;

  // imageset is a WTML's ImageSet element, whose addresses start at folder, and pixels is how many cover the sphere
  // at level 0. onFrame is called after every frame.
  constructor(elementId, { imageset, folder, pixels }, planet, onFrame) {
    this.planet = planet;
    this.#onFrame = onFrame;
    this.#drawAtFullResolution(document.getElementById(elementId));
    const builder = new WWTControlBuilder(elementId);
    // The engine calls its home server unless both of these are set.
    builder.freestandingMode(new URL("viewer/assets", location).href);
    this.#control.freestandingMode = true;
    builder.create();
    this.#context = this.#control.renderContext;
    if (!this.#context.gl) throw new Error("This browser has no WebGL. Turn on hardware acceleration, or try another browser.");

    const settings = Settings.get_globalSettings();
    settings.set_smoothPan(false);
    settings.set_showSolarSystem(false);
    settings.set_showCrosshairs(false);

    const layer = (folder) => {
      const copy = imageset.cloneNode(true);
      copy.setAttribute("Url", new URL(folder, location).href + imageset.getAttribute("Url"));
      return Imageset.fromXMLNode(copy);
    };
    const after = layer(folder);
    this.#isHiPS = imageset.getAttribute("Projection") === "Healpix";
    if (this.#isHiPS) this.#awaitProperties(after);
    this.#before = layer("before/");
    this.#context.set_backgroundImageset(after);
    this.#drawSideBySide();

    this.levels = after.get_levels();
    this.pixelSize = (Math.sqrt((4 * Math.PI) / pixels) * RADIAN) / 2 ** this.levels;
    this.maxField = planet ? 260 : 100;
    this.#control.set_zoomMax(this.maxField / this.#degreesPerZoom);
    this.canvas = this.#control.canvas;
    new ResizeObserver(() => this.redraw()).observe(this.canvas.parentNode);
    this.#listen();
  }

  // The engine makes its canvas as large as it is told that the parent is, and takes moves in the canvas's pixels.
  #drawAtFullResolution(parent) {
    Object.defineProperties(parent, {
      clientWidth: { get: () => Math.round(parent.offsetWidth * devicePixelRatio) },
      clientHeight: { get: () => Math.round(parent.offsetHeight * devicePixelRatio) },
    });
    const move = this.#control.move.bind(this.#control);
    this.#control.move = (dx, dy) => move(dx * devicePixelRatio, dy * devicePixelRatio);
  }

  // The engine asks for no tile of a HiPS until it has the properties.
  #awaitProperties(imageset) {
    const properties = new HipsProperties(imageset);
    imageset.set_hipsProperties(properties);
    imageset.get_fitsProperties().scaleType = ScaleTypes.squareRoot;
    imageset.get_fitsProperties().colorMapName = "gray";
    this.#waiting = true;
    properties.setDownloadCompleteListener(() => {
      this.#waiting = false;
      this.redraw();
    });
  }

  // All sizes and points of the window are in CSS pixels.
  get width() { return this.canvas.parentNode.offsetWidth; }
  get height() { return this.canvas.parentNode.offsetHeight; }

  get #degreesPerZoom() { return this.planet ? GROUND_DEGREES : SKY_DEGREES; }
  get #minField() { return Math.min(this.maxField, (this.pixelSize * this.height) / LARGEST_PIXEL); }

  // view is the centre and the height of what is shown, in degrees.
  get view() {
    const { lng, lat, zoom } = this.#context.targetCamera;
    return { lon: wrap(this.planet ? lng : -lng), lat, field: zoom * this.#degreesPerZoom };
  }

  set view({ lon, lat, field }) {
    const camera = this.#context.targetCamera;
    camera.lng = wrap(this.planet ? lon : -lon);
    camera.lat = clamp(lat, -90, 90);
    camera.zoom = clamp(field, this.#minField, this.maxField) / this.#degreesPerZoom;
    this.#context.viewCamera = camera.copy();
    this.redraw();
  }

  // attitude is how far the view is turned from north up, and tilted from straight down, in degrees.
  get attitude() {
    const { rotation, angle } = this.#context.targetCamera;
    return { rotation: rotation * RADIAN, tilt: angle * RADIAN };
  }

  set attitude({ rotation, tilt }) {
    Object.assign(this.#context.targetCamera, { rotation: rotation / RADIAN, angle: clamp(tilt, -87, 0) / RADIAN });
    this.#context.viewCamera = this.#context.targetCamera.copy();
    this.redraw();
  }

  // split is the share of the window, from the left, that shows the image without seam correction.
  get split() { return this.#split; }
  set split(share) {
    this.#split = clamp(share, 0, 1);
    this.redraw();
  }

  // level is the deepest level that the last frame wanted.
  get level() {
    // The engine does not count the orders of a HiPS; this is its rule for them.
    const wanted = this.#isHiPS ? Math.ceil(Math.log2(900 / this.#context.get_fovScale())) - 1 : Math.max(1, Tile.deepestLevel);
    return clamp(wanted, 0, this.levels);
  }

  // degreesPerPixel is the scale at the centre of the window.
  get degreesPerPixel() {
    const { field } = this.view;
    return (this.planet ? field : 2 * Math.tan(field / 2 / RADIAN) * RADIAN) / this.height;
  }

  // reach is an angle from the centre beyond which nothing is shown.
  get reach() {
    const halfDiagonal = (this.degreesPerPixel * Math.hypot(this.width, this.height)) / 2;
    return this.planet ? Math.min(90, 2 * halfDiagonal) : Math.atan(halfDiagonal / RADIAN) * RADIAN;
  }

  // toScreen is where a direction lies in the window, or null if it is behind the camera or the planet.
  toScreen(direction) {
    const [x, z, y] = this.planet ? [-direction[0], -direction[1], direction[2]] : direction;
    const { centre, horizon, m } = this.#matrix;
    if (dot(direction, centre) < horizon) return null;
    const w = x * m.get_m14() + y * m.get_m24() + z * m.get_m34() + m.get_m44();
    const u = (x * m.get_m11() + y * m.get_m21() + z * m.get_m31() + m.get_m41()) / w;
    const v = (x * m.get_m12() + y * m.get_m22() + z * m.get_m32() + m.get_m42()) / w;
    return [((1 + u) * this.width) / 2, ((1 - v) * this.height) / 2];
  }

  // fromScreen is the position under a point of the window, or null beside a planet.
  fromScreen(x, y) {
    const point = this.#control.getCoordinatesForScreenPoint(x * devicePixelRatio, y * devicePixelRatio);
    return point && { lon: wrap(this.planet ? point.x : point.x * 15), lat: point.y };
  }

  pan(dx, dy) {
    this.#flight = null;
    this.#control.move(dx, dy);
    this.redraw();
  }

  // zoom multiplies the field by factor, and keeps in place the point (x, y) of the window if one is given.
  zoom(factor, x, y) {
    if (x === undefined) this.#flight?.(Infinity); // the centre that is meant is the flight's end
    this.#flight = null;
    const anchor = x === undefined ? null : this.fromScreen(x, y);
    this.view = { ...this.view, field: this.view.field * factor };
    this.#setMatrices();
    // Near a pole, a small slip of the anchor would spin the view.
    for (let pass = 0; anchor && pass < 3 && Math.abs(anchor.lat) < 90 - this.view.field / 4; pass++) {
      const now = this.fromScreen(x, y);
      if (!now) break;
      const { lon, lat, field } = this.view;
      this.view = { lon: lon + anchor.lon - now.lon, lat: lat + anchor.lat - now.lat, field };
      this.#setMatrices();
    }
  }

  // flyTo glides to a view, rising on the way by enough to see both ends.
  flyTo(to) {
    this.attitude = { rotation: 0, tilt: 0 };
    const from = this.view;
    const [a, b] = [toVector(from.lon, from.lat), toVector(to.lon, to.lat)];
    const [low, high] = [Math.log(from.field), Math.log(clamp(to.field, this.#minField, this.maxField))];
    const rise = Math.max(0, Math.log(Math.min(separation(a, b), this.maxField)) - (low + high) / 2);
    const duration = matchMedia("(prefers-reduced-motion)").matches ? 1 : 700 + 200 * rise;
    const start = performance.now();
    const ease = (t) => t * t * (3 - 2 * t);
    this.#flight = (now = performance.now()) => {
      const t = ease(Math.min(1, (now - start) / duration));
      const along = ease(ease(t));
      const field = Math.exp(low + (high - low) * t + rise * Math.sin(Math.PI * t));
      this.view = t === 1 ? to : { ...toLonLat(a.map((c, i) => c + (b[i] - c) * along)), field };
      if (t === 1) this.#flight = null;
    };
    this.redraw();
  }

  // redraw asks for a frame. The engine's own loop would keep a core busy while nothing changes.
  redraw() {
    document.body.dataset.state = "busy";
    if (this.#framePending) return;
    this.#framePending = true;
    requestAnimationFrame(() => this.#frame());
  }

  #frame() {
    this.#flight?.();
    this.#framePending = false;
    this.#control.set_zoomMin(this.#minField / this.#degreesPerZoom);
    this.#control.renderOneFrame();
    this.#setMatrices();
    TileCache.purgeLRU();
    const freeThreads = TileCache.openThreads;
    if (this.#flight) this.redraw();
    else if (TileCache.get_queueCount()) this.#redrawOnTile(freeThreads);
    else if (!this.#waiting) document.body.dataset.state = "ready";
    this.#onFrame();
  }

  // The engine has no event for a tile's arrival, but it then frees a download thread.
  #redrawOnTile(freeThreads) {
    const downloading = Object.values(TileCache._queue).some((tile) => tile.requestPending);
    if (TileCache.openThreads !== freeThreads || !downloading) this.redraw();
    else setTimeout(() => this.#framePending || this.#redrawOnTile(freeThreads), 15);
  }

  #setMatrices() {
    const context = this.#context;
    if (this.planet) context._setupMatricesLand3d();
    else context.setupMatricesSpace3d(context.width, context.height);
    const { lon, lat } = this.view;
    this.#matrix = {
      m: Matrix3d.multiplyMatrix(Matrix3d.multiplyMatrix(context.get_world(), context.get_view()), context.get_projection()),
      centre: toVector(lon, lat),
      horizon: this.planet ? 1 / context.cameraPosition.length() : 0.02,
    };
  }

  #drawSideBySide() {
    const context = this.#context;
    const { gl } = context;
    const draw = context.drawImageSet.bind(context);
    context.drawImageSet = (after, opacity) => {
      const border = Math.round(this.#split * context.width);
      gl.enable(gl.SCISSOR_TEST);
      for (const [layer, left, right] of [[this.#before, 0, border], [after, border, context.width]]) {
        if (left === right) continue;
        gl.scissor(left, 0, right - left, context.height);
        draw(layer, opacity);
      }
      gl.disable(gl.SCISSOR_TEST);
    };
  }

  #listen() {
    // The engine handles dragging and pinching; the picture only has to follow.
    const follow = (event) => {
      if (event.type === "mousemove" && !event.buttons) return;
      this.#flight = null;
      this.redraw();
    };
    for (const type of ["mousemove", "touchmove", "gesturechange"]) window.addEventListener(type, follow, true);

    const frame = this.canvas.parentNode;
    frame.addEventListener("wheel", (event) => {
      event.preventDefault();
      event.stopPropagation();
      const pixels = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 5 : 1);
      this.zoom(Math.exp(clamp(pixels, -250, 250) / 400), event.offsetX, event.offsetY);
    }, { capture: true, passive: false });
    frame.addEventListener("DOMMouseScroll", (event) => event.stopPropagation(), true);
    frame.addEventListener("dblclick", (event) => {
      const position = this.fromScreen(event.offsetX, event.offsetY);
      if (position) this.flyTo({ ...position, field: this.view.field / 3 });
    });
  }
}
