import { AsyncResource } from 'node:async_hooks';
import type { Bytes } from '../../support/bytes.js';
import type { Call } from './client-hooks.js';
import type { Turn } from './turns.js';

/** A client sends these by itself after a reconnect, ahead of the commands that it still owes an answer to. */
const RESTORES_CONNECTION = /^(select|client|readonly|[ps]?subscribe)$/i;

/** What one actor asks of one client in one turn. It goes out as a whole, as it would in one write. */
export interface Parcel {
  readonly actor: number;
  /** The lowest number that no other waiting parcel of the actor had. */
  readonly lane: number;
  readonly client: object;
  readonly turn: Turn;
  /** Of its first command. */
  readonly args: Bytes[];
  readonly sends: (() => void)[];
}

/**
 * A connection runs commands in the order in which they were written, so the server cannot vary the order of callers
 * that share one. The gate keeps their requests inside the client until it is their turn. It serves one schedule.
 */
export class Gate {
  callCount = 0;
  private waiting: Parcel[] = [];
  private readonly unanswered = new Map<object, Map<Call, Turn>>();

  /** With `mustWait`, it waits even where it has no rival yet. */
  take(call: Call, actor: number, turn: Turn, mustWait: boolean): void {
    const { client, args } = call;
    const unanswered = this.unanswered.get(client) ?? new Map<Call, Turn>();
    this.unanswered.set(client, unanswered);
    this.callCount++;
    const send = (): void => {
      unanswered.set(call, turn);
      call.send(() => unanswered.delete(call));
    };
    const rivals = this.waiting.filter((parcel) => parcel.client === client);
    const open = rivals.find((parcel) => parcel.actor === actor && parcel.turn === turn);
    const [oldest = turn] = unanswered.values();
    const isAlone = !mustWait && rivals.length === 0 && oldest === turn;
    if (open !== undefined) open.sends.push(AsyncResource.bind(send));
    else if (isAlone || call.destination() === undefined || RESTORES_CONNECTION.test(args[0])) send();
    else {
      const lanes = this.parcelsOf(actor).map(({ lane }) => lane);
      let lane = 1;
      while (lanes.includes(lane)) lane++;
      this.waiting.push({ actor, lane, client, turn, args, sends: [AsyncResource.bind(send)] });
    }
  }

  parcelsOf(actor: number): Parcel[] {
    return this.waiting.filter((parcel) => parcel.actor === actor);
  }

  /** Those whose client is free, and whose task has nothing earlier waiting for it. */
  readyParcelsOf(actor: number): Parcel[] {
    const own = this.parcelsOf(actor);
    return own.filter(
      ({ client, turn }, at) =>
        this.unanswered.get(client)!.size === 0 &&
        !own.slice(0, at).some((earlier) => earlier.client === client && turn.follows(earlier.turn)),
    );
  }

  release(parcel: Parcel): void {
    this.waiting = this.waiting.filter((other) => other !== parcel);
    for (const send of parcel.sends) send();
  }
}
