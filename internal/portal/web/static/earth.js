// The controls of an earth job. The job file is the one record: each control reads and writes its own key there.
const $ = (id) => document.getElementById(id);
const sides = ["west", "south", "east", "north"];
const plainKeys = ["first", "last", "size"];
const productFields = ["product", "source", "variables"];
const world = "-180 -90 360 180";
const interpreters = { py: "python3 ", r: "Rscript ", jl: "julia ", sh: "bash " };
let text;

// Returns the file's lines, and the range of those in a table; "" is the top of the file.
function locate(table) {
  const lines = text.value.split("\n");
  const from = table ? lines.findIndex((line) => line.trim().startsWith(`[${table}]`)) + 1 : 0;
  if (table && !from) return { lines };
  const next = lines.findIndex((line, i) => i >= from && /^\s*\[+[A-Za-z]/.test(line));
  return { lines, from, to: next < 0 ? lines.length : next };
}

const sets = (key) => (line) => line.split("=")[0].trim() === key;

function get(table, key) {
  const { lines, from = 0, to = 0 } = locate(table);
  return lines.slice(from, to).find(sets(key))?.split("=")[1]?.split("#")[0].trim() ?? "";
}

function append(table, lines) {
  text.value = `${text.value.trimEnd()}\n\n[${table}]\n${lines.join("\n")}\n`.trimStart();
}

// An empty value removes the key.
function set(table, key, value) {
  const { lines, from, to } = locate(table);
  const added = value ? [`${key} = ${value}`] : [];
  if (from === undefined) return value && append(table, added);
  const at = lines.findIndex((line, i) => i >= from && i < to && sets(key)(line));
  const end = Math.max(from, lines.slice(0, to).findLastIndex((line) => line.trim()) + 1);
  lines.splice(at < 0 ? end : at, at < 0 ? 0 : 1, ...added);
  text.value = lines.join("\n");
}

const box = () => sides.map((side) => $(side).valueAsNumber);

function drawBox() {
  const [west, south, east, north] = box().some(isNaN) ? [0, 0, 0, 0] : box();
  const parts = east < west ? [[west, 180], [-180, east]] : [[west, east]];
  $("box").setAttribute("d", parts.map(([from, to]) => `M${from} ${-north}H${to}V${-south}H${from}Z`).join(""));
}

function writeBox() {
  drawBox();
  if (box().some(isNaN)) return;
  set("area", "tiles", "");
  set("area", "box", `[${box().join(", ")}]`);
}

function readAll() {
  for (const key of plainKeys) $(key).value = get("", key).replaceAll('"', "");
  const numbers = get("area", "box").match(/-?[\d.]+/g) ?? [];
  sides.forEach((side, i) => ($(side).value = numbers[i] ?? ""));
  drawBox();
}

function placeOf({ clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform($("map").getScreenCTM().inverse());
  const within = (degrees, most) => Math.round(10 * Math.max(-most, Math.min(most, degrees))) / 10;
  return { lon: within(x, 180), lat: within(-y, 90) };
}

function drag(down) {
  const map = $("map");
  const a = placeOf(down);
  map.setPointerCapture(down.pointerId);
  map.onpointermove = (move) => {
    const b = placeOf(move);
    const edges = [Math.min(a.lon, b.lon), Math.min(a.lat, b.lat), Math.max(a.lon, b.lon), Math.max(a.lat, b.lat)];
    sides.forEach((side, i) => ($(side).value = edges[i]));
    writeBox();
  };
  map.onlostpointercapture = () => (map.onpointermove = null);
}

function zoom() {
  const [west, south, east, north] = box();
  const height = 2 * Math.max(north - south, (east - west) / 2, 2);
  const zoomIn = $("map").getAttribute("viewBox") === world && height < 180;
  const near = `${(west + east) / 2 - height} ${-(south + north + height) / 2} ${2 * height} ${height}`;
  $("map").setAttribute("viewBox", zoomIn ? near : world);
  $("zoom").textContent = zoomIn ? "Whole world" : "Zoom in";
}

// A product that is typed but not added would be left out in silence, so the browser then refuses to submit.
function remindToAdd() {
  $("product").setCustomValidity($("product").value.trim() ? "Press Add product, or clear this field." : "");
}

function addOnEnter(event) {
  if (event.key !== "Enter") return;
  event.preventDefault();
  addProduct();
}

function addProduct() {
  const fields = productFields.map($);
  const empty = fields.find((field) => !field.value.trim());
  if (empty) return empty.focus();
  const [name, source, variables] = fields.map((field) => field.value.trim());
  const names = variables.split(",").filter((variable) => variable.trim()).map((variable) => JSON.stringify(variable.trim()));
  const key = /^[\w-]+$/.test(name) ? name : JSON.stringify(name);
  append(`products.${key}`, [`source = ${JSON.stringify(source)}`, `variables = [${names.join(", ")}]`]);
  fields.forEach((field) => (field.value = ""));
  remindToAdd();
  writePrograms();
}

// A program is called with each product's tile, or with the list of tiles, and then its output.
async function writePrograms() {
  const products = [...text.value.matchAll(/^\s*\[products\."?([^\]"]+)"?\]/gm)].map((match) => `{${match[1]}}`);
  for (const [stage, inputs] of [["derive", products.join(" ")], ["summarise", "{list}"]]) {
    const file = $(stage).files[0];
    if (!file) continue;
    const { name } = file;
    const startsItself = (await file.slice(0, 5).text()).startsWith("#!");
    const interpreter = startsItself ? "" : (interpreters[name.split(".").pop().toLowerCase()] ?? "");
    const path = /^[\w.-]+$/.test(name) ? `./${name}` : `'./${name.replaceAll("'", "'\\''")}'`;
    set(stage, "command", JSON.stringify(`${interpreter}${path} ${inputs} {out}`));
  }
}

export function connect(textarea) {
  text = textarea;
  text.addEventListener("input", readAll);
  for (const key of plainKeys) $(key).addEventListener("input", () => set("", key, $(key).value));
  for (const side of sides) $(side).addEventListener("input", writeBox);
  for (const stage of ["derive", "summarise"]) $(stage).addEventListener("change", writePrograms);
  for (const field of productFields) $(field).addEventListener("keydown", addOnEnter);
  $("product").addEventListener("input", remindToAdd);
  $("map").addEventListener("pointerdown", drag);
  $("zoom").addEventListener("click", zoom);
  $("add").addEventListener("click", addProduct);
  readAll();
  $("map").dataset.ready = true;
}
