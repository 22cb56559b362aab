import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { excerpt, SYNTAX_ERROR } from '../../engine/errors.js';
import { type KeyUse, keyAt, keysAfter } from '../../engine/key-specs.js';
import { ENTRY_BYTES, requireRoom } from '../../engine/room.js';
import { error, type Reply } from '../../protocol/reply.js';
import { SortedSetValue } from '../../store/types/sorted-set/sorted-set.js';
import type { Bytes } from '../../support/bytes.js';
import * as trigonometry from '../../support/math/trigonometry.js';
import { ArgumentCursor, doubleArg, int32Arg, integerArg, isKeyword } from '../kit/arguments.js';
import { family, OVERWRITES, READS } from '../kit/family.js';
import { logResult } from '../kit/log-result.js';
import { asKind, read, storeResult } from '../kit/lookup.js';
import { metersBetween, type Place, placesWithin, type Shape } from './areas.js';
import { type Point, pointOfScore } from './cells.js';
import { distanceReply, pointOfMember, pointReply, readPoint, unitArg } from './geo.js';
import { polygonOf } from './polygon.js';

const BAD_RADIUS = error('need numeric radius');
const BAD_WIDTH = error('need numeric width');
const BAD_HEIGHT = error('need numeric height');

function readCircle(client: Client, cursor: ArgumentCursor): Shape {
  const [size, unit] = cursor.take(2);
  const radius = doubleArg(client, size, BAD_RADIUS);
  if (radius < 0) throw error('radius cannot be negative');
  return { isBox: false, halfWidth: radius, halfHeight: radius, metersPerUnit: unitArg(unit) };
}

function readBox(client: Client, cursor: ArgumentCursor): Shape {
  const sizes = cursor.take(3);
  const width = doubleArg(client, sizes[0], BAD_WIDTH);
  const height = doubleArg(client, sizes[1], BAD_HEIGHT);
  if (width < 0 || height < 0) throw error('height or width cannot be negative');
  return { isBox: true, halfWidth: width / 2, halfHeight: height / 2, metersPerUnit: unitArg(sizes[2]) };
}

function readVertices(client: Client, cursor: ArgumentCursor): Point[] {
  const count = int32Arg(cursor.next(), error('invalid number of vertices'));
  if (count < 3 || 2 * count > cursor.remaining) throw error('GEOSEARCH BYPOLYGON must have at least 3 vertices');
  return Array.from({ length: count }, () => readPoint(client, cursor));
}

/** One search. The GEORADIUS and GEOSEARCH commands differ only in how they fill it in. */
class Search {
  isPolygon = false;
  readonly zset: SortedSetValue | undefined;
  /** With no key to search, a member's position and what follows it go unread. */
  center: Point | undefined = undefined;
  shape: Shape | undefined = undefined;
  targetKey: Bytes | undefined = undefined;
  storesDistance = false;
  private withDistance = false;
  private withScore = false;
  private withPoint = false;
  private takesAny = false;
  private direction = 0;
  private count = Infinity;

  constructor(
    private readonly client: Client,
    key: Bytes,
  ) {
    this.zset = asKind(read(client, key), SortedSetValue);
  }

  private get isDetailed(): boolean {
    return this.withDistance || this.withScore || this.withPoint;
  }

  centerOnMember(member: Bytes): void {
    this.center = pointOfMember(this.zset, member);
    if (this.center !== undefined || this.zset === undefined) return;
    const { geoNamesMember } = this.client.engine.compat;
    throw error(
      geoNamesMember
        ? `member ${excerpt(member, member.length)} does not exist`
        : 'could not decode requested zset member',
    );
  }

  /** Reads the rest of an option that all the commands have. */
  readOption(keyword: string, cursor: ArgumentCursor): void {
    if (keyword === 'withdist') this.withDistance = true;
    else if (keyword === 'withhash') this.withScore = true;
    else if (keyword === 'withcoord') this.withPoint = true;
    else if (keyword === 'any') this.takesAny = true;
    else if (keyword === 'asc') this.direction = 1;
    else if (keyword === 'desc') this.direction = -1;
    else if (keyword === 'count') this.count = integerArg(cursor.next());
    else throw SYNTAX_ERROR;
    if (this.count <= 0) throw error('COUNT must be > 0');
  }

  checkStoring(subject: string): void {
    if (this.targetKey !== undefined && this.isDetailed) {
      throw error(`${subject} is not compatible with WITHDIST, WITHHASH and WITHCOORD options`);
    }
  }

  run(storeEvent: string): Reply {
    if (this.takesAny && this.count === Infinity) throw error('the ANY argument requires COUNT argument');
    const places = this.findPlaces();
    requireRoom(this.client, places.length, 0, ENTRY_BYTES);
    if (this.targetKey === undefined) return places.map((place) => this.placeReply(place));
    const result = new SortedSetValue();
    for (const place of places) {
      // The cells of a search that spans the globe may overlap.
      if (result.scoreOf(place.member) !== undefined) continue;
      result.add(place.member, this.storesDistance ? this.exactDistanceOf(place) : place.score);
    }
    const size = storeResult(this.client, this.targetKey, result, 'zset', storeEvent, places.length);
    if (this.isPolygon) logResult(this.client, this.targetKey);
    return size;
  }

  private findPlaces(): Place[] {
    if (this.zset === undefined) return [];
    const places = placesWithin(
      this.zset,
      this.center!,
      this.shape!,
      this.takesAny ? this.count : Infinity,
      ({ member }) => requireRoom(this.client, 1, member.length, ENTRY_BYTES),
    );
    // COUNT means the nearest, unless ANY will do.
    const direction = this.direction || (this.count < Infinity && !this.takesAny ? 1 : 0);
    if (direction !== 0) places.sort((left, right) => direction * (left.meters - right.meters));
    return places.slice(0, this.count);
  }

  private distanceOf({ meters }: Place): number {
    return meters / this.shape!.metersPerUnit;
  }

  private exactDistanceOf({ score }: Place): number {
    return metersBetween(this.center!, pointOfScore(score), trigonometry) / this.shape!.metersPerUnit;
  }

  private placeReply(place: Place): Reply {
    if (!this.isDetailed) return place.member;
    const reply: Reply[] = [place.member];
    if (this.withDistance) reply.push(distanceReply(this.distanceOf(place)));
    if (this.withScore)
      reply.push(place.score > Number.MAX_SAFE_INTEGER ? BigInt(place.score) : Math.trunc(place.score));
    if (this.withPoint) reply.push(pointReply(pointOfScore(place.score), this.client));
    return reply;
  }
}

function searchRadius(client: Client, args: Bytes[], isByMember: boolean, mayStore: boolean): Reply {
  const search = new Search(client, args[1]);
  const cursor = new ArgumentCursor(args, 2);
  if (isByMember) search.centerOnMember(cursor.next());
  else search.center = readPoint(client, cursor);
  if (search.center === undefined) cursor.take(2);
  else search.shape = readCircle(client, cursor);
  while (cursor.remaining > 0) {
    const keyword = cursor.keyword();
    if (mayStore && (keyword === 'store' || keyword === 'storedist')) {
      search.targetKey = cursor.next();
      search.storesDistance = keyword === 'storedist';
    } else search.readOption(keyword, cursor);
  }
  search.checkStoring('STORE option in GEORADIUS');
  return search.run('georadiusstore');
}

function searchArea(client: Client, args: Bytes[], isStoring: boolean): Reply {
  const cursor = new ArgumentCursor(args, 1);
  const targetKey = isStoring ? cursor.next() : undefined;
  const search = new Search(client, cursor.next());
  search.targetKey = targetKey;
  const hasPolygons = client.knows('geoPolygons');
  // A polygon gives both the centre and the shape.
  let from: string | undefined;
  let by: string | undefined;
  while (cursor.remaining > 0) {
    const keyword = cursor.keyword();
    if ((keyword === 'frommember' || keyword === 'fromlonlat') && keyword === (from ?? keyword)) {
      from = keyword;
      if (keyword === 'frommember') search.centerOnMember(cursor.next());
      else search.center = readPoint(client, cursor);
    } else if ((keyword === 'byradius' || keyword === 'bybox') && keyword === (by ?? keyword)) {
      by = keyword;
      search.shape = (keyword === 'bybox' ? readBox : readCircle)(client, cursor);
    } else if (hasPolygons && keyword === 'bypolygon' && cursor.remaining > 1 && keyword === (from ?? by ?? keyword)) {
      from = by = keyword;
      [search.center, search.shape] = polygonOf(readVertices(client, cursor));
      search.isPolygon = true;
    } else if (keyword === 'storedist' && isStoring) search.storesDistance = true;
    else search.readOption(keyword, cursor);
  }
  search.checkStoring('GEOSEARCHSTORE');
  if (from === undefined) throw error(`exactly one of FROMMEMBER or FROMLONLAT can be specified for ${args[0]}`);
  const shapes = hasPolygons ? 'BYRADIUS, BYBOX and BYPOLYGON' : 'BYRADIUS and BYBOX';
  if (by === undefined) throw error(`exactly one of ${shapes} can be specified for ${args[0]}`);
  return search.run('geosearchstore');
}

/** The command that may store its result, and its read-only form. Options start at `optionsAt`. */
function radiusCommands(name: string, optionsAt: number, isByMember: boolean): CommandDeclaration[] {
  const targets = ['STORE', 'STOREDIST'].map((keyword) => keysAfter(keyword, optionsAt, 'OW update'));
  // The specs find only the first STORE, and it is the last that counts.
  const findKeys = (args: readonly Bytes[]): KeyUse[] => {
    const uses = [{ index: 1, flags: READS[0].flags }];
    for (let at = optionsAt; at < args.length - 1; at++) {
      if (isKeyword(args[at], 'store') || isKeyword(args[at], 'storedist'))
        uses.push({ index: ++at, flags: targets[0].flags });
    }
    return uses;
  };
  return [
    {
      name,
      arity: -optionsAt,
      flags: 'write denyoom',
      keys: [...READS, ...targets],
      findKeys,
      run: (client, args) => searchRadius(client, args, isByMember, true),
    },
    {
      name: `${name}_ro`,
      arity: -optionsAt,
      flags: 'readonly',
      keys: READS,
      run: (client, args) => searchRadius(client, args, isByMember, false),
    },
  ];
}

export const geoSearchCommands: readonly CommandDeclaration[] = family('geo', [
  ...radiusCommands('georadius', 6, false),
  ...radiusCommands('georadiusbymember', 5, true),
  {
    name: 'geosearch',
    arity: -7,
    flags: 'readonly',
    keys: READS,
    run: (client, args) => searchArea(client, args, false),
  },
  {
    name: 'geosearchstore',
    arity: -8,
    flags: 'write denyoom',
    keys: [...OVERWRITES, keyAt(2, 'RO access')],
    run: (client, args) => searchArea(client, args, true),
  },
]);
