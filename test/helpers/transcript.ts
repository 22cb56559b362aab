// Plays the same steps on any server and gives the bytes of each reply. See CONTRIBUTING.md for the format.
import { setTimeout as sleep } from 'node:timers/promises';
import { encodeRequest, RawClient, readFrame } from './raw-client.js';

const encodeFrame = ({ type, value }) =>
  Array.isArray(value)
    ? `${type}${value.length}[${value.map(encodeFrame).join(' ')}]`
    : `${type}${JSON.stringify(value)}`;

function sortedGroups(frame, width) {
  if (!Array.isArray(frame.value)) return encodeFrame(frame);
  const size = frame.value.some((child) => Array.isArray(child.value)) && frame.type !== '%' ? 1 : width;
  const groups = [];
  for (let at = 0; at < frame.value.length; at += size) groups.push(frame.value.slice(at, at + size).map(encodeFrame));
  return `${frame.type}${groups.map((group) => group.join(' ')).sort()}`;
}

const shapeOf = ({ type, value }) => {
  if (Array.isArray(value)) return `${type}[${value.map(shapeOf).join(' ')}]`;
  return type === '-' || value === null ? encodeFrame({ type, value }) : type;
};

/** Looser comparisons, for replies whose order or value Redis leaves open. A step names one as `conn:mode`. */
const VIEWS = {
  sorted: (frame) => sortedGroups(frame, 1),
  pairs: (frame) => sortedGroups(frame, 2),
  shape: shapeOf,
};

async function playStep(client, mode, args) {
  if (mode === 'send') {
    client.write(encodeRequest(args));
    return null;
  }
  const bytes = await (args.length === 0 ? client.next() : client.send(...args));
  return mode === undefined ? bytes : VIEWS[mode](readFrame(bytes));
}

async function waitForBlocked(control, count) {
  while (!(await control.call('INFO', 'clients')).includes(`blocked_clients:${count}\r`)) await sleep(2);
  return null;
}

/**
 * A step is `[connection, ...arguments]`, `["sleep", ms]` or `["blocked", count]`, which waits until that many
 * clients are blocked. `conn:send` does not wait for the reply, and a step with no arguments reads the next one.
 * It starts with new connections, and no keys, scripts or functions.
 */
export async function play(port, steps, { protocol = 2 } = {}) {
  const control = await RawClient.connect(port);
  const clients = new Map();
  try {
    for (const reset of [['FLUSHALL'], ['SCRIPT', 'FLUSH'], ['FUNCTION', 'FLUSH']]) await control.send(...reset);
    const replies = [];
    for (const [who, ...args] of steps) {
      const [name, mode] = who.split(':');
      if (name === 'sleep') replies.push(await sleep(args[0], null));
      else if (name === 'blocked') replies.push(await waitForBlocked(control, args[0]));
      else {
        if (!clients.has(name)) {
          clients.set(name, await RawClient.connect(port));
          if (protocol === 3) await clients.get(name).send('HELLO', 3);
        }
        replies.push(await playStep(clients.get(name), mode, args));
      }
    }
    return replies;
  } finally {
    for (const client of [control, ...clients.values()]) client.close();
  }
}

/** Pairs each reply with its step, so that a difference shows where it is. */
export const annotate = (steps, replies) =>
  steps.map((step, index) => `${index} ${JSON.stringify(step).slice(0, 300)} => ${JSON.stringify(replies[index])}`);
