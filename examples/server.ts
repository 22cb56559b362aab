import { randomUUID } from 'node:crypto';
import { Atomis } from 'atomis';

export interface Server {
  url: string;
  /** A new prefix for each run, so that an example touches no other keys on a real server. */
  keyPrefix: string;
  close(): Promise<void>;
}

/** The server at REDIS_URL, or else an embedded Atomis. The examples cannot tell the difference. */
export async function openServer(): Promise<Server> {
  const keyPrefix = `example:${randomUUID()}:`;
  if (process.env.REDIS_URL) return { url: process.env.REDIS_URL, keyPrefix, close: async () => {} };
  const db = await Atomis.open();
  const { url } = await db.listen({ port: 0 });
  return { url, keyPrefix, close: () => db.close() };
}
