import { type Command, FLAG } from '../../engine/command.js';
import type { Bytes } from '../../support/bytes.js';
import { commandNameOf, hasTrait, keysOf } from '../commands.js';
import { type KeyName, nameOfKey, type Recorder } from '../search/recorder.js';
import type { Choice } from '../search/step.js';
import type { FaultKind } from '../types.js';
import type { Parcel } from './gate.js';
import type { HeldLink } from './held-link.js';
import type { Player } from './player.js';

const FIRST_LETTER = 'a'.charCodeAt(0);

export interface FaultBudget {
  readonly kinds: readonly FaultKind[];
  readonly count: number;
  /** Also offer a fault that another one stands for, as a schedule made with other options may name it. */
  readonly isForReplay?: boolean;
}

/** A held command, as it is or with a fault. Its id is the actor's letter, the connection past the first, the fault. */
export interface Offer extends Choice {
  readonly player: Player;
  readonly link: HeldLink;
  readonly connection: number;
  readonly args: Bytes[];
  readonly fault?: FaultKind;
  readonly expiring?: KeyName;
}

/** Lets a parcel out of the gate and runs its first command. Its id is the actor's letter, `~` and the lane. */
export interface Release extends Choice {
  readonly player: Player;
  readonly parcel: Parcel;
  readonly args: Bytes[];
  /** The command is only sent, so that the faults at it come on offer. */
  readonly sendsOnly?: boolean;
}

/** The fault `slow-reply`: the actor's timers fire up to this time while its command waits. */
export interface Lateness extends Choice {
  readonly player: Player;
  readonly untilMs: number;
}

export type Move = Offer | Release | Lateness;

/** All that one actor can do next, with the faults of `budget`. */
export function movesOf(
  player: Player,
  budget: FaultBudget | undefined,
  recorder: Recorder,
  labelOf: (args: Bytes[]) => string,
): Move[] {
  const actor = player.owner.index;
  const letter = String.fromCharCode(FIRST_LETTER + actor);
  const wakesAtMs = player.sleptMs > 0 ? player.owner.activity.nowMs : undefined;
  const moves: Move[] = [];
  for (const { link, number, label } of player.readyLinks(labelOf)) {
    const id = letter + (number > 1 ? number : '');
    const isSpinning = player.spinOf(label) >= 1;
    const plain: Offer = {
      id,
      actor,
      label,
      isSpinning,
      wakesAtMs,
      player,
      link,
      connection: number,
      args: link.next!,
    };
    moves.push(plain, ...(budget ? faultsAt(plain, budget, recorder) : []));
  }
  const hasSent = moves.length > 0;
  for (const parcel of player.readyParcels) {
    const { args, lane } = parcel;
    const [id, label] = [`${letter}~${lane > 1 ? lane : ''}`, labelOf(args)];
    const plain: Release = { id, actor, label, isSpinning: player.spinOf(label) >= 1, wakesAtMs, player, parcel, args };
    moves.push(plain);
    if (budget && player.sendOnlyCount < budget.count) {
      moves.push({ ...plain, id: `${id}-send`, isFault: true, sendsOnly: true });
    }
  }
  if (hasSent && !player.isDone && budget?.kinds.includes('slow-reply')) {
    for (const [at, { dueMs }] of player.owner.activity.liveTimers().entries()) {
      const id = `${letter}-slow${at > 0 ? at + 1 : ''}`;
      moves.push({ id, actor, label: 'slow reply', isFault: true, player, untilMs: dueMs });
    }
  }
  return moves;
}

/** The requests that running the link's next command carries out: none while it is only queued, many for EXEC. */
function requestsBehind({ client, next }: HeldLink): Bytes[][] {
  if (client.transaction === undefined) return [next!];
  return commandNameOf(client.engine, next!) === 'exec' ? [next!, ...client.transaction.requests] : [];
}

/** The keys that the link's next command names, or depends on through a watch. */
export function keysBehind(link: HeldLink, recorder: Recorder): KeyName[] {
  const { client } = link;
  const requests = requestsBehind(link);
  const named = requests
    .flatMap((args) => keysOf(client.engine, args))
    .map((key) => ({ dbIndex: client.dbIndex, key }));
  const watched = client.transaction !== undefined && requests.length > 0 ? recorder.watchedBy(client) : [];
  return [...new Map(named.concat(watched).map((name) => [nameOfKey(name), name])).values()];
}

/** Nobody can tell that it ran, once its connection is gone. */
function leavesNoTrace(command: Command | undefined): boolean {
  if (command === undefined || command.flags & (FLAG.blocking | FLAG.may_replicate)) return false;
  if (command.name === 'watch' || command.name === 'unwatch') return true;
  return command.categories.has('read') && !hasTrait(command, 'random');
}

/** Whether a cut or lost reply here ends as one on offer elsewhere does. */
function hasStandIn(link: HeldLink, kind: FaultKind, kinds: readonly FaultKind[]): boolean {
  const { client, held } = link;
  // In the middle of a transaction that arrived as a whole, the same fault at its EXEC stands for it.
  if (requestsBehind(link).length === 0) return held.some((args) => commandNameOf(client.engine, args) === 'exec');
  const isLoneRead = held.length === 1 && leavesNoTrace(client.engine.commands.resolve(held[0]));
  return kind === 'lost-reply' && isLoneRead && kinds.includes('cut');
}

/** A flush or an expiry is offered just before the commands that could notice it, which stands for any earlier time. */
function faultsAt(plain: Offer, { kinds, isForReplay }: FaultBudget, recorder: Recorder): Offer[] {
  const { link } = plain;
  const variant = (fault: FaultKind, mark: string, expiring?: KeyName): Offer => ({
    ...plain,
    id: `${plain.id}-${mark}`,
    isFault: true,
    isShadow: fault === 'cut' || fault === 'lost-reply',
    fault,
    expiring,
  });
  return kinds.flatMap((kind) => {
    if ((kind === 'cut' || kind === 'lost-reply') && !isForReplay && hasStandIn(link, kind, kinds)) return [];
    if (kind === 'slow-reply') return [];
    if (kind === 'cut') return [variant(kind, 'cut')];
    if (kind === 'lost-reply') return link.isDeaf ? [] : [variant(kind, 'lost')];
    if (kind === 'script-flush') {
      const commands = requestsBehind(link).map((args) => link.client.engine.commands.resolve(args));
      return commands.some((command) => hasTrait(command, 'takes-sha')) ? [variant(kind, 'flush')] : [];
    }
    return keysBehind(link, recorder).flatMap((name, at) =>
      recorder.hasExpiry(name) ? [variant(kind, `expire${at + 1}`, name)] : [],
    );
  });
}
