import type { WiredEngine } from '../../create-engine.js';
import type { Client } from '../../engine/client.js';
import { type Command, FLAG } from '../../engine/command.js';
import type { Bytes } from '../../support/bytes.js';
import { hasTrait } from '../commands.js';
import { Footprint } from './step.js';

// Shared things that are not keys. The name of a key starts with a digit.
export const CLOCK = 'clock';
export const SCRIPTS = 'scripts';
const CHANNELS = 'channels';
const RANDOMNESS = 'randomness';
/** The functions of a library can share Lua variables. */
const FUNCTIONS = 'functions';

const ABSOLUTE_EXPIRY = /^[ep]xat$/i;

const mayDraw = (source: Bytes): boolean => source.includes('random');

export interface KeyName {
  readonly dbIndex: number;
  readonly key: Bytes;
}

export const nameOfKey = ({ dbIndex, key }: KeyName): string => `${dbIndex}:${key}`;

/** Finds out what each step reads, writes and watches, inside EXEC and scripts too. Give it an engine of its own. */
export class Recorder {
  /** Of the step in progress. */
  footprint = new Footprint();
  /** A script that may use `math.random` has been seen. */
  scriptsMayDraw: boolean;
  /** Something has been seen that depends on what time it is, which a sleep by itself does not. */
  timeMatters = false;
  private accessed = new Map<string, KeyName>();
  private mayWriteUnseen = false;
  private firstWriteCount = 0;
  private firstScriptCount = 0;
  /** The engine forgets a client's watches as soon as one is broken. */
  private readonly watched = new Map<Client, KeyName[]>();

  constructor(
    private readonly engine: WiredEngine,
    /** The INFO of a handshake would otherwise tie its step to all others. */
    isConnecting: (client: Client) => boolean = () => false,
  ) {
    this.scriptsMayDraw = engine.scripts.sources().some(mayDraw);
    engine.store.onAccess = (db, key): void => this.read({ dbIndex: db.index, key });
    engine.unit.changesCommitted.listen((changes) => {
      for (const change of changes) this.write(change);
    });
    engine.dispatcher.observeEveryCall(this, true);
    engine.dispatcher.calling.listen((client, command, args) => {
      if (!isConnecting(client)) this.noteCall(client, command, args);
    });
  }

  begin(): void {
    this.footprint = new Footprint();
    this.accessed = new Map();
    this.mayWriteUnseen = false;
    this.firstWriteCount = this.engine.unit.writeCount;
    this.firstScriptCount = this.scriptCount();
  }

  end(): Footprint {
    const { engine, footprint } = this;
    const hasWrittenUnseen = engine.unit.writeCount !== this.firstWriteCount && footprint.writes.size === 0;
    for (const name of this.accessed.values()) {
      if (this.mayWriteUnseen || hasWrittenUnseen) this.write(name);
      this.noteExpiry(name);
    }
    if (this.scriptCount() !== this.firstScriptCount) footprint.writes.add(SCRIPTS);
    // Keyspace notifications are messages, and eviction lets any write remove any key.
    if (engine.unit.onEvent !== undefined && this.accessed.size > 0) footprint.writes.add(CHANNELS);
    if (engine.settings.maxmemory > 0) footprint.isGlobal = true;
    this.footprint = new Footprint();
    return footprint;
  }

  read(name: KeyName): void {
    const text = nameOfKey(name);
    this.footprint.reads.add(text);
    this.accessed.set(text, name);
    this.noteExpiry(name);
  }

  write(name: KeyName): void {
    this.footprint.writes.add(nameOfKey(name));
  }

  watchedBy(client: Client): readonly KeyName[] {
    return this.watched.get(client) ?? [];
  }

  hasExpiry({ dbIndex, key }: KeyName): boolean {
    const db = this.engine.store.databases[dbIndex];
    if (db.expiryCount === 0) return false;
    return db.isExpired(key) || this.unobserved(() => db.expiresAtMs(key)) !== undefined;
  }

  /** Looks at the store without it counting for the step. */
  unobserved<Result>(look: () => Result): Result {
    const { store } = this.engine;
    const { onAccess } = store;
    store.onAccess = undefined;
    const result = look();
    store.onAccess = onAccess;
    return result;
  }

  private readClock(): void {
    this.footprint.reads.add(CLOCK);
    this.timeMatters = true;
  }

  private noteExpiry(name: KeyName): void {
    const db = this.engine.store.databases[name.dbIndex];
    if (this.hasExpiry(name) || db.hasFieldExpiry(name.key)) this.readClock();
  }

  private scriptCount(): number {
    return this.engine.scripts.size;
  }

  private noteCall(client: Client, command: Command, args: Bytes[]): void {
    const { name, flags, declaration } = command;
    const { reads, writes } = this.footprint;
    if (name === 'watch') {
      const names = args.slice(1).map((key) => ({ dbIndex: client.dbIndex, key }));
      for (const watched of names) this.read(watched);
      this.watched.set(client, this.watchedBy(client).concat(names));
    } else if (name === 'exec') {
      for (const watched of this.watchedBy(client)) this.read(watched);
      if (client.transaction !== undefined) this.watched.delete(client);
    } else if (name === 'unwatch') this.watched.delete(client);
    else if (hasTrait(command, 'takes-source') || hasTrait(command, 'takes-sha')) {
      this.scriptsMayDraw ||= mayDraw(args[command.parent ? 2 : 1]);
      (this.scriptsMayDraw ? writes : reads).add(SCRIPTS);
    } else if (flags & FLAG.pubsub) writes.add(CHANNELS);
    else if (declaration.keys?.length || declaration.findKeys) this.noteKeyedCall(command, args);
    else if (hasTrait(command, 'reads-clock')) this.readClock();
    else if (!hasTrait(command, 'own-connection')) this.footprint.isGlobal = true;
  }

  private noteKeyedCall(command: Command, args: Bytes[]): void {
    const { writes } = this.footprint;
    const { categories } = command;
    if (categories.has('scripting')) writes.add(FUNCTIONS);
    // Consumer groups change with no sign that would break a watch.
    if (categories.has('stream') && categories.has('write')) this.mayWriteUnseen = true;
    if (hasTrait(command, 'random')) writes.add(RANDOMNESS);
    const namesTime = args.some((arg) => arg.length === 4 && ABSOLUTE_EXPIRY.test(arg));
    if (namesTime || categories.has('stream') || hasTrait(command, 'reads-clock')) this.readClock();
  }
}
