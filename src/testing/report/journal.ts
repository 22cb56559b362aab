import { inspect } from 'node:util';
import type { WiredEngine } from '../../create-engine.js';
import type { Reply } from '../../protocol/reply.js';
import { type KeyName, nameOfKey, type Recorder } from '../search/recorder.js';
import type { ClientOwner } from '../stage/client-owner.js';
import type { HeldLink } from '../stage/held-link.js';
import type { Offer } from '../stage/offers.js';
import type { Player } from '../stage/player.js';
import { statusOf } from './response.js';
import { printable, showCommand, showReply, showValue, showWord } from './show.js';
import { drawTable } from './table.js';

/** A longer timeline loses its middle. */
const MAX_ROWS = 120;
const MAX_CHANGES = 6;
const MAX_SCRIPT_CALLS = 8;

/** Put into words only if the schedule fails. */
type Line = () => string;

/** There is a column for each actor, and then one for what changed. */
type Row = { readonly column: number; readonly line: Line }[];

const showKey = ({ dbIndex, key }: KeyName): string => showWord(key) + (dbIndex === 0 ? '' : ` (db ${dbIndex})`);

function showFault({ fault, expiring }: Offer): string {
  if (fault === 'early-expiry') return `FAULT: ${showKey(expiring!)} expires early`;
  if (fault === 'script-flush') return 'FAULT: script cache flushed';
  return fault === 'cut' ? 'FAULT: connection cut before' : 'FAULT: reply lost after';
}

function showEnd({ thrown, value }: Player): string {
  if (thrown !== undefined) return `threw ${printable(String(Object(thrown.error).name ?? thrown.error))}`;
  if (value === undefined) return 'done';
  if (statusOf(value) !== undefined) return `returned HTTP ${statusOf(value)}`;
  const options = { breakLength: Number.POSITIVE_INFINITY, depth: 1, maxArrayLength: 4, maxStringLength: 40 };
  return `returned ${printable(inspect(value, options).slice(0, 120))}`;
}

/** Keeps what each step of a schedule did, for the timeline. */
export class Journal {
  private readonly actors: readonly ClientOwner[];
  private scriptCallCount = 0;
  private readonly rows: Row[] = [];
  private readonly values = new Map<string, string>();
  private readonly written = new Map<string, KeyName>();
  private readonly ended = new Set<Player>();
  private readonly blocked = new Set<HeldLink>();
  private watchers: { owner: ClientOwner; link: HeldLink; wasBroken: boolean }[] = [];
  private pending: { offer: Offer; reply?: Reply; isLost?: boolean } | undefined = undefined;

  constructor(
    private readonly engine: WiredEngine,
    private readonly recorder: Recorder,
    private readonly players: readonly Player[],
  ) {
    this.actors = players.map(({ owner }) => owner);
    const { store, unit } = engine;
    const { onAccess } = store;
    // A key is looked up before it is written, which is the last chance to see its old value.
    store.onAccess = (db, key): void => {
      onAccess?.(db, key);
      const name = { dbIndex: db.index, key };
      if (!this.values.has(nameOfKey(name))) this.values.set(nameOfKey(name), this.valueOf(name));
    };
    unit.changesCommitted.listen((changes) => {
      for (const change of changes) this.written.set(nameOfKey(change), change);
    });
    engine.dispatcher.calling.listen(({ kind }, _command, args) => {
      if (kind !== 'script' || this.pending === undefined || ++this.scriptCallCount > MAX_SCRIPT_CALLS) return;
      const call = args.slice();
      this.add(this.pending.offer.actor, () => `↳ ${showCommand(call)}`);
    });
    engine.doctor.found.listen(({ kind, example }) => {
      // That one is about moving to a cluster, and not about a race.
      if (kind === 'cross-slot' || this.pending === undefined) return;
      this.add(this.actors.length, () => `doctor: ${kind}: ${printable(example)}`);
    });
  }

  beginStep(offer: Offer): void {
    const { actor, connection, args, fault, player } = offer;
    const { sleptMs } = player;
    const pending: NonNullable<Journal['pending']> = { offer };
    this.beginRow();
    this.pending = pending;
    if (sleptMs > 0) this.add(actor, () => '(after a pause)');
    if (fault !== undefined) this.add(actor, () => showFault(offer));
    this.add(actor, () => {
      const command = (connection > 1 ? `#${connection} ` : '') + showCommand(args);
      if (pending.reply === undefined) return fault === 'cut' ? command : `${command} → (waits)`;
      return `${command} → ${showReply(pending.reply)}${pending.isLost ? ' (lost)' : ''}`;
    });
  }

  beginLateness({ index }: ClientOwner, durationMs: number): void {
    this.beginRow();
    this.add(index, () => `FAULT: reply slow; a timer fires after ${durationMs - 1} ms`);
  }

  beginWait(durationMs: number): void {
    this.beginRow();
    this.add(this.actors.length, () => `all wait; ${durationMs} ms pass`);
  }

  noteReply(owner: ClientOwner, link: HeldLink, reply: Reply, isPush: boolean): void {
    const { pending } = this;
    const { running } = link;
    if (isPush) this.add(owner.index, () => `receives ${showReply(reply)}`);
    else if (pending?.offer.link === link && pending.offer.args === running) {
      Object.assign(pending, { reply, isLost: link.isDeaf });
    } else if (this.blocked.delete(link)) {
      this.add(owner.index, () => `${showCommand(running!.slice(0, 1))} ends → ${showReply(reply)}`);
    }
  }

  endStep(): void {
    const effects = this.actors.length;
    const unshownCount = this.scriptCallCount - MAX_SCRIPT_CALLS;
    if (unshownCount > 0) this.add(this.pending!.offer.actor, () => `↳ … ${unshownCount} more`);
    this.scriptCallCount = 0;
    const link = this.pending?.offer.link;
    if (link?.running !== undefined) this.blocked.add(link);
    this.pending = undefined;
    let changeCount = 0;
    for (const [text, name] of this.written) {
      const [before, after] = [this.values.get(text) ?? '?', this.valueOf(name)];
      this.values.set(text, after);
      if (++changeCount > MAX_CHANGES) continue;
      this.add(effects, () => `${showKey(name)}: ${before === after ? `${after} (written)` : `${before} → ${after}`}`);
    }
    if (changeCount > MAX_CHANGES) this.add(effects, () => `… ${changeCount - MAX_CHANGES} more keys`);
    this.written.clear();
    for (const { owner, link, wasBroken } of this.watchers) {
      const { conflict, isClosed } = link.client;
      if (conflict && !wasBroken)
        this.add(effects, () => `breaks ${printable(owner.name)}'s watch on ${showWord(conflict.key!)}`);
      else if (isClosed) this.add(effects, () => `${printable(owner.name)}'s watch ends with its connection`);
    }
    this.watchers = [];
    for (const player of this.players) {
      if (!player.isDone || this.ended.has(player)) continue;
      this.ended.add(player);
      this.add(player.owner.index, () => showEnd(player));
    }
  }

  draw(): string {
    const headings = [...this.actors.map(({ name }) => printable(name)), 'changes'];
    const cellsOf = (row: Row): string[][] =>
      headings.map((_, index) => row.filter(({ column }) => column === index).map(({ line }) => line()));
    const { rows } = this;
    const skipped = Math.max(0, rows.length - MAX_ROWS);
    const body = rows.flatMap((row, at) => {
      if (at < MAX_ROWS / 2 || at >= MAX_ROWS / 2 + skipped) return [[[String(at + 1)], ...cellsOf(row)]];
      return at === MAX_ROWS / 2 ? [[['…'], [`(${skipped} more steps)`]]] : [];
    });
    return drawTable(['#', ...headings], body);
  }

  private beginRow(): void {
    this.rows.push([]);
    for (const { owner, links } of this.players) {
      for (const link of links) {
        const wasBroken = link.client.conflict !== undefined;
        if (wasBroken || link.client.watches.length > 0) this.watchers.push({ owner, link, wasBroken });
      }
    }
  }

  private add(column: number, line: Line): void {
    this.rows.at(-1)?.push({ column, line });
  }

  private valueOf({ dbIndex, key }: KeyName): string {
    const db = this.engine.store.databases[dbIndex];
    return db.isExpired(key) ? '(expired)' : showValue(this.recorder.unobserved(() => db.peek(key)));
  }
}
