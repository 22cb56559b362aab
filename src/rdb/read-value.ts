import { HashValue } from '../store/types/hash/hash.js';
import { ListValue } from '../store/types/list/list.js';
import { SetValue } from '../store/types/set/set.js';
import { SortedSetValue } from '../store/types/sorted-set/sorted-set.js';
import type { Container, Value } from '../store/value.js';
import type { Bytes } from '../support/bytes.js';
import { parseDouble } from '../support/float-text.js';
import { isExpiringHashType, readExpiringHash } from './field-expiry.js';
import { EmptyValueError, malformed, OPCODE, RdbError, TYPE } from './format.js';
import { decodeListpack } from './listpack.js';
import { decodeIntset, decodeZiplist, decodeZipmap } from './packed.js';
import type { RdbReader } from './reader.js';
import { readStream, STREAM_TYPES } from './stream.js';
import { fieldExpiryDialectOf } from './versions.js';

// How a node of a list is stored.
const SINGLE_ELEMENT = 1;
const LISTPACK = 2;
/** Lengths of a score in text that stand for a value. */
const SPECIAL_SCORES: Readonly<Record<number, number>> = { 253: NaN, 254: Infinity, 255: -Infinity };

const MODULE_ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_';
const MODULE_NAME_LENGTH = 9;

/** A module's data starts with its name, at six bits a letter. */
export function refusalOfModule(reader: RdbReader): RdbError {
  const id = reader.uint64();
  const letterAt = (_: unknown, index: number): string => MODULE_ALPHABET[Number((id >> BigInt(58 - index * 6)) & 63n)];
  const name = Array.from({ length: MODULE_NAME_LENGTH }, letterAt).join('');
  return new RdbError('unsupported', `data of the module '${name}' cannot be held, as Atomis has no modules`);
}

export const refusalOfKeyMetadata = (): RdbError =>
  new RdbError('unsupported', "a module's metadata on a key cannot be held, as Atomis has no modules");

function buildList(count: number, next: () => Bytes): ListValue {
  const list = new ListValue();
  for (let left = count; left > 0; left--) list.push(next());
  return list;
}

function buildSet(count: number, next: () => Bytes): SetValue {
  const set = new SetValue();
  for (let left = count; left > 0; left--) if (!set.add(next())) throw malformed('a set has a duplicate member');
  return set;
}

function buildHash(count: number, next: () => Bytes): HashValue {
  const hash = new HashValue();
  for (let left = count; left > 0; left--) {
    if (!hash.set(next(), next())) throw malformed('a hash has a duplicate field');
  }
  return hash;
}

const scoreFromText = (text: Bytes): number => parseDouble(text) ?? NaN;

function buildSortedSet(count: number, next: () => Bytes, nextScore = (): number => scoreFromText(next())): Container {
  const sortedSet = new SortedSetValue();
  for (let left = count; left > 0; left--) {
    const member = next();
    const score = nextScore();
    if (Number.isNaN(score)) throw malformed('a sorted set has a score that is not a number');
    if (sortedSet.scoreOf(member) !== undefined) throw malformed('a sorted set has a duplicate member');
    sortedSet.add(member, score, true);
  }
  return sortedSet;
}

function readTextScore(reader: RdbReader): number {
  const length = reader.byte();
  return SPECIAL_SCORES[length] ?? scoreFromText(reader.bytes(length));
}

function unpack(items: Bytes[], width: 1 | 2, build: (count: number, next: () => Bytes) => Container): Container {
  if (items.length % width !== 0) throw malformed('a collection of pairs has an odd number of items');
  let at = 0;
  return build(items.length / width, () => items[at++]);
}

function readListNode(reader: RdbReader, type: number): Bytes[] {
  if (type === TYPE.listOfZiplists) return decodeZiplist(reader.blob());
  const form = reader.length();
  if (form !== SINGLE_ELEMENT && form !== LISTPACK) throw malformed('a list has a node of an unknown form');
  return form === LISTPACK ? decodeListpack(reader.blob()) : [reader.string()];
}

function readListOfNodes(reader: RdbReader, type: number): ListValue {
  const list = new ListValue();
  for (let left = reader.count(); left > 0; left--)
    for (const element of readListNode(reader, type)) list.push(element);
  return list;
}

function readCollection(reader: RdbReader, type: number): Container {
  const next = (): Bytes => reader.string();
  switch (type) {
    case TYPE.list:
      return buildList(reader.count(), next);
    case TYPE.listZiplist:
      return unpack(decodeZiplist(reader.blob()), 1, buildList);
    case TYPE.listOfZiplists:
    case TYPE.listOfListpacks:
      return readListOfNodes(reader, type);
    case TYPE.set:
      return buildSet(reader.count(), next);
    case TYPE.setIntset:
      return unpack(decodeIntset(reader.blob()), 1, buildSet);
    case TYPE.setListpack:
      return unpack(decodeListpack(reader.blob()), 1, buildSet);
    case TYPE.hash:
      return buildHash(reader.count(), next);
    case TYPE.hashZipmap:
      return unpack(decodeZipmap(reader.blob()), 2, buildHash);
    case TYPE.hashZiplist:
      return unpack(decodeZiplist(reader.blob()), 2, buildHash);
    case TYPE.hashListpack:
      return unpack(decodeListpack(reader.blob()), 2, buildHash);
    case TYPE.zset:
      return buildSortedSet(reader.count(), next, () => reader.double());
    case TYPE.zsetWithTextScores:
      return buildSortedSet(reader.count(), next, () => readTextScore(reader));
    case TYPE.zsetZiplist:
      return unpack(decodeZiplist(reader.blob()), 2, buildSortedSet);
    case TYPE.zsetListpack:
      return unpack(decodeListpack(reader.blob()), 2, buildSortedSet);
    default:
      throw refusalOfType(reader, type);
  }
}

function refusalOfType(reader: RdbReader, type: number): RdbError {
  if (type === TYPE.module || type === TYPE.prereleaseModule) return refusalOfModule(reader);
  if (type === OPCODE.extension) return refusalOfKeyMetadata();
  if (type === TYPE.array) return new RdbError('unsupported', 'an array (ARSET, from Redis 8.8) cannot be held');
  return malformed(`${type} is no known type of value`);
}

/** Throws an `RdbError` for anything that a command could not have built. */
export function readValue(reader: RdbReader, type: number, version: number): Value {
  if (type === TYPE.string) return reader.string();
  if (STREAM_TYPES.includes(type)) return readStream(reader, type);
  const dialect = fieldExpiryDialectOf(version);
  const collection = isExpiringHashType(type, dialect)
    ? readExpiringHash(reader, type, dialect)
    : readCollection(reader, type);
  if (collection.size === 0) throw new EmptyValueError(collection.type);
  return collection;
}
