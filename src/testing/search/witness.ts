import type { WiredEngine } from '../../create-engine.js';
import type { Client } from '../../engine/client.js';
import type { Command } from '../../engine/command.js';
import type { Reply } from '../../protocol/reply.js';
import { ReplyWriter } from '../../protocol/reply-writer.js';
import { encodeValue } from '../../rdb/payload.js';
import type { Bytes } from '../../support/bytes.js';
import { CLOCK, type KeyName, nameOfKey, type Recorder, SCRIPTS } from './recorder.js';
import type { Footprint } from './step.js';

/** These can tell apart two servers whose keys give the same DUMP. */
const SEES_MORE_THAN_VALUES = /^(object|memory|atomis)|scan$/;
/** The content of a key that is as `setup` left it. */
export const UNCHANGED = '';

const writer = new ReplyWriter();

/** All that a step did. A cell is a key, or the script cache. */
export interface Effect {
  readonly replies: string;
  readonly reads: readonly string[];
  /** The new content of each cell that it wrote. */
  readonly writes: ReadonlyMap<string, string>;
  /** The keys whose watches it breaks. */
  readonly touched: readonly string[];
  /** The keys that its actor watches afterwards. */
  readonly watching: readonly string[];
  /** A bit for each actor whose watch is broken afterwards. */
  readonly broken: number;
  readonly movesClock: boolean;
  readonly timeMatters: boolean;
}

/** Describes the steps of one run by the values that they leave, where values tell the whole story. */
export class Witness {
  private readonly initial = new Map<string, { name: KeyName; content: string }>();
  private readonly actorOf = new Map<Client, number>();
  private readonly watches = new Map<Client, string[]>();
  private touched: string[] = [];
  private answered: Client[] = [];
  private replies = '';
  private isOpaque = false;

  constructor(
    private readonly engine: WiredEngine,
    private readonly recorder: Recorder,
  ) {
    const { store, unit, dispatcher } = engine;
    const { onAccess } = store;
    store.onAccess = (db, key): void => {
      onAccess?.(db, key);
      const name = { dbIndex: db.index, key };
      const cell = nameOfKey(name);
      if (!this.initial.has(cell)) this.initial.set(cell, { name, content: this.contentOf(name) });
    };
    unit.changesCommitted.listen((changes) => {
      for (const change of changes) {
        this.touched.push(nameOfKey(change));
        this.isOpaque ||= change.cause !== 'write';
      }
    });
    dispatcher.calling.listen((client, command, args) => this.noteCall(client, command, args));
  }

  noteReply(client: Client, reply: Reply): void {
    this.answered.push(client);
    writer.write(reply, client.protocol);
    for (const chunk of writer.take()) this.replies += chunk.toString('latin1');
  }

  /** Gives nothing for a step that blocks, wakes another actor or shares a connection with one. */
  endStep(actor: number, footprint: Footprint): Effect | undefined {
    const { replies, touched, answered } = this;
    const isOwn = (client: Client): boolean => (this.actorOf.get(client) ?? actor) === actor;
    const isAlone = answered.length > 0 && answered.every(isOwn) && [...footprint.woken].every((one) => one === actor);
    if (this.isOpaque || footprint.isGlobal || this.recorder.scriptsMayDraw || !isAlone) return undefined;
    for (const client of answered) this.actorOf.set(client, actor);
    const writes = new Map<string, string>();
    for (const cell of footprint.writes) {
      if (cell === CLOCK) continue;
      const content = this.contentAfter(cell);
      if (content === undefined) return undefined;
      writes.set(cell, content);
    }
    this.replies = '';
    this.touched = [];
    this.answered = [];
    const watchState = this.watchStateOf(actor);
    const timeMatters = this.recorder.timeMatters || this.engine.store.databases.some((db) => db.expiryCount > 0);
    const movesClock = footprint.writes.has(CLOCK);
    return (
      watchState && { replies, reads: [...footprint.reads], writes, touched, movesClock, timeMatters, ...watchState }
    );
  }

  private watchStateOf(actor: number): Pick<Effect, 'watching' | 'broken'> | undefined {
    const own: string[][] = [];
    let broken = 0;
    for (const [client, keys] of this.watches) {
      const watcher = this.actorOf.get(client)!;
      if (client.conflict !== undefined) broken |= 1 << watcher;
      else if (client.watches.length === 0) this.watches.delete(client);
      if (watcher === actor && this.watches.has(client)) own.push(keys);
    }
    // One bit cannot stand for the watches of two connections.
    return own.length > 1 ? undefined : { watching: own[0] ?? [], broken };
  }

  private contentAfter(cell: string): string | undefined {
    if (cell === SCRIPTS) return JSON.stringify(this.engine.scripts.sources().sort());
    const initial = this.initial.get(cell);
    const content = initial && this.contentOf(initial.name);
    return initial && content === initial.content ? UNCHANGED : content;
  }

  private contentOf({ dbIndex, key }: KeyName): string {
    const db = this.engine.store.databases[dbIndex];
    if (db.isExpired(key)) return 'expired';
    return this.recorder.unobserved(() => {
      const value = db.peek(key);
      return value === undefined ? 'absent' : `${db.expiresAtMs(key)} ${encodeValue(value)}`;
    });
  }

  private noteCall(client: Client, command: Command, args: Bytes[]): void {
    this.isOpaque ||= SEES_MORE_THAN_VALUES.test(command.name);
    if (command.name !== 'watch' || client.transaction !== undefined) return;
    const keys = args.slice(1).map((key) => nameOfKey({ dbIndex: client.dbIndex, key }));
    this.watches.set(client, (this.watches.get(client) ?? []).concat(keys));
  }
}
