import type { Body } from '../memory/body.js';
import { Chunk } from '../memory/chunk.js';
import type { Pin } from '../memory/page.js';
import { type Container, typeOfValue, type Value, type ValueType } from '../value.js';
import { ExpiringHash } from './hash/expiring-hash.js';
import { HashValue } from './hash/hash.js';
import { ListValue } from './list/list.js';
import { SetValue } from './set/set.js';
import { SortedSetValue } from './sorted-set/sorted-set.js';
import { StreamValue } from './stream/stream.js';
import { type AnyString, StringValue } from './string/string.js';

/** The one table of types. A new type is a compile error here, and then in every `ByType` that lacks it. */
const OPENERS = {
  string: (body: Body): StringValue => new StringValue(body),
  hash: (body: Body): HashValue => new HashValue(body),
  list: (body: Body): ListValue => new ListValue(body),
  set: (body: Body): SetValue => new SetValue(body),
  zset: (body: Body): SortedSetValue => new SortedSetValue(body),
  stream: StreamValue.open,
} satisfies Record<ValueType, (body: Body) => Container>;

type ValueOf<Type extends ValueType> = Type extends 'string' ? AnyString : ReturnType<(typeof OPENERS)[Type]>;

/** A handler for every type. */
export type ByType<Context, Result = void> = {
  readonly [Type in ValueType]: (context: Context, value: ValueOf<Type>) => Result;
};

export const byType = <Context, Result>(handlers: ByType<Context, Result>, context: Context, value: Value): Result =>
  handlers[typeOfValue(value)](context, value as never);

export const TYPE_NAMES = Object.keys(OPENERS) as ValueType[];
const OPENERS_BY_KIND: readonly ((body: Body) => Container)[] = [
  ...Object.values(OPENERS),
  (body) => new ExpiringHash(body),
];

/** A record names its value by a kind: one for each type of container, and this for Bytes and numbers. */
export const PLAIN_STRING = 15;

export const kindOf = (type: ValueType): number => TYPE_NAMES.indexOf(type);

export const EXPIRING_HASH: number = TYPE_NAMES.length;

export const kindOfContainer = (value: Container): number =>
  value instanceof ExpiringHash ? EXPIRING_HASH : kindOf(value.type);

export const openContainer = (kind: number, body: Body): Container => OPENERS_BY_KIND[kind](body);

/** A large value as it is now, to be read by position while the pin is held. */
export const freeze = (value: Container, pin: Pin): Container =>
  openContainer(kindOfContainer(value), Chunk.around(value.body.sync().large!.freeze(pin)));
