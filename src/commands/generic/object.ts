import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { keyAt } from '../../engine/key-specs.js';
import { error, type Reply } from '../../protocol/reply.js';
import type { Value } from '../../store/value.js';
import { encodingOf, typeOfValue } from '../../store/value.js';
import type { Bytes } from '../../support/bytes.js';
import { RANDOM_OUTPUT } from '../kit/family.js';
import { helpSubcommand } from '../kit/help.js';

const SWITCHING_NOTE =
  'Please note that when switching between policies at runtime LRU and LFU data will take some time to adjust.';

/** What Redis needs beside the bytes of a key and of its string, where one block holds both. */
const EMBEDDING_BYTES = 23;
const EXPIRY_BYTES = 8;
const LONG_KEY_LENGTH = 32;

function encoding(value: Value, { db, engine: { compat } }: Client, key: Bytes): string {
  const name = encodingOf(value);
  if (name === 'listpack' && !compat.packedListsAndSets) {
    const type = typeOfValue(value);
    return type === 'set' ? 'hashtable' : type === 'list' ? 'quicklist' : name;
  }
  if (typeof value !== 'string' || name === 'int' || !compat.embedsKeys) return name;
  const isLongKey = key.length >= LONG_KEY_LENGTH;
  const holdsExpiry =
    compat.product === 'valkey' && (compat.embedsMore || !isLongKey) && db.expiresAtMs(key) !== undefined;
  // The larger block has a shorter header.
  const room = (compat.embedsMore ? (isLongKey ? 134 : 136) : 64) - EMBEDDING_BYTES - (holdsExpiry ? EXPIRY_BYTES : 0);
  return key.length + value.length <= room ? 'embstr' : 'raw';
}

function idleTime(_value: Value, { db, engine }: Client, key: Bytes): Reply {
  const { recency } = engine.store;
  if (recency.countsFrequency)
    throw error(`An LFU maxmemory policy is selected, idle time not tracked. ${SWITCHING_NOTE}`);
  return recency.idleSecondsOf(db.stampOf(key));
}

function frequency(_value: Value, { db, engine }: Client, key: Bytes): Reply {
  const { recency } = engine.store;
  if (recency.countsFrequency) return recency.frequencyOf(db.stampOf(key));
  throw error(`An LFU maxmemory policy is not selected, access frequency not tracked. ${SWITCHING_NOTE}`);
}

const property = (name: string, describe: (value: Value, client: Client, key: Bytes) => Reply): CommandDeclaration => ({
  name,
  arity: 3,
  flags: 'readonly',
  categories: 'keyspace',
  traits: ['reads-clock'],
  tips: RANDOM_OUTPUT,
  keys: [keyAt(2, 'RO')],
  run(client, [, , key]) {
    const value = client.db.peek(key);
    client.engine.stats[value === undefined ? 'keyspaceMisses' : 'keyspaceHits']++;
    return value === undefined ? null : describe(value, client, key);
  },
});

export const objectCommands: readonly CommandDeclaration[] = [
  {
    name: 'object',
    arity: -2,
    subcommands: [
      property('encoding', encoding),
      property('freq', frequency),
      property('idletime', idleTime),
      property('refcount', () => 1),
      helpSubcommand(
        'object',
        [
          ['ENCODING <key>', 'Name the encoding that Redis would use for the value of <key>.'],
          ['FREQ <key>', 'Give the logarithmic counter of how often <key> is used, under an LFU policy.'],
          ['IDLETIME <key>', 'Give the seconds since <key> was last used.'],
          ['REFCOUNT <key>', 'Give the number of references to the value of <key>. No value is shared, so it is 1.'],
        ],
        'keyspace',
      ),
    ],
  },
];
