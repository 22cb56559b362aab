import type { WiredEngine } from '../../create-engine.js';
import type { Atomis } from '../../embedded/atomis.js';
import { clockOf } from '../../embedded/instance-clock.js';
import { LocalLink } from '../../embedded/local-link.js';
import type { Client } from '../../engine/client.js';
import { Session } from '../../node/net/session.js';
import type { Bytes } from '../../support/bytes.js';
import { inMicrotask } from '../../support/microtask.js';
import { commandsToCopy, commandsToResume, runAll } from './carry-over.js';
import type { ClientOwner } from './client-owner.js';
import type { HeldLink } from './held-link.js';
import { patch } from './patch.js';
import { SessionWire } from './session-wire.js';

const borrowed = new WeakSet<Atomis>();

/** Borrows the connections of an instance, also those that come later. Its own data is copied and left alone. */
export class Takeover {
  private readonly contents: Bytes[][];
  private readonly links = new Map<HeldLink, SessionWire>();
  /** Each with the client that it has on the instance. */
  private readonly locals = new Map<LocalLink, Client>();
  private readonly undo: (() => void)[] = [];
  private undoClock: () => void = () => {};
  private isOver = false;

  constructor(
    private readonly db: Atomis,
    private readonly host: ClientOwner,
    private engine: WiredEngine,
  ) {
    const clients = [...db.engine.clients.values()];
    if (borrowed.has(db)) throw new Error('This instance is being explored already: await one explore at a time');
    if (clients.some(({ pending, transaction }) => pending !== undefined || transaction !== undefined)) {
      throw new Error('A client of this instance is blocked or inside MULTI: let it finish, or start it as an actor');
    }
    this.contents = commandsToCopy(db.engine);
    borrowed.add(db);
    for (const client of clients) this.borrow(client);
    this.undo.push(
      // A link knows its client only once its constructor has ended.
      db.engine.clientOpened.listen((client) => inMicrotask(() => this.borrow(client))),
      patch(db, 'connect', (inner) => () => {
        const connection = inner.call(db);
        this.borrow([...db.engine.clients.values()].at(-1)!);
        return connection;
      }),
    );
  }

  /** Fills a new engine with the instance's data, and points its embedded connections and its clock there. */
  moveTo(engine: WiredEngine): void {
    this.engine = engine;
    runAll(engine, this.contents);
    for (const [link, home] of this.locals) if (!this.forgetIfClosed(link, home)) this.moveLocal(link);
    for (const link of this.links.keys()) if (link.isGone) this.links.delete(link);
    this.undoClock();
    this.undoClock = patch(this.db, 'clock', () => clockOf(engine));
  }

  handBack(): void {
    this.isOver = true;
    borrowed.delete(this.db);
    for (const undo of [...this.undo, this.undoClock]) undo();
    for (const [link, home] of this.locals) {
      if (this.forgetIfClosed(link, home)) continue;
      this.engine.disconnect(link.client);
      link.client = home;
    }
    for (const [link, { session, handBack }] of this.links) {
      handBack();
      if (link.client.isClosed) continue;
      const undoMute = patch(session, 'send', () => () => {});
      this.db.engine.pubsub.forget(session.client);
      for (const args of commandsToResume(link.client)) this.db.engine.dispatcher.execute(session.client, args);
      undoMute();
      this.engine.disconnect(link.client);
    }
    this.host.links = this.host.links.filter((link) => !this.links.has(link));
  }

  private borrow(client: Client): void {
    const { link } = client;
    if (this.isOver || client.isClosed || client.kind !== 'normal') return;
    if (link instanceof LocalLink && !this.locals.has(link)) {
      this.locals.set(link, client);
      this.moveLocal(link);
    } else if (link instanceof Session) {
      const wire = new SessionWire(link);
      const held = this.host.addLink(wire);
      held.moveTo(this.engine, commandsToResume(client));
      this.links.set(held, wire);
    }
  }

  private moveLocal(link: LocalLink): void {
    const commands = commandsToResume(link.client).filter(([name]) => !name.endsWith('SUBSCRIBE'));
    if (link.client.engine !== this.db.engine) link.client.engine.disconnect(link.client);
    link.client = this.engine.connect(link);
    for (const args of commands) this.engine.dispatcher.execute(link.client, args);
  }

  private forgetIfClosed(link: LocalLink, home: Client): boolean {
    if (!link.client.isClosed) return false;
    this.db.engine.disconnect(home);
    return this.locals.delete(link);
  }
}
