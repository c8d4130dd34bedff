// Directions on the sphere. Angles are in degrees; vectors have z towards the north pole.

export const RADIAN = 180 / Math.PI;

export function toVector(lon, lat) {
  const r = Math.cos(lat / RADIAN);
  return [r * Math.cos(lon / RADIAN), r * Math.sin(lon / RADIAN), Math.sin(lat / RADIAN)];
}

export function toLonLat([x, y, z]) {
  return { lon: wrap(Math.atan2(y, x) * RADIAN), lat: Math.atan2(z, Math.hypot(x, y)) * RADIAN };
}

export const wrap = (lon) => ((lon % 360) + 360) % 360;
export const clamp = (x, lo, hi) => Math.min(hi, Math.max(lo, x));
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

export function separation(a, b) {
  const chord = Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
  return 2 * Math.asin(Math.min(1, chord / 2)) * RADIAN;
}

// cap is a circle around all of the vectors.
export function cap(vectors) {
  const { lon, lat } = toLonLat(vectors.reduce((sum, v) => sum.map((c, i) => c + v[i]), [0, 0, 0]));
  const centre = toVector(lon, lat);
  return { lon, lat, centre, radius: Math.max(...vectors.map((v) => separation(centre, v))) };
}

// The rows are the galactic axes in ICRS.
const GALACTIC = [
  [-0.0548755604, -0.8734370902, -0.4838350155],
  [0.4941094279, -0.4448296300, 0.7469822445],
  [-0.8676661490, -0.1980763734, 0.4559837762],
];

export function toGalactic(ra, dec) {
  const v = toVector(ra, dec);
  return toLonLat(GALACTIC.map((axis) => dot(axis, v)));
}

export function fromGalactic(l, b) {
  const v = toVector(l, b);
  return toLonLat([0, 1, 2].map((i) => dot(GALACTIC.map((axis) => axis[i]), v)));
}
