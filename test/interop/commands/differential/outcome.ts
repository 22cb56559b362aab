// Plays steps on one server, and gathers all that is compared.
import { expect } from 'vitest';
import { RawClient, readFrame } from '../../../helpers/raw-client.js';
import { play } from '../../../helpers/transcript.js';
import { changeCountOf, keyspaceOf, watchEvents } from './observers.js';
import { show } from './views.js';

export async function observe(server, takeEffects = () => [], compat = 'redis-7.0') {
  const control = await RawClient.connect(server.port);
  return {
    ...server,
    control,
    takeEffects,
    takeEvents: await watchEvents(await RawClient.connect(server.port), control, compat),
  };
}

export async function outcomeOf(server, steps, protocol) {
  const changesBefore = await changeCountOf(server.control);
  const replies = await play(
    server.port,
    steps.map(({ step, inAtomis }) => (server.engine && inAtomis) || step),
    { protocol },
  );
  return {
    replies: steps.map(
      ({ step, view }, at) =>
        `${JSON.stringify(step).slice(0, 200)} => ${replies[at] && show(readFrame(replies[at]), view)}`,
    ),
    keyspace: await keyspaceOf(server.control),
    events: await server.takeEvents(),
    effects: await server.takeEffects(),
    changes: [(await changeCountOf(server.control)) - changesBefore],
  };
}

/** Shows only the first difference and what led up to it, since later ones follow from it. */
export function expectSame(actual, expected, what) {
  const first = [...expected, undefined].findIndex((line, at) => line !== actual[at]);
  const excerpt = (lines) => lines.slice(Math.max(0, first - 6), first + 1);
  expect(excerpt(actual), what).toEqual(excerpt(expected));
}

/** Sends the requests to both servers, from empty databases, and shows the first reply that differs. */
export async function expectSameReplies(servers, requests) {
  const [actual, expected] = await Promise.all(
    servers.map(async ({ port }) => {
      const client = await RawClient.connect(port);
      await client.send('FLUSHALL');
      return Promise.all(requests.map((request) => client.send(...request))).finally(() => client.close());
    }),
  );
  const first = actual.findIndex((reply, at) => reply !== expected[at]);
  expect(actual[first], JSON.stringify(requests.slice(Math.max(0, first - 2), first + 1)).slice(0, 500)).toBe(
    expected[first],
  );
}
