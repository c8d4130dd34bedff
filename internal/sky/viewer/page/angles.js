// Reads and writes positions as people type them.

import { fromGalactic, wrap } from "./sphere.js";

// sexagesimal writes a value that is not negative as "05 35 17.30", rounding before it splits.
function sexagesimal(value, decimals, period = Infinity) {
  const scale = 10 ** decimals;
  const ticks = Math.round(value * 3600 * scale) % (period * 3600 * scale);
  const whole = (n) => String(Math.floor(n)).padStart(2, "0");
  const seconds = ((ticks % (60 * scale)) / scale).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return [whole(ticks / (3600 * scale)), whole((ticks / (60 * scale)) % 60), seconds];
}

const sign = (value) => (value < 0 ? "−" : "+");
export const signed = (value, decimals) => sign(value) + Math.abs(value).toFixed(decimals);
export const formatRA = (ra, decimals) => sexagesimal(ra / 15, decimals, 24).join(":");
export const formatDec = (dec, decimals) => sign(dec) + sexagesimal(Math.abs(dec), decimals).join(":");

export function formatSize(degrees) {
  const units = [[1, "°"], [60, "′"], [3600, "″"], [3.6e6, " mas"]];
  const [factor, unit] = units.find(([f]) => degrees * f > 0.9999) ?? units.at(-1);
  return Number((degrees * factor).toPrecision(3)) + unit;
}

// roundSteps are the sizes, in degrees and descending, that a grid or a scale bar may have.
export const roundSteps = [
  ...[30, 15, 10, 5, 2, 1].flatMap((n) => [n, n / 60, n / 3600]),
  ...[0.5, 0.2, 0.1, 0.05, 0.02, 0.01].map((n) => n / 3600),
].sort((a, b) => b - a);

// parseAngle reads one coordinate. It is in hours if marked so, or if sexagesimal with no unit and hoursByDefault.
function parseAngle(text, hoursByDefault) {
  const match = /^([+-]?)\s*(\d*\.?\d+)\.?\s*(h|deg|d|°)?(?:[:\s]*(\d*\.?\d+)\s*[m'′]?(?:[:\s]*(\d*\.?\d+)\s*[s"″]?)?)?$/.exec(text.trim());
  if (!match) return NaN;
  const [, minus, first, unit, minutes, seconds] = match;
  if (minutes >= 60 || seconds >= 60 || (minutes && first.includes("."))) return NaN;
  const hours = unit === "h" || (!unit && minutes !== undefined && hoursByDefault);
  const value = Number(first) + (minutes ?? 0) / 60 + (seconds ?? 0) / 3600;
  return (minus === "-" ? -1 : 1) * value * (hours ? 15 : 1);
}

// halves splits a position into its two coordinates.
function halves(text) {
  const decimalCommas = /;/.test(text) || /^[^,]*\d,\d[^,]*(,\s|\s)[^,]*\d,\d[^,]*$/.test(text);
  if (decimalCommas) text = text.replace(/(\d),(\d)/g, "$1.$2");
  if (/[,;]/.test(text)) return text.split(/[,;]/);
  const atSign = /^(.+?)([+-].+)$/.exec(text);
  if (atSign) return atSign.slice(1);
  const words = text.split(/\s+/);
  if (words.length % 2) return [];
  return [words.slice(0, words.length / 2).join(" "), words.slice(words.length / 2).join(" ")];
}

// compassPair reads "48.1 N, 11.6 E", in either order, as [lon, lat].
function compassPair(text) {
  const match = /^([^nsew]+)([nsew])[,;\s]*([^nsew]+)([nsew])$/.exec(text);
  if (!match) return null;
  const value = (letters) => {
    const i = [2, 4].find((k) => letters.includes(match[k]));
    return i ? parseAngle(match[i - 1].replace(",", "."), false) * (match[i] === letters[0] ? 1 : -1) : NaN;
  };
  return [value("ew"), value("ns")];
}

// parsePosition returns {lon, lat} in degrees, or null. On the sky, a leading G means galactic coordinates.
export function parsePosition(typed, planet) {
  let text = typed.trim().toLowerCase().replace(/[−–]/g, "-").replace(/’/g, "'").replace(/”|''/g, '"');
  const galactic = !planet && text.startsWith("g");
  if (galactic) text = text.replace(/^g(al(actic)?)?\s*/, "");
  const pair = (planet && compassPair(text)) || halves(text).map((half, i) => parseAngle(half, i === 0 && !planet && !galactic));
  const [lon, lat] = pair;
  if (pair.length !== 2 || !(Math.abs(lon) <= 360 && Math.abs(lat) <= 90)) return null;
  return galactic ? fromGalactic(lon, lat) : { lon: wrap(lon), lat };
}
