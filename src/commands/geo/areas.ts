// Distances on the globe, and the places within an area. The order of operations decides the last digit of a
// result, and the order of cells decides that of an unsorted reply, so both are Redis's.
import type { SortedSetValue } from '../../store/types/sorted-set/sorted-set.js';
import type { Bytes } from '../../support/bytes.js';
import {
  cellOf,
  edgeOf,
  FULL_DEPTH,
  interleave,
  MAX_LATITUDE,
  MAX_LONGITUDE,
  type Point,
  pointOfScore,
} from './cells.js';

const EARTH_RADIUS_METERS = 6372797.560856;
const HALF_EQUATOR_METERS = 20037726.37;
export const RADIANS_PER_DEGREE: number = Math.PI / 180;
/** Members are read in batches, so that a search with ANY can stop early in a crowded cell. */
const BATCH_SIZE = 256;

/** A cell and its neighbours, as steps east and north. */
const NEIGHBOURHOOD = [
  [0, 0],
  [0, 1],
  [0, -1],
  [1, 0],
  [-1, 0],
  [1, 1],
  [-1, 1],
  [1, -1],
  [-1, -1],
] as const;

/** A circle, whose radius is both halves, or a box. */
export interface Shape {
  readonly isBox: boolean;
  readonly halfWidth: number;
  readonly halfHeight: number;
  readonly metersPerUnit: number;
  /** Narrows a circle to a polygon. */
  readonly outline?: Outline;
}

type Bounds = readonly [min: number, max: number];

interface Outline {
  readonly longitudes: Bounds;
  readonly latitudes: Bounds;
  encloses(point: Point): boolean;
}

export interface Place {
  readonly member: Bytes;
  readonly score: number;
  readonly meters: number;
}

const radians = (degrees: number): number => degrees * RADIANS_PER_DEGREE;

const metersAlongMeridian = (from: Point, to: Point): number =>
  EARTH_RADIUS_METERS * Math.abs(radians(to.latitude) - radians(from.latitude));

type Trigonometry = Pick<Math, 'sin' | 'cos' | 'asin'>;

/** By the haversine formula. JavaScript's quick functions will do unless every digit is shown. */
export function metersBetween(from: Point, to: Point, math: Trigonometry = Math): number {
  const across = math.sin((radians(to.longitude) - radians(from.longitude)) / 2);
  if (across === 0) return metersAlongMeridian(from, to);
  const along = math.sin((radians(to.latitude) - radians(from.latitude)) / 2);
  const squeeze = math.cos(radians(from.latitude)) * math.cos(radians(to.latitude));
  return 2 * EARTH_RADIUS_METERS * math.asin(Math.sqrt(along * along + squeeze * across * across));
}

/** Gives undefined for a point outside the shape. */
function metersWithin(center: Point, shape: Shape, point: Point): number | undefined {
  if (shape.outline !== undefined) return shape.outline.encloses(point) ? metersBetween(center, point) : undefined;
  const reach = shape.halfWidth * shape.metersPerUnit;
  if (!shape.isBox) {
    const meters = metersBetween(center, point);
    return meters > reach ? undefined : meters;
  }
  if (metersAlongMeridian(point, center) > shape.halfHeight * shape.metersPerUnit) return undefined;
  if (metersBetween(point, { longitude: center.longitude, latitude: point.latitude }) > reach) return undefined;
  return metersBetween(center, point);
}

/** The extent of a shape along one axis of a grid. */
class Extent {
  constructor(
    private readonly center: number,
    private readonly bounds: Bounds,
    private readonly max: number,
  ) {}

  /** The column or row that lies `step` from the centre's, around the globe if need be. */
  cell(count: number, step: number): number {
    const cell = cellOf(this.center, this.max, count);
    return step === 0 ? cell : (cell + step + count) % count;
  }

  outgrowsNeighbours(count: number): boolean {
    return (
      edgeOf(this.cell(count, 1) + 1, this.max, count) < this.bounds[1] ||
      edgeOf(this.cell(count, -1), this.max, count) > this.bounds[0]
    );
  }

  /** Whether it ends inside the centre's cell, on the side of `step`. */
  stopsShortOf(count: number, step: number): boolean {
    const cell = this.cell(count, 0);
    if (step > 0) return edgeOf(cell + 1, this.max, count) > this.bounds[1];
    return step < 0 && edgeOf(cell, this.max, count) < this.bounds[0];
  }
}

/** The depth of a grid whose cells are about as large as the shape. They are narrower towards the poles. */
function depthFor({ latitude }: Point, { isBox, halfWidth, halfHeight, metersPerUnit }: Shape): number {
  const radius = (isBox ? Math.sqrt(halfWidth * halfWidth + halfHeight * halfHeight) : halfWidth) * metersPerUnit;
  if (radius === 0) return FULL_DEPTH;
  let depth = -1;
  for (let meters = radius; meters < HALF_EQUATOR_METERS; meters *= 2) depth++;
  if (Math.abs(latitude) > 66) depth--;
  if (Math.abs(latitude) > 80) depth--;
  return Math.min(Math.max(depth, 1), FULL_DEPTH);
}

/** The ranges of scores, each without its end, of up to nine cells that cover the shape. */
function coveringRanges(center: Point, shape: Shape): [number, number][] {
  const { longitude, latitude } = center;
  const latitudeReach = (shape.metersPerUnit * shape.halfHeight) / EARTH_RADIUS_METERS / RADIANS_PER_DEGREE;
  const squeeze = Math.cos(radians(latitude < 0 ? latitude - latitudeReach : latitude + latitudeReach));
  const longitudeReach = (shape.metersPerUnit * shape.halfWidth) / EARTH_RADIUS_METERS / squeeze / RADIANS_PER_DEGREE;
  const columns = new Extent(
    longitude,
    shape.outline?.longitudes ?? [longitude - longitudeReach, longitude + longitudeReach],
    MAX_LONGITUDE,
  );
  const rows = new Extent(
    latitude,
    shape.outline?.latitudes ?? [latitude - latitudeReach, latitude + latitudeReach],
    MAX_LATITUDE,
  );
  let count = 1 << depthFor(center, shape);
  if (count > 2 && (columns.outgrowsNeighbours(count) || rows.outgrowsNeighbours(count))) count /= 2;

  const scoresPerCell = (2 ** FULL_DEPTH / count) ** 2;
  const ranges: [number, number][] = [];
  for (const [east, north] of NEIGHBOURHOOD) {
    if (count > 2 && (columns.stopsShortOf(count, east) || rows.stopsShortOf(count, north))) continue;
    const start = interleave(columns.cell(count, east), rows.cell(count, north)) * scoresPerCell;
    // In the coarsest grid, opposite neighbours are one cell.
    if (start !== ranges.at(-1)?.[0]) ranges.push([start, start + scoresPerCell]);
  }
  return ranges;
}

/** The first `limit` members that are found within the shape. */
export function placesWithin(
  zset: SortedSetValue,
  center: Point,
  shape: Shape,
  limit: number,
  admit?: (place: Place) => void,
): Place[] {
  const places: Place[] = [];
  for (const [minScore, endScore] of coveringRanges(center, shape)) {
    const end = zset.countBelow(endScore, false);
    for (let start = zset.countBelow(minScore, false); start < end; start += BATCH_SIZE) {
      const { members, scores } = zset.entries(start, Math.min(end, start + BATCH_SIZE));
      for (let at = 0; at < members.length; at++) {
        const meters = metersWithin(center, shape, pointOfScore(scores[at]));
        if (meters === undefined) continue;
        const place = { member: members[at], score: scores[at], meters };
        admit?.(place);
        if (places.push(place) >= limit) return places;
      }
    }
  }
  return places;
}
