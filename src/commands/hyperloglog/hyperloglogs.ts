import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { excerpt } from '../../engine/errors.js';
import { keyAt, keyRange } from '../../engine/key-specs.js';
import { ErrorReply, error, OK, type Reply, status } from '../../protocol/reply.js';
import {
  addElement,
  cacheCount,
  cachedCount,
  dropCachedCount,
  EMPTY_HYPERLOGLOG,
  estimate,
  isDense,
  isHyperLogLog,
  makeDense,
  mergeInto,
  REGISTER_COUNT,
  raise,
  writeDense,
} from '../../store/types/string/hyperloglog.js';
import { forEachRun } from '../../store/types/string/hyperloglog-sparse.js';
import { type AnyString, StringValue, viewOfString } from '../../store/types/string/string.js';
import type { Value } from '../../store/value.js';
import { type Bytes, lowerAscii } from '../../support/bytes.js';
import { family, INSERTS } from '../kit/family.js';
import { asString, read } from '../kit/lookup.js';
import { editable } from '../kit/strings.js';

const NOT_A_HYPERLOGLOG = new ErrorReply('WRONGTYPE Key is not a valid HyperLogLog string value.');
const CORRUPT = new ErrorReply('INVALIDOBJ Corrupted HLL object detected');
const STANDARD_ERROR = 1.04 / Math.sqrt(REGISTER_COUNT);

function asHyperLogLog(value: Value | undefined): AnyString | undefined {
  const string = asString(value);
  if (string !== undefined && !isHyperLogLog(string)) throw NOT_A_HYPERLOGLOG;
  return string;
}

function ranksOf(value: AnyString, ranks: Uint8Array = new Uint8Array(REGISTER_COUNT)): Uint8Array {
  if (!mergeInto(ranks, value)) throw CORRUPT;
  return ranks;
}

function unionOf(client: Client, keys: Bytes[]): { ranks: Uint8Array; hasDense: boolean } {
  const union = { ranks: new Uint8Array(REGISTER_COUNT), hasDense: false };
  for (const key of keys) {
    const value = asHyperLogLog(read(client, key));
    if (value === undefined) continue;
    ranksOf(value, union.ranks);
    union.hasDense ||= isDense(value);
  }
  return union;
}

function reportChange(client: Client, key: Bytes, value: StringValue, count: number): void {
  dropCachedCount(value);
  client.changed(key, 'string', 'pfadd', count);
}

function add(client: Client, args: Bytes[]): Reply {
  const found = asHyperLogLog(client.lookup(args[1]));
  const value = editable(client, args[1], found ?? EMPTY_HYPERLOGLOG);
  const maxSparseBytes = client.engine.settings['hll-sparse-max-bytes'];
  let changeCount = found === undefined ? 1 : 0;
  let at = 2;
  for (; at < args.length; at++) {
    const outcome = addElement(value, args[at], maxSparseBytes);
    if (outcome === 'raised') changeCount++;
    else if (outcome === 'corrupt') break;
  }
  if (changeCount > 0) reportChange(client, args[1], value, changeCount);
  if (at === args.length) return Number(changeCount > 0);
  // Damage shows only when an element reaches it. What was added before then is logged, as a command that succeeds.
  if (changeCount > 0) client.propagate(args.slice(0, at));
  return CORRUPT;
}

function count(client: Client, args: Bytes[]): Reply {
  if (args.length > 2) return estimate(unionOf(client, args.slice(1)).ranks);
  const value = asHyperLogLog(client.lookup(args[1]));
  if (value === undefined) return 0;
  const cached = cachedCount(value);
  if (cached !== undefined) return cached;
  const estimated = estimate(ranksOf(value));
  cacheCount(editable(client, args[1], value), estimated);
  client.touched(args[1], 1);
  return estimated;
}

function merge(client: Client, args: Bytes[]): Reply {
  const { ranks, hasDense } = unionOf(client, args.slice(1));
  const target = editable(client, args[1], asString(client.lookup(args[1])) ?? EMPTY_HYPERLOGLOG);
  const maxSparseBytes = client.engine.settings['hll-sparse-max-bytes'];
  // The target is one of the sources, so no register falls.
  if (hasDense) writeDense(target, ranks);
  else for (let at = 0; at < REGISTER_COUNT; at++) if (ranks[at] > 0) raise(target, at, ranks[at], maxSparseBytes);
  reportChange(client, args[1], target, 1);
  return OK;
}

function describeRuns(value: AnyString): Bytes {
  if (isDense(value)) throw error('HLL encoding is not sparse');
  const runs: string[] = [];
  forEachRun(viewOfString(value), (rank, _first, span, width) => {
    runs.push(rank > 0 ? `v:${rank},${span}` : `${width > 1 ? 'Z' : 'z'}:${span}`);
  });
  return runs.join(' ');
}

function debug(client: Client, [, subcommand, key]: Bytes[]): Reply {
  const value = asHyperLogLog(client.lookup(key));
  if (value === undefined) throw error('The specified key does not exist');
  const action = lowerAscii(subcommand);
  if (action === 'decode') return describeRuns(value);
  if (action === 'encoding') return status(isDense(value) ? 'dense' : 'sparse');
  if (action !== 'getreg' && action !== 'todense') throw error(`Unknown PFDEBUG subcommand '${excerpt(subcommand)}'`);
  const ranks = ranksOf(value);
  const wasSparse = !isDense(value);
  if (wasSparse) {
    makeDense(editable(client, key, value));
    client.wrote(1);
  }
  return action === 'getreg' ? Array.from(ranks) : Number(wasSparse);
}

/** Counts the same elements in both forms, which must agree with each other and come near the truth. */
function selfTest(client: Client): Reply {
  const forms = [StringValue.from(EMPTY_HYPERLOGLOG), StringValue.from(EMPTY_HYPERLOGLOG)];
  makeDense(forms[0]);
  for (let added = 1, checkpoint = 1; added <= 100_000; added++) {
    for (const value of forms) addElement(value, `${added}`, client.engine.settings['hll-sparse-max-bytes']);
    if (added < checkpoint) continue;
    const [dense, sparse] = forms.map((value) => Number(estimate(ranksOf(value))));
    if (dense !== sparse || Math.abs(dense - added) > 6 * STANDARD_ERROR * added) {
      return new ErrorReply(`TESTFAILED ${added} elements were counted as ${dense} (dense) and ${sparse} (sparse)`);
    }
    checkpoint *= 10;
  }
  return OK;
}

export const hyperLogLogCommands: readonly CommandDeclaration[] = family('hyperloglog', [
  { name: 'pfadd', arity: -2, flags: 'write denyoom fast', keys: INSERTS, run: add },
  { name: 'pfcount', arity: -2, flags: 'readonly may_replicate', keys: [keyRange(1, -1, 'RW access')], run: count },
  {
    name: 'pfmerge',
    arity: -2,
    flags: 'write denyoom',
    keys: [keyAt(1, 'RW access insert'), keyRange(2, -1, 'RO access')],
    run: merge,
  },
  { name: 'pfdebug', arity: 3, flags: 'write denyoom admin', keys: [keyAt(2, 'RW access')], run: debug },
  { name: 'pfselftest', arity: 1, flags: 'admin undoable', run: selfTest },
]);
