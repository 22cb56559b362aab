import type { Client } from './client.js';
import { Feature } from './feature.js';

/** Connections that sent READONLY. One node has no replica to send them to, so only CLIENT LIST tells them apart. */
export const READ_ONLY_CLIENTS = new Feature((engine) => {
  const clients = new WeakSet<Client>();
  engine.clientReset.listen((client) => clients.delete(client));
  return clients;
});

/** Connections that sent CLIENT NO-EVICT ON. As in Redis, RESET leaves this alone. */
export const UNEVICTABLE_CLIENTS = new Feature(() => new WeakSet<Client>());
