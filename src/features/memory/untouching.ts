import type { Client } from '../../engine/client.js';
import type { Command } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import type { Guard } from '../../engine/guards.js';

/** The clients of CLIENT NO-TOUCH. It is a guard only so that it costs nothing while there are none. */
export class Untouching implements Guard {
  readonly rank = 'memory';
  private readonly clients = new Set<Client>();

  constructor(private readonly engine: Engine) {}

  has(client: Client): boolean {
    return this.clients.has(client);
  }

  set(client: Client, isOn: boolean): void {
    if (isOn) this.clients.add(client);
    else if (!this.clients.delete(client)) return;
    this.engine.guards.set(this, this.clients.size > 0);
    this.engine.store.recency.ignoresClient = false;
  }

  admit(client: Client, command: Command): undefined {
    const { recency } = this.engine.store;
    recency.ignoresClient = command.name !== 'touch' && this.clients.has(client.caller ?? client);
  }

  readonly admitQueued = this.admit;
  readonly admitScripted = this.admit;
}
