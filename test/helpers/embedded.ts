import { onTestFinished } from 'vitest';
import { Atomis } from '../../src/index.js';

/** An embedded instance for the length of the current test, with two connections. */
export async function embeddedForTest(options = {}) {
  const db = await Atomis.open(options);
  onTestFinished(() => db.close());
  return { db, a: db.connect(), b: db.connect() };
}

/** Sends the requests in order, and gives the last reply; an error reply is returned. Strings are split at spaces. */
export async function send(conn, ...requests) {
  let reply;
  for (const request of requests) {
    reply = await conn.call(...(typeof request === 'string' ? request.split(' ') : request)).catch((error) => error);
  }
  return reply;
}
