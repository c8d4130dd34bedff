// Ties the page's controls to the sky. The address's fragment holds the view, so that it can be shared.

import { formatDec, formatRA, formatSize, parsePosition, roundSteps, signed } from "./angles.js";
import { Coverage } from "./coverage.js";
import { Overlay } from "./overlay.js";
import { Probe, watchServer } from "./server.js";
import { Sky } from "./sky.js";
import { cap, toGalactic, toVector, wrap } from "./sphere.js";

const MAX_SUGGESTIONS = 30;
const MAX_SOURCES = 3; // named under the pointer
const BAR_PIXELS = 150;
const MARGIN = 1.15; // around something that should fill the window

const $ = (id) => document.getElementById(id);
const press = (id, pressed) => $(id).setAttribute("aria-pressed", pressed);

const significant = (value) => String(+value.toPrecision(6));

function fail(message) {
  Object.assign($("failure"), { textContent: message, hidden: false });
}

async function fetchText(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url}: the server answered ${response.status}. Is the whole folder there?`);
  return response.text();
}

class Viewer {
  #pointer = null;
  #addressTimer;

  constructor(scene, pyramid) {
    this.scene = scene;
    this.tier = pyramid.tier;
    this.sources = scene.sources.filter(({ outline }) => outline?.length).map(({ name, outline }) => {
      const corners = outline.map(([lon, lat]) => toVector(lon, lat));
      return { name, corners, ...cap(corners) };
    });
    this.places = [...scene.fields.map(({ center: [lon, lat], size }, i) => ({ name: `Field ${i + 1}`, lon, lat, radius: size / 2 })), ...this.sources];
    this.coverage = new Coverage(scene, this.sources);
    this.probe = scene.pixels && new Probe(() => this.#showPosition());
    this.sky = new Sky("sky", pyramid, scene.planet, () => this.#update());
    this.overlay = new Overlay($("overlay"), this.sky, this.sources);
    this.#describe();
    this.#bindButtons();
    this.#bindDivider();
    this.#bindGoTo();
    this.#bindKeys();
    this.#followAddress();
    window.addEventListener("hashchange", () => this.#followAddress());
    if (scene.instance) this.#watchServer();
  }

  // The engine never asks again for a tile that failed, so the page loads anew; its address holds the view.
  #watchServer() {
    const onStop = () => fail("The server has stopped. Run terasweep view again, and this page will carry on from here.");
    watchServer(this.scene.instance, onStop, () => {
      this.#saveAddress();
      location.reload();
    });
  }

  #describe() {
    const { scene, sky } = this;
    document.title = `${scene.name} · terasweep`;
    $("name").textContent = scene.name;
    const inputs = scene.sources.length && `${scene.sources.length.toLocaleString("en")} input${scene.sources.length > 1 ? "s" : ""}`;
    $("summary").textContent = [inputs, `${this.tier} ${sky.levels}`, `${formatSize(sky.pixelSize)} a pixel`].filter(Boolean).join(" · ");
    Object.assign($("report"), { href: scene.report, hidden: !scene.report });
    Object.assign($("other"), { textContent: this.tier === "level" ? "HiPS" : "TOAST", hidden: !(scene.toast && scene.hips) });
    $("modes").hidden = !scene.before;
    $("outlines").hidden = !this.sources.length;
    $("target").placeholder = scene.planet ? "Go to longitude, latitude or a name" : "Go to RA Dec, or an input's name";
  }

  // framing is the view that a place fills.
  #framing({ lon, lat, radius }) {
    const { width, height } = this.sky;
    const field = 2 * radius * MARGIN * Math.max(1, height / width);
    return { lon, lat, field: Math.min(field, this.scene.planet ? 170 : 70) };
  }

  #bindButtons() {
    const { sky, overlay } = this;
    const toggle = (layer) => () => {
      overlay[layer] = !overlay[layer];
      sky.redraw();
    };
    const actions = {
      before: () => (sky.split = 1),
      compare: () => (sky.split = 0.5),
      after: () => (sky.split = 0),
      outlines: toggle("outlines"),
      grid: toggle("grid"),
      home: () => this.#goTo(this.places[0], {}),
      in: () => sky.zoom(1 / 2),
      out: () => sky.zoom(2),
    };
    for (const [id, action] of Object.entries(actions)) $(id).addEventListener("click", action);
    const track = (pointer) => {
      this.#pointer = pointer;
      this.#showPosition();
    };
    sky.canvas.addEventListener("pointermove", (event) => track([event.offsetX, event.offsetY]));
    sky.canvas.addEventListener("pointerleave", () => track(null));
  }

  #bindDivider() {
    const divider = $("divider");
    const moveTo = (share) => (this.sky.split = Math.min(0.98, Math.max(0.02, share)));
    divider.addEventListener("pointerdown", (event) => divider.setPointerCapture(event.pointerId));
    divider.addEventListener("pointermove", (event) => divider.hasPointerCapture(event.pointerId) && moveTo(event.clientX / innerWidth));
    divider.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -0.02, ArrowRight: 0.02 }[event.key];
      if (!step) return;
      event.stopPropagation();
      moveTo(this.sky.split + step);
    });
  }

  #bindGoTo() {
    const input = $("target");
    const matches = () => this.places.filter(({ name }) => name.toLowerCase().includes(input.value.trim().toLowerCase()));
    const suggest = () => $("places").replaceChildren(...matches().slice(0, MAX_SUGGESTIONS).map(({ name }) => new Option(name)));
    suggest();
    input.addEventListener("input", () => {
      $("complaint").hidden = true;
      suggest();
    });
    $("goto").addEventListener("submit", (event) => {
      event.preventDefault();
      const text = input.value.trim();
      if (!text) return;
      const named = this.places.find(({ name }) => name.toLowerCase() === text.toLowerCase());
      const position = !named && parsePosition(text, this.scene.planet);
      const place = named ?? (position || matches()[0]);
      $("complaint").hidden = Boolean(place);
      if (!place) {
        const forms = this.scene.planet ? "“11.6, 48.1” or “48.1 N 11.6 E”" : "“05:35:17 -05:23:28”, “83.82, -5.39” or “G 209.0 -19.4”";
        $("complaint").textContent = `“${text}” is neither a position nor an input's name. Try ${forms}.`;
        return;
      }
      input.blur();
      this.#goTo(place, { mark: position && toVector(position.lon, position.lat), chosen: place.corners && place });
    });
  }

  #goTo(place, { mark = null, chosen = null }) {
    Object.assign(this.overlay, { mark, chosen });
    this.sky.flyTo(place.radius === undefined ? { ...this.sky.view, ...place } : this.#framing(place));
  }

  #bindKeys() {
    const { sky } = this;
    const click = (id) => () => $(id).checkVisibility() && $(id).click();
    const turn = (degrees) => (sky.attitude = { ...sky.attitude, rotation: sky.attitude.rotation + degrees });
    const actions = {
      ArrowLeft: () => sky.pan(80, 0), ArrowRight: () => sky.pan(-80, 0),
      ArrowUp: () => sky.pan(0, 80), ArrowDown: () => sky.pan(0, -80),
      "+": click("in"), "=": click("in"), "-": click("out"),
      b: () => click(sky.split === 1 ? "after" : "before")(),
      c: click("compare"), o: click("outlines"), g: click("grid"), h: click("home"),
      "[": () => turn(-15), "]": () => turn(15),
      "/": () => $("target").select(),
    };
    window.addEventListener("keydown", (event) => {
      const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
      if (!action || event.target === $("target") || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    });
  }

  #followAddress() {
    const wanted = new URLSearchParams(location.hash.slice(1));
    const number = (key, otherwise) => (Number.isFinite(parseFloat(wanted.get(key))) ? parseFloat(wanted.get(key)) : otherwise);
    const seam = this.scene.before && !location.hash && this.scene.seam;
    const home = this.#framing(seam ? { lon: seam.center[0], lat: seam.center[1], radius: seam.size / 2 } : this.places[0]);
    this.sky.view = { lon: number("lon", home.lon), lat: number("lat", home.lat), field: number("field", home.field) };
    this.sky.attitude = { rotation: number("rotation", 0), tilt: number("tilt", 0) };
    this.sky.split = this.scene.before ? number("before", seam ? 0.5 : 0) : 0;
    Object.assign(this.overlay, { outlines: wanted.has("outlines"), grid: wanted.has("grid") });
  }

  #saveAddress() {
    const { view, split, attitude } = this.sky;
    const angles = Object.entries(attitude).map(([name, degrees]) => +degrees.toFixed(2) && `${name}=${+degrees.toFixed(2)}`);
    const parts = [`lon=${+view.lon.toFixed(7)}`, `lat=${+view.lat.toFixed(7)}`, `field=${+view.field.toPrecision(4)}`, ...angles,
      split && `before=${+split.toFixed(2)}`, this.overlay.outlines && "outlines", this.overlay.grid && "grid"];
    history.replaceState(null, "", "#" + parts.filter(Boolean).join("&"));
    $("other").href = (this.tier === "level" ? "?hips" : "?toast") + location.hash;
  }

  #update() {
    const { sky, overlay } = this;
    overlay.draw();
    const comparing = sky.split > 0 && sky.split < 1;
    for (const [id, on] of Object.entries({ before: sky.split === 1, compare: comparing, after: sky.split === 0, outlines: overlay.outlines, grid: overlay.grid })) press(id, on);
    $("divider").hidden = !comparing;
    $("divider").style.left = `${100 * sky.split}%`;
    $("divider").setAttribute("aria-valuenow", Math.round(100 * sky.split));

    const length = roundSteps.find((step) => step <= BAR_PIXELS * sky.degreesPerPixel) ?? roundSteps.at(-1);
    $("bar").style.width = `${length / sky.degreesPerPixel}px`;
    $("length").textContent = formatSize(length);
    $("level").textContent = `${this.tier} ${sky.level} of ${sky.levels}`;
    $("empty").hidden = !this.coverage.isEmpty(sky);
    this.#showPosition();

    // Browsers limit how often a page may rewrite its address.
    clearTimeout(this.#addressTimer);
    this.#addressTimer = setTimeout(() => this.#saveAddress(), 300);
  }

  // contentAt is the readout's rows for the value of a pixel, and for the inputs that it comes from.
  #contentAt(position, isBefore) {
    const pixel = this.probe ? this.probe.at(position) : null;
    if (pixel && !pixel.error ? !pixel.values : this.coverage.lacks(position)) return { Value: "no data here" };
    const rows = {};
    if (this.probe) {
      const label = ["Value", isBefore && "before", pixel?.level && `at level ${pixel.level}`].filter(Boolean).join(" ");
      rows[label] = !pixel ? "…" : (pixel.error ?? `${(isBefore ? pixel.before : pixel.values).map(significant).join(", ")} ${pixel.unit}`.trim());
    }
    const source = this.scene.sources[pixel?.source];
    const names = this.coverage.sourcesAt(position).map(({ name }) => name).filter((name) => name !== source?.name);
    const more = names.length > MAX_SOURCES ? [`and ${names.length - MAX_SOURCES} more`] : [];
    if (source) rows.From = source.name;
    if (names.length) rows[source ? "Also in" : "Inputs"] = [...names.slice(0, MAX_SOURCES), ...more].join("\n");
    return rows;
  }

  // showPosition describes what is under the pointer, or else at the centre.
  #showPosition() {
    const { lon, lat } = (this.#pointer && this.sky.fromScreen(...this.#pointer)) || this.sky.view;
    const decimal = (x, y, decimals) => `${x.toFixed(decimals).padStart(decimals + 4)}°  ${signed(y, decimals)}°`;
    const galactic = toGalactic(lon, lat);
    const rows = this.scene.planet
      ? { "Lon, lat": decimal(wrap(lon + 180) - 180, lat, 5) }
      : { "RA, Dec": `${formatRA(lon, 2)} ${formatDec(lat, 1)}`, Degrees: decimal(lon, lat, 5), Galactic: decimal(galactic.lon, galactic.lat, 5) };
    const isBefore = (this.#pointer ? this.#pointer[0] / this.sky.width : 0.5) < this.sky.split;
    const all = { ...this.#contentAt({ lon, lat }, isBefore), ...rows };
    $("readout").ariaBusy = Boolean(this.probe?.busy);
    const cell = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
    $("readout").replaceChildren(...Object.entries(all).flatMap(([name, value]) => [cell("dt", name), cell("dd", value)]));
  }
}

// loadPyramid chooses TOAST, unless the folder has none or the address asks for its HiPS.
async function loadPyramid(scene) {
  const parse = (xml) => new DOMParser().parseFromString(xml, "text/xml").querySelector("ImageSet");
  if (scene.toast && !(scene.hips && new URLSearchParams(location.search).has("hips"))) {
    return { imageset: parse(await fetchText("pyramid/index_rel.wtml")), folder: "pyramid/", tier: "level", pixels: 256 ** 2 };
  }
  const { order, format, tileSide } = scene.hips;
  await fetchText("hips/properties"); // the engine would wait for it in silence
  const imageset = parse(`<ImageSet Name="hips" DataSetType="Sky" BandPass="Visible" Projection="Healpix" BaseTileLevel="0"
    TileLevels="${order}" BaseDegreesPerTile="180" BottomsUp="False" FileType=".${format}" Sparse="True" WidthFactor="1"
    CenterX="0" CenterY="0" Rotation="0" QuadTreeMap="0123" Url="Norder{0}/Dir{1}/Npix{2}"/>`);
  return { imageset, folder: "hips/", tier: "order", pixels: 12 * tileSide ** 2 };
}

try {
  const scene = JSON.parse(await fetchText("viewer/scene.json"));
  const pyramid = await loadPyramid(scene);
  scene.name ||= decodeURIComponent(new URL(".", location).pathname.split("/").at(-2)) || "Sky";
  scene.before &&= pyramid.tier === "level";
  new Viewer(scene, pyramid);
} catch (error) {
  fail(error.message);
  throw error;
}
