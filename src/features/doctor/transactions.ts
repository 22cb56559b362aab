import type { Client } from '../../engine/client.js';
import type { Command } from '../../engine/command.js';
import type { Transaction } from '../../engine/transaction.js';
import type { Abort } from '../../engine/watches.js';
import type { ErrorReply } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { type Doctor, quote } from './doctor.js';
import { STALE_WATCH_MS } from './overlaps.js';
import { checkSlots } from './slots.js';

const describe = ({ id, name }: Client): string => `client ${id}${name === '' ? '' : ` ${quote(name)}`}`;

function keysOf({ commands, requests }: Transaction): Bytes[] {
  return commands.flatMap((command, at) => command.findKeys(requests[at]).map(({ index }) => requests[at][index]));
}

export function noteMisplaced(doctor: Doctor, client: Client, kind: 'exec-without-multi' | 'watch-inside-multi'): void {
  doctor.note(kind, describe(client), `sent by ${describe(client)}`);
}

export function noteUnguardedWrite(doctor: Doctor, client: Client, command: Command | undefined, key: Bytes): void {
  const example = `${describe(client)} watched ${quote(key)}, then wrote it with ${command?.name} outside MULTI`;
  doctor.note('watch-without-multi', quote(key), example);
}

export function noteHalfApplied(
  doctor: Doctor,
  client: Client,
  command: Command,
  position: number,
  failure: ErrorReply,
): void {
  const example = `command ${position} (${command.name}) of ${describe(client)} failed with ${failure.code.slice(0, 32)}`;
  doctor.note('half-applied-transaction', command.name, example);
}

const queuedKeysOf = ({ transaction }: Client): Bytes[] => keysOf(transaction!);

/** For an EXEC that is about to end its connection's watches. */
export function inspectOverlap(doctor: Doctor, client: Client): void {
  const key = doctor.overlaps.noteExec(client, queuedKeysOf);
  if (key === undefined) return;
  const example = `${describe(client)} had several WATCH calls open at once, and then used ${quote(key)} in a transaction with no watch on it`;
  doctor.note('overlapping-watch', quote(key), example);
}

/** For a transaction that is about to run. */
export function inspectTransaction(doctor: Doctor, transaction: Transaction): void {
  if (!doctor.samples(doctor.transactionCount++)) return;
  const names = [...new Set(transaction.commands.map(({ name }) => name))].slice(0, 5).join(', ');
  checkSlots(doctor, names, `a transaction of ${names}`, keysOf(transaction));
}

/** For a transaction that a watch has aborted. */
export function inspectConflict(doctor: Doctor, client: Client, transaction: Transaction, conflict: Abort): void {
  const { cause, key, by, watchedMs = 0, watchedAtRequest } = conflict;
  if (key === undefined) return;
  const subject = quote(key);
  if (cause === 'write' && by?.id !== client.id) {
    doctor.note('hot-key', subject, `${subject} was changed under a watch by ${conflict.command}`);
  }
  // A key that only guards a transaction is read after its WATCH. Nobody here has even looked at this one.
  const wasUnread = watchedAtRequest === client.requestCount - transaction.commands.length - 2;
  if ((wasUnread || watchedMs >= STALE_WATCH_MS) && !keysOf(transaction).includes(key)) {
    const example = `${describe(client)} lost a transaction that does not use ${subject}, watched ${watchedMs} ms before`;
    doctor.note('stale-watch', subject, example);
  }
}
