import { MB } from '../../config/kinds.js';
import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { keyRange } from '../../engine/key-specs.js';
import { double, fieldMap, OK, type Reply, verbatim } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { ArgumentCursor, integerArg } from '../kit/arguments.js';
import { helpSubcommand } from '../kit/help.js';
import { humanSize, memoryFigures, ratio } from './memory-figures.js';

const REPORT_TIPS = 'nondeterministic_output request_policy:all_shards response_policy:special';
/** Less than this is not worth a remark. */
const NOTABLE_BYTES = 10 * MB;

/** Each value keeps count of its own size, so SAMPLES is checked and has nothing to save. */
function usage(client: Client, args: Bytes[]): Reply {
  const options = new ArgumentCursor(args, 3);
  while (options.remaining > 0) if (!options.accept('samples') || integerArg(options.next()) < 0) return SYNTAX_ERROR;
  const value = client.db.peek(args[2]);
  return value === undefined ? null : client.db.bytesOf(args[2]);
}

function stats(client: Client): Reply {
  const keyCount = client.engine.store.databases.reduce((sum, db) => sum + db.keys.size, 0);
  const bytes = memoryFigures(client);
  const excess = (name: string, whole: number, part: number): Record<string, Reply> => ({
    [`${name}.ratio`]: double(ratio(whole, part)),
    [`${name}.bytes`]: whole - part,
  });
  return fieldMap({
    'peak.allocated': bytes.peak,
    'total.allocated': bytes.used,
    'startup.allocated': bytes.startup,
    'replication.backlog': bytes.backlog,
    'clients.slaves': bytes.replicas,
    'clients.normal': bytes.clients,
    'cluster.links': 0,
    'aof.buffer': bytes.logBuffer,
    'lua.caches': bytes.scripts,
    'functions.caches': bytes.functions,
    'overhead.total': bytes.used - bytes.dataset,
    'keys.count': keyCount,
    'keys.bytes-per-key': Math.floor(bytes.dataset / Math.max(keyCount, 1)),
    'dataset.bytes': bytes.dataset,
    'dataset.percentage': double((bytes.dataset * 100) / Math.max(bytes.allocated, 1)),
    'peak.percentage': double((bytes.used * 100) / bytes.peak),
    'allocator.allocated': bytes.allocated,
    'allocator.active': bytes.active,
    'allocator.resident': bytes.active,
    ...excess('allocator-fragmentation', bytes.active, bytes.allocated),
    ...excess('allocator-rss', bytes.active, bytes.active),
    ...excess('rss-overhead', bytes.resident, bytes.active),
    fragmentation: double(ratio(bytes.resident, bytes.used)),
    'fragmentation.bytes': bytes.resident - bytes.used,
  });
}

function doctor(client: Client): Reply {
  const { maxmemory, 'maxmemory-policy': policy } = client.engine.settings;
  const { used, peak, allocated, active, clients, replicas, scripts } = memoryFigures(client);
  const exceeds = (whole: number, part: number): boolean => whole > 1.5 * part && whole - part > NOTABLE_BYTES;
  const findings = [
    maxmemory > 0 &&
      used > 0.9 * maxmemory &&
      policy === 'noeviction' &&
      `The data takes ${humanSize(used)} of the ${humanSize(maxmemory)} of maxmemory, beyond which writes are refused.`,
    exceeds(peak, used) && `The data once took ${humanSize(peak)}, and now takes ${humanSize(used)}.`,
    exceeds(active, allocated) &&
      `${humanSize(active - allocated)} of the store's buffers is free room. Later writes fill it.`,
    clients > NOTABLE_BYTES && `Clients hold ${humanSize(clients)} in buffers. CLIENT LIST shows which.`,
    replicas > NOTABLE_BYTES && `${humanSize(replicas)} is waiting for replicas that read too slowly.`,
    scripts > NOTABLE_BYTES && `Cached scripts take ${humanSize(scripts)}. Pass values in ARGV, not in the source.`,
  ].filter(Boolean);
  return verbatim(`${findings.join('\n') || `No memory problem was found. The data takes ${humanSize(used)}.`}\n`);
}

export const memoryCommand: CommandDeclaration = {
  name: 'memory',
  arity: -2,
  subcommands: [
    { name: 'usage', arity: -3, flags: 'readonly', keys: [keyRange(2, 0, 'RO')], run: usage },
    {
      name: 'stats',
      arity: 2,
      flags: 'undoable',
      tips: REPORT_TIPS,
      run: stats,
    },
    { name: 'doctor', arity: 2, flags: 'undoable', tips: REPORT_TIPS, run: doctor },
    {
      name: 'purge',
      revisions: [{ since: 'valkey-8', flags: 'loading undoable' }],
      arity: 2,
      flags: 'undoable',
      tips: 'request_policy:all_shards response_policy:all_succeeded',
      run({ engine }) {
        engine.platform.collectGarbage?.();
        return OK;
      },
    },
    helpSubcommand('memory', [
      ['USAGE <key> [SAMPLES <count>]', 'Give the bytes that a key and its value take.'],
      ['STATS', 'Show how much memory the data takes.'],
      ['DOCTOR', 'Say in words where memory is wasted or short.'],
      ['PURGE', 'Collect garbage now. Everything waits until that is done.'],
    ]),
  ],
};
