import { inspect, types } from 'node:util';
import type { Choice, Divergence } from '../search/step.js';
import type { Offer } from '../stage/offers.js';
import type { Player } from '../stage/player.js';
import type { Stage } from '../stage/stage.js';
import type { FailureKind } from '../types.js';
import { showCommand } from './show.js';

/** Why a schedule failed. */
export interface Problem {
  readonly kind: FailureKind;
  readonly error: Error;
  readonly headline: string;
}

export function problemOf(kind: FailureKind, thrown: unknown, lead?: string): Problem {
  // Not `instanceof` alone, which fails across realms, as under Jest.
  const isError = thrown instanceof Error || types.isNativeError(thrown);
  const error = isError ? thrown : new Error(typeof thrown === 'string' ? thrown : inspect(thrown));
  return { kind, error, headline: lead === undefined ? error.message : `${lead}: ${error.message}` };
}

/** For a moment at which some actors have not finished, and none can go on. */
export function describeStandstill(players: readonly Player[]): Problem {
  const stuck = players.filter((player) => !player.isDone);
  const waits = stuck.map(({ owner, blockedCommand, isListening }) => {
    if (blockedCommand) return `${owner.name} is blocked in ${showCommand(blockedCommand)}`;
    if (isListening) return `${owner.name} waits for a message`;
    return `${owner.name} never ends: it waits for something that is neither the server nor a timer (see stallMs)`;
  });
  if (!stuck.every((player) => player.isListening)) return problemOf('never-ends', `${waits.join('; ')}.`);
  return problemOf('deadlock', `Deadlock: ${waits.join('; ')}, and nobody else can go on.`);
}

export function describeDivergence({ expected, found }: Divergence, stage: Stage, stepCount: number): Problem {
  const nextOf = (choices: readonly Choice[], index: number): string => {
    const own = choices.filter(({ actor, isFault }) => actor === index && !isFault);
    return (
      own.map((choice) => showCommand((choice as Partial<Offer>).args ?? [choice.label])).join(' and ') || 'nothing'
    );
  };
  const labelsOf = (choices: readonly Choice[], index: number): string =>
    choices.flatMap(({ actor, id, label }) => (actor === index ? [id + label] : [])).join();
  const culprit = stage.actors.find(({ index }) => labelsOf(expected, index) !== labelsOf(found, index));
  if (expected.length === 0 || culprit === undefined) {
    const advice = 'the code has changed since it was recorded, or does not repeat itself';
    return problemOf('not-repeatable', `The schedule does not fit at step ${stepCount + 1}: ${advice}.`);
  }
  const [before, now] = [expected, found].map((choices) => nextOf(choices, culprit.index));
  return problemOf(
    'not-repeatable',
    `${culprit.name} does not repeat itself: after the same ${stepCount} steps it sent ${now}, and before, ${before}. ` +
      'Look for a random choice, or a variable that setup does not reset. ' +
      'If only short values or the number of arguments differ, set varyingValues.',
  );
}
