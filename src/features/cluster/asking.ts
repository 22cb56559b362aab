import type { Client } from '../../engine/client.js';
import type { Command } from '../../engine/command.js';

const WHOLE_TRANSACTION = -1;

/** ASKING holds for a connection's next request, and if that is MULTI, until the transaction ends. */
export class Asking {
  /** The number of the request that it holds for. */
  private readonly grants = new WeakMap<Client, number>();

  grant(client: Client): void {
    this.grants.set(client, client.transaction === undefined ? client.requestCount + 1 : WHOLE_TRANSACTION);
  }

  holdsFor(client: Client): boolean {
    const grant = this.grants.get(client);
    return grant === WHOLE_TRANSACTION ? client.transaction !== undefined : grant === client.requestCount;
  }

  noteRequest(client: Client, { name }: Command): void {
    if (name !== 'multi') return;
    if (this.holdsFor(client)) this.grants.set(client, WHOLE_TRANSACTION);
    else this.grants.delete(client);
  }
}
