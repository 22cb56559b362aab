import { typeOfValue, type Value, type ValueType } from '../value.js';
import type { HashValue } from './hash/hash.js';
import type { ListValue } from './list/list.js';
import type { SetValue } from './set/set.js';
import type { SortedSetValue } from './sorted-set/sorted-set.js';
import type { StreamValue } from './stream/stream.js';
import type { AnyString } from './string/string.js';

/** The one table of types. A new type is a compile error here, and then in every `ByType` that lacks it. */
interface ValueOfType {
  string: AnyString;
  hash: HashValue;
  list: ListValue;
  set: SetValue;
  zset: SortedSetValue;
  stream: StreamValue;
}

/** A handler for every type. */
export type ByType<Context, Result = void> = {
  readonly [Type in ValueType]: (context: Context, value: ValueOfType[Type]) => Result;
};

export const byType = <Context, Result>(handlers: ByType<Context, Result>, context: Context, value: Value): Result =>
  handlers[typeOfValue(value)](context, value as never);
