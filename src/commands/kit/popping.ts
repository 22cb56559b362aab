// What the commands that pop from the first of several keys share, for lists and sorted sets alike.
import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Outcome } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { error, NULL_ARRAY, type Reply } from '../../protocol/reply.js';
import type { Container } from '../../store/value.js';
import type { Bytes } from '../../support/bytes.js';
import { INT64_MAX } from '../../support/integers.js';
import { ArgumentCursor, rangedIntegerArg } from './arguments.js';
import { find } from './lookup.js';

const BAD_KEY_COUNT = error('numkeys should be greater than 0');
const BAD_COUNT = error('count should be greater than 0');

/** Takes from a collection that is not empty, reports the write, and logs it with `client.propagate`. */
export type Pop<Kind> = (key: Bytes, collection: Kind) => Reply;

export interface MultiPop {
  readonly keys: Bytes[];
  /** Whether the first of the two end names was given. */
  readonly isFirstEnd: boolean;
  readonly count: number;
}

/** Redis 7.0 bars the older blocking commands from scripts. Later servers let them answer at once. */
export const blockingFlags = (flags: string): Pick<CommandDeclaration, 'flags' | 'revisions'> => ({
  flags: `${flags} noscript`,
  revisions: [{ since: 'redis-7.2', flags }],
});

export const keyCountArg = (arg: Bytes): number => rangedIntegerArg(arg, 1, INT64_MAX, BAD_KEY_COUNT);

/** Reads `numkeys key... end [COUNT count]` from `start` on. The end names are in lower case. */
export function multiPopArgs(args: readonly Bytes[], start: number, firstEnd: string, secondEnd: string): MultiPop {
  const rest = new ArgumentCursor(args, start);
  const keys = rest.take(keyCountArg(rest.next()));
  const end = rest.keyword();
  if (end !== firstEnd && end !== secondEnd) throw SYNTAX_ERROR;
  const count = rest.accept('count') ? rangedIntegerArg(rest.next(), 1, INT64_MAX, BAD_COUNT) : 1;
  rest.expectEnd();
  return { keys, isFirstEnd: end === firstEnd, count };
}

/** Pops from the first key that exists. If none does, it waits for one, provided that there is a timeout. */
export function popFirst<Kind extends Container>(
  client: Client,
  keys: readonly Bytes[],
  kind: new () => Kind,
  timeoutMs: number | undefined,
  pop: Pop<Kind>,
): Outcome {
  for (const key of keys) {
    const collection = find(client, key, kind);
    if (collection !== undefined) return pop(key, collection);
  }
  if (timeoutMs === undefined) return NULL_ARRAY;
  return client.engine.blocking.block(client, {
    keys,
    timeoutMs,
    onTimeout: () => NULL_ARRAY,
    serve(key) {
      const value = client.db.get(key);
      return value instanceof kind ? pop(key, value) : undefined;
    },
  });
}
