import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { keyRange } from '../../engine/key-specs.js';
import { fragmentationOf, usedMemoryBytes } from '../../engine/memory.js';
import { double, fieldMap, OK, type Reply } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { ArgumentCursor, integerArg } from '../kit/arguments.js';
import { helpSubcommand } from '../kit/help.js';
import { partsOf } from '../kit/parts.js';

/** Each value keeps count of its own size, so SAMPLES is checked and has nothing to save. */
function usage(client: Client, args: Bytes[]): Reply {
  const options = new ArgumentCursor(args, 3);
  while (options.remaining > 0) if (!options.accept('samples') || integerArg(options.next()) < 0) return SYNTAX_ERROR;
  const value = client.db.peek(args[2]);
  return value === undefined ? null : client.db.bytesOf(args[2]);
}

function stats(client: Client): Reply {
  const { engine } = client;
  const { databases, account } = engine.store;
  const { dataBytes: datasetBytes, usedBytes, heldBytes } = account;
  const keyCount = databases.reduce((sum, db) => sum + db.keys.size, 0);
  const totalBytes = usedMemoryBytes(engine);
  const { peakMemoryBytes } = partsOf(client).activity;
  return fieldMap({
    'peak.allocated': peakMemoryBytes,
    'total.allocated': totalBytes,
    'startup.allocated': totalBytes - usedBytes,
    'overhead.total': totalBytes - datasetBytes,
    'keys.count': keyCount,
    'keys.bytes-per-key': Math.floor(datasetBytes / Math.max(keyCount, 1)),
    'dataset.bytes': datasetBytes,
    'peak.percentage': double((totalBytes * 100) / peakMemoryBytes),
    'allocator.allocated': usedBytes,
    'allocator.active': heldBytes,
    'allocator-fragmentation.ratio': double(fragmentationOf(account)),
    'allocator-fragmentation.bytes': heldBytes - usedBytes,
  });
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
      tips: 'nondeterministic_output request_policy:all_shards response_policy:special',
      run: stats,
    },
    {
      name: 'purge',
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
      ['PURGE', 'Collect garbage now. Everything waits until that is done.'],
    ]),
  ],
};
