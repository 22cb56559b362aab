import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Handler } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { double, error, NULL_ARRAY, type Reply } from '../../protocol/reply.js';
import { SortedSetValue } from '../../store/types/sorted-set/sorted-set.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { formatF } from '../../support/float-text.js';
import { ArgumentCursor, doubleArg } from '../kit/arguments.js';
import { family, READS, UPDATES } from '../kit/family.js';
import { find } from '../kit/lookup.js';
import { addMembers } from '../kit/zadd.js';
import { metersBetween } from './areas.js';
import { geohashOf, MAX_LATITUDE, MAX_LONGITUDE, type Point, pointOfScore, scoreOfPoint } from './cells.js';

const METERS_PER_UNIT = new Map(Object.entries({ m: 1, km: 1000, ft: 0.3048, mi: 1609.34 }));

/** Gives the meters in one of the unit. */
export function unitArg(arg: Bytes): number {
  const meters = METERS_PER_UNIT.get(lowerAscii(arg));
  if (meters === undefined) throw error('unsupported unit provided. please use M, KM, FT, MI');
  return meters;
}

export function readPoint(client: Client, cursor: ArgumentCursor): Point {
  const [longitude, latitude] = cursor.take(2).map((arg) => doubleArg(client, arg));
  if (Math.abs(longitude) <= MAX_LONGITUDE && Math.abs(latitude) <= MAX_LATITUDE) return { longitude, latitude };
  throw error(`invalid longitude,latitude pair ${formatF(longitude, 6)},${formatF(latitude, 6)}`);
}

export const distanceReply = (distance: number): Reply => formatF(distance, 4);

function coordinateReply(client: Client, degrees: number): Reply {
  if (client.engine.compat.shortCoordinates) return double(degrees);
  const text = formatF(degrees, 17).replace(/\.?0+$/, '');
  return double(Number(text), () => text);
}

export const pointReply = ({ longitude, latitude }: Point, client: Client): Reply =>
  [longitude, latitude].map((degrees) => coordinateReply(client, degrees));

export function pointOfMember(zset: SortedSetValue | undefined, member: Bytes): Point | undefined {
  const score = zset?.scoreOf(member);
  return score === undefined ? undefined : pointOfScore(score);
}

/** Runs, and is logged, as the ZADD that it stands for. */
function addPlaces(client: Client, args: Bytes[]): Reply {
  const cursor = new ArgumentCursor(args, 2);
  let addsOnly = false;
  let movesOnly = false;
  for (;;) {
    if (cursor.accept('nx')) addsOnly = true;
    else if (cursor.accept('xx')) movesOnly = true;
    else if (!cursor.accept('ch')) break;
  }
  if (cursor.remaining % 3 !== 0 || (addsOnly && movesOnly)) return SYNTAX_ERROR;
  const zadd = args.slice(0, cursor.position);
  zadd[0] = 'zadd';
  while (cursor.remaining > 0) zadd.push(`${scoreOfPoint(readPoint(client, cursor))}`, cursor.next());
  const reply = addMembers(client, zadd);
  if (client.writeReport !== 0) client.propagate(zadd);
  return reply;
}

function distance(client: Client, args: Bytes[]): Reply {
  if (args.length > 5) return SYNTAX_ERROR;
  const metersPerUnit = args.length === 5 ? unitArg(args[4]) : 1;
  const zset = find(client, args[1], SortedSetValue);
  const from = pointOfMember(zset, args[2]);
  const to = pointOfMember(zset, args[3]);
  return from && to ? distanceReply(metersBetween(from, to) / metersPerUnit) : null;
}

const describing =
  (describe: (point: Point, client: Client) => Reply, missing: Reply): Handler =>
  (client, args) => {
    const zset = find(client, args[1], SortedSetValue);
    return args.slice(2).map((member) => {
      const point = pointOfMember(zset, member);
      return point === undefined ? missing : describe(point, client);
    });
  };

const LOOKUP = { flags: 'readonly quick', keys: READS };

export const geoCommands: readonly CommandDeclaration[] = family('geo', [
  { name: 'geoadd', arity: -5, flags: 'write denyoom quick', keys: UPDATES, run: addPlaces },
  { name: 'geodist', arity: -4, ...LOOKUP, run: distance },
  { name: 'geopos', arity: -2, ...LOOKUP, run: describing(pointReply, NULL_ARRAY) },
  { name: 'geohash', arity: -2, ...LOOKUP, run: describing(geohashOf, null) },
]);
