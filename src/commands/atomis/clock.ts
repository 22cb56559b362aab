import type { Client } from '../../engine/client.js';
import { type Clock, LATEST_TIME_MS } from '../../engine/clock.js';
import { moveClock } from '../../engine/clock-jumps.js';
import type { CommandDeclaration, Outcome } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { error, OK } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { ArgumentCursor, rangedIntegerArg } from '../kit/arguments.js';

const SWITCHED_OFF = error(
  'ATOMIS CLOCK is off, since it could expire real data. It is on under atomis exec, atomis/jest and atomis/vitest, ' +
    'and with Atomis.open({ clockCommand: true }).',
);
const CANNOT_WAIT = error('ATOMIS CLOCK cannot move the clock from here');

function readMove(action: string, cursor: ArgumentCursor, clock: Clock): () => void {
  if (action === 'resume') return () => clock.resume();
  if (action === 'freeze') {
    const atMs = cursor.remaining > 0 ? rangedIntegerArg(cursor.next(), 0, LATEST_TIME_MS) : undefined;
    return () => clock.freeze(atMs);
  }
  if (action !== 'advance') throw SYNTAX_ERROR;
  const byMs = rangedIntegerArg(cursor.next(), 0, LATEST_TIME_MS - clock.nowMs());
  return () => clock.advance(byMs);
}

function run(client: Client, args: Bytes[]): Outcome {
  const { engine } = client;
  if (!engine.clock.obeysClients) return SWITCHED_OFF;
  const cursor = new ArgumentCursor(args, 2);
  const action = cursor.keyword();
  const move = action === 'now' ? undefined : readMove(action, cursor, engine.clock);
  cursor.expectEnd();
  if (move === undefined) return client.nowMs;
  // Each expiry is a unit of its own, so the move waits until this one has ended.
  const moveAfterUnit = (): Promise<typeof OK> =>
    Promise.resolve().then(() => {
      moveClock(engine, move);
      return OK;
    });
  return engine.blocking.blockDuring(client, moveAfterUnit, () => CANNOT_WAIT);
}

export const clockSubcommand: CommandDeclaration = {
  name: 'clock',
  arity: -3,
  flags: 'admin noscript loading stale no_multi',
  run,
};
