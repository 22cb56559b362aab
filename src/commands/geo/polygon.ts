import { metersBetween, RADIANS_PER_DEGREE, type Shape } from './areas.js';
import type { Point } from './cells.js';

const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

/** The mean of the points in space, projected back onto the globe. */
function centroidOf(points: readonly Point[]): Point {
  const angles = points.map(({ longitude, latitude }) => [
    longitude * RADIANS_PER_DEGREE,
    latitude * RADIANS_PER_DEGREE,
  ]);
  const x = mean(angles.map(([east, north]) => Math.cos(north) * Math.cos(east)));
  const y = mean(angles.map(([east, north]) => Math.cos(north) * Math.sin(east)));
  const z = mean(angles.map(([, north]) => Math.sin(north)));
  return {
    longitude: Math.atan2(y, x) / RADIANS_PER_DEGREE,
    latitude: Math.atan2(z, Math.sqrt(x * x + y * y)) / RADIANS_PER_DEGREE,
  };
}

function spanOf(values: number[]): [min: number, max: number] {
  return [values.reduce((min, value) => Math.min(min, value)), values.reduce((max, value) => Math.max(max, value))];
}

/** Whether a line eastwards from the point crosses an odd number of edges. They are straight on a flat map. */
function encloses(vertices: readonly Point[], { longitude, latitude }: Point): boolean {
  let isInside = false;
  let to = vertices[vertices.length - 1];
  for (const from of vertices) {
    if (from.latitude > latitude !== to.latitude > latitude) {
      const run = ((to.longitude - from.longitude) * (latitude - from.latitude)) / (to.latitude - from.latitude);
      if (longitude < run + from.longitude) isInside = !isInside;
    }
    to = from;
  }
  return isInside;
}

/** A polygon as a circle around the corners of its bounds, with a test of its own. Distances count from its centre. */
export function polygonOf(vertices: readonly Point[]): [center: Point, shape: Shape] {
  const center = centroidOf(vertices);
  const longitudes = spanOf(vertices.map(({ longitude }) => longitude));
  const latitudes = spanOf(vertices.map(({ latitude }) => latitude));
  const radius = Math.max(
    ...longitudes.flatMap((longitude) => latitudes.map((latitude) => metersBetween(center, { longitude, latitude }))),
  );
  const outline = { longitudes, latitudes, encloses: (point: Point) => encloses(vertices, point) };
  return [center, { isBox: false, halfWidth: radius, halfHeight: radius, metersPerUnit: 1, outline }];
}
