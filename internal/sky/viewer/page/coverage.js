// Says where the sky has data, from the inputs' outlines or else from its fields.

import { RADIAN, dot, separation, toVector } from "./sphere.js";

const SAMPLES = 12; // along each side of the window
const WIDEST = 80; // the radius, in degrees, past which an outline does not fit on a tangent plane

// holds counts the sides that a ray from the direction crosses, in the tangent plane at the outline's centre.
function holds({ lon, lat, centre, radius, corners }, direction) {
  if (dot(centre, direction) < Math.cos(radius / RADIAN)) return false;
  if (!corners || radius > WIDEST) return true;
  const [east, north] = [toVector(lon + 90, 0), toVector(lon, lat + 90)];
  const project = (v) => [dot(v, east) / dot(v, centre), dot(v, north) / dot(v, centre)];
  const [x, y] = project(direction);
  const points = corners.map(project);
  const crossed = points.filter(([ax, ay], i) => {
    const [bx, by] = points.at(i - 1);
    return ay > y !== by > y && x < ax + ((bx - ax) * (y - ay)) / (by - ay);
  });
  return crossed.length % 2 === 1;
}

export class Coverage {
  // sources are those of the scene that have outlines.
  constructor(scene, sources) {
    this.sources = sources;
    const fields = scene.fields.map(({ center: [lon, lat], size }) => ({ centre: toVector(lon, lat), radius: size / 2 }));
    // Of another program's pyramid, only one field is known.
    this.patches = !scene.sources.length ? null : sources.length === scene.sources.length ? sources : fields;
  }

  sourcesAt({ lon, lat }) {
    const direction = toVector(lon, lat);
    return this.sources.filter((source) => holds(source, direction));
  }

  lacks({ lon, lat }) {
    const direction = toVector(lon, lat);
    return Boolean(this.patches) && !this.patches.some((patch) => holds(patch, direction));
  }

  // isEmpty reports whether nothing in the window has data.
  isEmpty(sky) {
    if (!this.patches) return false;
    const { view, reach, width, height } = sky;
    const centre = toVector(view.lon, view.lat);
    const near = this.patches.filter((patch) => separation(centre, patch.centre) < reach + patch.radius);
    const inWindow = (point) => point && point[0] >= 0 && point[0] <= width && point[1] >= 0 && point[1] <= height;
    if (near.some((patch) => [patch.centre, ...(patch.corners ?? [])].some((v) => inWindow(sky.toScreen(v))))) return false;
    for (let i = 0; i <= SAMPLES && near.length; i++) {
      for (let j = 0; j <= SAMPLES; j++) {
        const position = sky.fromScreen((width * i) / SAMPLES, (height * j) / SAMPLES);
        if (position && near.some((patch) => holds(patch, toVector(position.lon, position.lat)))) return false;
      }
    }
    return true;
  }
}
