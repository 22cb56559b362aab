import type { Client } from '../../engine/client.js';
import type { CommandDeclaration, Outcome } from '../../engine/command.js';
import { Execution } from '../../engine/execution.js';
import { keyRange } from '../../engine/key-specs.js';
import {
  abortTransaction,
  discardedBecauseOf,
  endTransaction,
  refuseExec,
  Transaction,
} from '../../engine/transaction.js';
import {
  inspectConflict,
  inspectOverlap,
  inspectTransaction,
  noteMisplaced,
} from '../../features/doctor/transactions.js';
import { ErrorReply, error, NULL_ARRAY, OK } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { partsOf } from '../kit/parts.js';
import { holds, keysOfConditions, readExecOptions } from './exec-options.js';

const QUEUE_HAS_ERRORS = new ErrorReply('EXECABORT Transaction discarded because of previous errors.');

function exec(client: Client, args: Bytes[]): Outcome {
  const { transaction, engine } = client;
  const options = readExecOptions(args);
  if (options instanceof ErrorReply) return refuseExec(client, options);
  if (transaction === undefined) {
    noteMisplaced(partsOf(client).doctor, client, 'exec-without-multi');
    return error('EXEC without MULTI');
  }
  if (transaction.refusal !== undefined) {
    abortTransaction(client, transaction.refusal);
    return QUEUE_HAS_ERRORS;
  }
  inspectOverlap(partsOf(client).doctor, client);
  const conflict = engine.watches.conflictOf(client);
  if (conflict !== undefined) {
    inspectConflict(partsOf(client).doctor, client, transaction, conflict);
    abortTransaction(client, conflict);
    return conflict.cause === 'queueing-error' ? QUEUE_HAS_ERRORS : NULL_ARRAY;
  }
  for (const condition of options.conditions) {
    const verdict = holds(client, args, condition);
    if (verdict === true) continue;
    const key = args[condition.keyIndex];
    abortTransaction(client, { cause: 'condition', key, dbIndex: client.dbIndex, command: condition.test });
    return verdict === false ? NULL_ARRAY : discardedBecauseOf(verdict);
  }
  engine.watches.clear(client);
  if (!client.isTrusted) inspectTransaction(partsOf(client).doctor, transaction);
  return new Execution(client, transaction, options.isAtomic).run();
}

const CONTROL_FLAGS = 'noscript loading stale fast allow_busy';
const ABORTS_IF_NESTED = [{ since: 'valkey-8', flags: `${CONTROL_FLAGS} unqueued no_multi` }] as const;

export const transactionCommands: readonly CommandDeclaration[] = [
  {
    name: 'multi',
    arity: 1,
    flags: `${CONTROL_FLAGS} unqueued`,
    revisions: ABORTS_IF_NESTED,
    categories: 'transaction',
    traits: ['own-connection'],
    run(client) {
      if (client.transaction !== undefined) return error('MULTI calls can not be nested');
      client.transaction = new Transaction();
      return OK;
    },
  },
  {
    name: 'exec',
    arity: -1,
    flags: 'noscript loading stale skip_slowlog unqueued quick',
    categories: 'transaction',
    findKeys: keysOfConditions,
    flagsOfCall: (client, _args, flags) => client.transaction?.flagsOfExec(client, flags) ?? flags,
    run: exec,
  },
  {
    name: 'discard',
    arity: 1,
    flags: `${CONTROL_FLAGS} unqueued`,
    categories: 'transaction',
    traits: ['own-connection'],
    run(client) {
      if (client.transaction === undefined) return error('DISCARD without MULTI');
      endTransaction(client);
      return OK;
    },
  },
  {
    name: 'watch',
    arity: -2,
    flags: `${CONTROL_FLAGS} unqueued`,
    revisions: ABORTS_IF_NESTED,
    categories: 'transaction',
    keys: [keyRange(1, -1, 'RO')],
    run(client, args) {
      if (client.transaction !== undefined) {
        noteMisplaced(partsOf(client).doctor, client, 'watch-inside-multi');
        return error('WATCH inside MULTI is not allowed');
      }
      partsOf(client).doctor.overlaps.noteWatch(client, args);
      for (let index = 1; index < args.length; index++) {
        const refusal = client.engine.watches.add(client, args[index]);
        if (refusal !== undefined) return refusal;
      }
      return OK;
    },
  },
  {
    name: 'unwatch',
    arity: 1,
    flags: `${CONTROL_FLAGS} undoable`,
    categories: 'transaction',
    traits: ['own-connection'],
    run(client) {
      partsOf(client).doctor.overlaps.noteUnwatch(client);
      client.engine.watches.clear(client);
      return OK;
    },
  },
];
