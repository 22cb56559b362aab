import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { SYNTAX_ERROR, WRONG_TYPE } from '../../engine/errors.js';
import { type KeyUse, unknownKeys } from '../../engine/key-specs.js';
import { ENTRY_BYTES, requireRoom, requireRoomForBytes, requireRoomForElements } from '../../engine/room.js';
import { error, type Reply } from '../../protocol/reply.js';
import { HashValue } from '../../store/types/hash/hash.js';
import { ListValue } from '../../store/types/list/list.js';
import { SetValue } from '../../store/types/set/set.js';
import { SortedSetValue } from '../../store/types/sorted-set/sorted-set.js';
import { isString } from '../../store/types/string/string.js';
import type { Value } from '../../store/value.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { ArgumentCursor, doubleArg, integerArg } from '../kit/arguments.js';
import { family, OVERWRITES, READS } from '../kit/family.js';
import { beforeRead, liveValue } from '../kit/fields.js';
import { copyOut, read, storeResult } from '../kit/lookup.js';
import { partsOf } from '../kit/parts.js';
import { REPLY_TOO_LARGE } from '../kit/sampling.js';

const BAD_SCORE = error("One or more scores can't be converted into double");
/** Several GET options multiply the size of the reply. */
const MOST_FETCHED_VALUES = 2 ** 24;

/** Gives what a BY or GET pattern leads to for one element. */
type Fetch = (element: Bytes) => Bytes | null;

interface Options {
  isDescending: boolean;
  isAlpha: boolean;
  /** A BY pattern with no star, which asks for the stored order. */
  isUnsorted: boolean;
  offset: number;
  /** Negative for all. */
  count: number;
  by: Fetch | undefined;
  gets: Fetch[];
  target: Bytes | undefined;
}

/** A pattern reaches keys that the request does not name, so neither slots nor key permissions can be checked. */
function checkPatternsAllowed(client: Client, args: Bytes[], option: string): void {
  if (client.engine.settings['cluster-enabled']) throw error(`${option} option of SORT denied in Cluster mode.`);
  if (!partsOf(client).access.mayReadAllKeys(client, args))
    throw error(`${option} option of SORT denied due to insufficient ACL permissions.`);
}

function fetcher(client: Client, pattern: Bytes): Fetch {
  if (pattern === '#') return (element) => element;
  const star = pattern.indexOf('*');
  if (star < 0) return () => null;
  const arrow = pattern.indexOf('->', star);
  const field = arrow < 0 ? '' : pattern.slice(arrow + 2);
  const [prefix, suffix] = [pattern.slice(0, star), pattern.slice(star + 1, field === '' ? undefined : arrow)];
  return (element) => {
    const key = prefix + element + suffix;
    const value = read(client, key);
    if (field !== '') {
      if (!(value instanceof HashValue)) return null;
      return liveValue(client, beforeRead(client, key, value, [field], 0, 1), field);
    }
    return value !== undefined && isString(value) ? copyOut(client, value) : null;
  };
}

function optionsArg(client: Client, args: Bytes[], mayStore: boolean): Options {
  const options: Options = {
    isDescending: false,
    isAlpha: false,
    isUnsorted: false,
    offset: 0,
    count: -1,
    by: undefined,
    gets: [],
    target: undefined,
  };
  for (const rest = new ArgumentCursor(args, 2); rest.remaining > 0; ) {
    const word = rest.keyword();
    if (word === 'asc' || word === 'desc') options.isDescending = word === 'desc';
    else if (word === 'alpha') options.isAlpha = true;
    else if (word === 'limit') [options.offset, options.count] = rest.take(2).map((arg) => integerArg(arg));
    else if (word === 'store' && mayStore) options.target = rest.next();
    else if (word === 'get' || word === 'by') {
      const pattern = rest.next();
      if (word === 'get' || pattern.includes('*')) checkPatternsAllowed(client, args, word.toUpperCase());
      if (word === 'get') options.gets.push(fetcher(client, pattern));
      else if (pattern.includes('*')) options.by = fetcher(client, pattern);
      else options.isUnsorted = true;
    } else throw SYNTAX_ERROR;
  }
  return options;
}

type Source = ListValue | SetValue | SortedSetValue;

function asSource(value: Value | undefined): Source {
  if (value instanceof ListValue || value instanceof SetValue || value instanceof SortedSetValue) return value;
  if (value !== undefined) throw WRONG_TYPE;
  return new ListValue();
}

function elementsOf(source: Source, start: number, end: number): Bytes[] {
  if (start >= end) return [];
  if (source instanceof SetValue) return source.toArray().slice(start, end);
  return source instanceof ListValue ? source.slice(start, end) : source.members(start, end);
}

/** As C reads it: after any white space, up to a zero byte, and with no text at all as zero. */
function scoreOf(client: Client, weight: Bytes | null): number {
  if (weight === null) return 0;
  if (client.engine.compat.sortRefusesBlanks && !client.isTrusted && /^([\t-\r ]|$)/.test(weight)) throw BAD_SCORE;
  if (weight === '' || weight[0] === '\0') return 0;
  return doubleArg(client, /^[\t-\r ]|\0/.test(weight) ? weight.replace(/^[\t-\r ]+|\0.*/gs, '') : weight, BAD_SCORE);
}

const compare = <Key>(left: Key, right: Key): number => (left < right ? -1 : left > right ? 1 : 0);

function sorted(client: Client, elements: Bytes[], { by, isAlpha, isDescending }: Options): Bytes[] {
  const weights = by === undefined ? elements : elements.map(by);
  const scores = isAlpha ? [] : weights.map((weight) => scoreOf(client, weight));
  const ascending = (left: number, right: number): number => {
    if (!isAlpha) return compare(scores[left], scores[right]) || compare(elements[left], elements[right]);
    const [first, second] = [weights[left], weights[right]];
    return first === null || second === null ? compare(first !== null, second !== null) : compare(first, second);
  };
  const order = elements.map((_, index) => index);
  order.sort(isDescending ? (left, right) => ascending(right, left) : ascending);
  return order.map((index) => elements[index]);
}

function select(client: Client, source: Source, options: Options): Bytes[] {
  const { size } = source;
  const start = Math.min(Math.max(0, options.offset), size);
  const end = options.count < 0 ? size : Math.min(start + options.count, size);
  // A set has no order of its own, and what is stored must come out the same on a replica.
  const needsOrder = source instanceof SetValue && (options.target !== undefined || client.kind === 'script');
  requireRoomForElements(
    client,
    source,
    options.isUnsorted && !(source instanceof SetValue) ? end - start : size,
    ENTRY_BYTES,
  );
  if (!options.isUnsorted) {
    const elements = elementsOf(source, 0, size);
    if (needsOrder && options.isAlpha && options.by && !source.isIntegers) elements.sort();
    return sorted(client, elements, options).slice(start, end);
  }
  if (needsOrder)
    return sorted(client, source.toArray(), { ...options, by: undefined, isAlpha: true }).slice(start, end);
  const isReversed = options.isDescending && !(source instanceof SetValue);
  return isReversed ? elementsOf(source, size - end, size - start).reverse() : elementsOf(source, start, end);
}

function sort(client: Client, args: Bytes[], mayStore: boolean): Reply {
  const options = optionsArg(client, args, mayStore);
  const { gets, target } = options;
  const elements = select(client, asSource(read(client, args[1])), options);
  if (gets.length > 1 && elements.length * gets.length > MOST_FETCHED_VALUES) throw REPLY_TOO_LARGE;
  requireRoom(client, elements.length * gets.length, 0);
  const counted = (value: Bytes | null): Bytes | null => {
    requireRoomForBytes(client, value?.length ?? 0);
    return value;
  };
  const values = gets.length === 0 ? elements : elements.flatMap((element) => gets.map((get) => counted(get(element))));
  if (target === undefined) return values;
  const list = new ListValue();
  for (const value of values) list.push(value ?? '');
  return storeResult(client, target, list, 'list', 'sortstore', list.size);
}

function keysOfSort(args: readonly Bytes[], mayStore: boolean): KeyUse[] {
  const uses = [{ index: 1, flags: READS[0].flags }];
  for (let at = 2; mayStore && at + 1 < args.length; at++) {
    const word = lowerAscii(args[at]);
    if (word === 'store') uses[1] = { index: ++at, flags: OVERWRITES[0].flags };
    else if (word === 'limit') at += 2;
    else if (word === 'by' || word === 'get') at++;
  }
  return uses;
}

const sorter = (name: string, mayStore: boolean): CommandDeclaration => ({
  name,
  arity: -2,
  flags: mayStore ? 'write denyoom' : 'readonly',
  keys: [...READS, unknownKeys('RO access'), ...(mayStore ? [unknownKeys('OW update')] : [])],
  findKeys: (args) => keysOfSort(args, mayStore),
  run: (client, args) => sort(client, args, mayStore),
});

export const sortCommands: readonly CommandDeclaration[] = family('set sortedset list dangerous', [
  sorter('sort', true),
  sorter('sort_ro', false),
]);
