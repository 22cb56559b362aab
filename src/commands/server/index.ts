import type { CommandDeclaration } from '../../engine/command.js';
import { ATOMIS_VERSION } from '../../engine/version.js';
import { verbatim } from '../../protocol/reply.js';
import { integerArg, isKeyword } from '../kit/arguments.js';
import { helpSubcommand } from '../kit/help.js';
import { introducesAsValkey } from '../kit/product.js';
import { configCommand } from './config.js';
import { debugCommand } from './debug.js';
import { infoCommand } from './info.js';
import { latencyCommand } from './latency.js';
import { memoryCommand } from './memory.js';
import { monitorCommand } from './monitor.js';
import { commandlogCommand, slowlogCommand } from './slowlog.js';

export const operationCommands: readonly CommandDeclaration[] = [
  configCommand,
  debugCommand,
  infoCommand,
  latencyCommand,
  memoryCommand,
  monitorCommand,
  slowlogCommand,
  commandlogCommand,
  {
    name: 'time',
    arity: 1,
    flags: 'loading stale fast undoable',
    traits: ['reads-clock'],
    tips: 'nondeterministic_output',
    run({ engine }) {
      // Unlike expiry, TIME moves on during a script, which may be waiting for it to.
      const nowMs = engine.clock.nowMs();
      return [String(Math.floor(nowMs / 1000)), String(Math.floor((nowMs % 1000) * 1000))];
    },
  },
  {
    name: 'lolwut',
    arity: -1,
    flags: 'readonly fast',
    run({ engine }, args) {
      if (args.length > 2 && isKeyword(args[1], 'version')) integerArg(args[2]);
      const { version, redisVersion } = engine.compat;
      const server = introducesAsValkey(engine) ? `Valkey ver. ${version}` : `Redis ver. ${redisVersion}`;
      return verbatim(`Atomis ${ATOMIS_VERSION}, as ${server}\n`);
    },
  },
  {
    name: 'module',
    arity: -2,
    subcommands: [
      {
        name: 'list',
        arity: 2,
        flags: 'admin noscript undoable',
        tips: 'nondeterministic_output_order',
        run: () => [],
      },
      helpSubcommand('module', [['LIST', 'Show the loaded modules. Atomis cannot load any.']]),
    ],
  },
];
