import type { Release } from '../../config/releases.js';
import type { WiredEngine } from '../../create-engine.js';
import type { Reply } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { openEngine } from '../instance/open.js';
import { PageLink } from '../instance/page-link.js';
import type { Purchase, Request, Strategy } from './strategies.js';

const BUYER_NAMES = ['Ann', 'Bob'];
const FIRST_STOCK = 1;

class Buyer {
  private state: IteratorResult<Request, boolean>;

  constructor(
    readonly name: string,
    readonly connection: PageLink,
    private readonly purchase: Purchase,
  ) {
    this.state = purchase.next();
  }

  /** Undefined once the buyer has finished. */
  get next(): Request | undefined {
    return this.state.done ? undefined : this.state.value;
  }

  get hasBought(): boolean {
    return this.state.value === true;
  }

  step(): Reply {
    const reply = this.connection.call(this.next!.args);
    this.state = this.purchase.next(reply);
    return reply;
  }
}

export interface Turn {
  /** Index of the buyer. */
  readonly actor: number;
  readonly args: Bytes[];
  readonly reply: Reply;
  /** After the command. */
  readonly stock: number;
  readonly changedStock: boolean;
  readonly brokeWatch: boolean;
  /** An EXEC that ran nothing. */
  readonly wasAborted: boolean;
}

/** An instance with one item in stock, and two buyers who move only when they are told to. */
export class Shop {
  readonly engine: WiredEngine;
  readonly buyers: readonly Buyer[];
  readonly turns: Turn[] = [];
  private readonly clerk: PageLink;

  constructor(
    readonly strategy: Strategy,
    readonly compat: Release,
  ) {
    this.engine = openEngine({ compat });
    this.clerk = new PageLink(this.engine, 'shop');
    this.clerk.call(['SET', 'stock', String(FIRST_STOCK)]);
    this.buyers = BUYER_NAMES.map((name) => new Buyer(name, new PageLink(this.engine, name), strategy.buy(name)));
  }

  get stock(): number {
    return Number(this.clerk.call(['GET', 'stock']));
  }

  get orders(): Bytes[] {
    return this.clerk.call(['LRANGE', 'orders', '0', '-1']) as Bytes[];
  }

  get isOversold(): boolean {
    return this.orders.length > FIRST_STOCK;
  }

  /** The buyers who have a command left to send. */
  get ready(): number[] {
    return [...this.buyers.keys()].filter((actor) => this.buyers[actor].next !== undefined);
  }

  step(actor: number): void {
    const buyer = this.buyers[actor];
    const { args } = buyer.next!;
    const before = this.stock;
    const watchers = this.buyers.filter(
      ({ connection }) => connection.client.watches.length > 0 && connection.client.conflict === undefined,
    );
    const wasAborted = args[0] === 'EXEC' && buyer.connection.client.conflict !== undefined;
    const reply = buyer.step();
    const { stock } = this;
    const brokeWatch = watchers.some(({ connection }) => connection.client.conflict !== undefined);
    this.turns.push({ actor, args, reply, stock, changedStock: stock !== before, brokeWatch, wasAborted });
  }

  close(): void {
    this.engine.close();
  }
}
