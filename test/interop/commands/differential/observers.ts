// What a run leaves behind on a server, apart from its replies: keys, notifications and replicated effects.
import { once } from 'node:events';
import { connect } from 'node:net';
import { compatOf } from '../../../../src/engine/compat.js';
import { readFrame } from '../../../helpers/raw-client.js';
import { show } from './views.js';

const DAY_MS = 86_400_000;
const USED_DATABASES = [0, 1, 2];

const CONTENTS = {
  string: (key) => [['GET', key]],
  list: (key) => [['LRANGE', key, 0, -1]],
  set: (key) => [['SMEMBERS', key], 'sorted'],
  hash: (key) => [['HGETALL', key], 'pairs'],
  zset: (key) => [['ZRANGE', key, 0, -1, 'WITHSCORES']],
  stream: (key) => [['XRANGE', key, '-', '+']],
};

/** A time that was given relative to the moment of a call is shown in whole days from now. */
function showTime(digits) {
  const days = Math.round((Number(digits) - Date.now()) / DAY_MS);
  return days >= 0 && days < 30 ? `in ${days} days` : digits;
}

async function fieldTimesOf(client, key) {
  const fields = (await client.call('HKEYS', key)).sort();
  const times = readFrame(await client.send('HPEXPIRETIME', key, 'FIELDS', fields.length, ...fields));
  return times.type === '-' ? '' : ` with ${show(times, 'days')}`;
}

async function describeKey(client, key) {
  const type = await client.call('TYPE', key);
  const [args, view] = CONTENTS[type](key);
  const times = type === 'hash' ? await fieldTimesOf(client, key) : '';
  const [content, expiry] = await Promise.all([client.send(...args), client.send('PEXPIRETIME', key)]);
  return `${key} expires ${showTime(readFrame(expiry).value)}: ${show(readFrame(content), view)}${times}`;
}

export async function keyspaceOf(client) {
  const lines = [];
  for (const index of USED_DATABASES) {
    await client.call('SELECT', index);
    const keys = (await client.call('KEYS', '*')).sort();
    lines.push(`database ${index}`, ...(await Promise.all(keys.map((key) => describeKey(client, key)))));
  }
  return lines;
}

/** The changes that count towards save points. */
export const changeCountOf = async (client) =>
  Number(/rdb_changes_since_last_save:(\d+)/.exec(await client.call('INFO', 'persistence'))[1]);

const valuesOf = (bytes) => readFrame(bytes).value.map(({ value }) => value);

/** Gives a function that takes the notifications since its last call. */
export async function watchEvents(subscriber, control, compat) {
  await control.call('CONFIG', 'SET', 'notify-keyspace-events', compatOf(compat).overwriteEvents ? 'EAnmoc' : 'EAnm');
  await subscriber.call('PSUBSCRIBE', '*');
  return async () => {
    await control.call('PUBLISH', 'end', '');
    const events = [];
    // How often and in which order one command looks keys up is its own affair, so misses in a row form a set.
    const misses = [];
    for (;;) {
      const [, , channel, key] = valuesOf(await subscriber.next());
      const isMiss = channel.endsWith('keymiss');
      if (!isMiss) events.push(...new Set(misses.splice(0).sort()));
      if (channel === 'end') return events;
      (isMiss ? misses : events).push(`${channel} ${key}`);
    }
  };
}

/** Atomis logs the oldest command that holds the data, where later servers log what they were asked. */
function oldestForm(effect) {
  const [name, key, value, ...options] = effect;
  if (name === 'HSETEX' && value === 'KEEPTTL') return ['HSET', key, ...options.slice(2)];
  if (name.toUpperCase() !== 'SET') return effect;
  if (options.includes('PXAT')) return [name, key, value, 'PXAT', options[options.lastIndexOf('PXAT') + 1]];
  if (!options.some((option) => /^IF/.test(option))) return effect;
  return [name, key, value, ...(options.includes('KEEPTTL') ? ['KEEPTTL'] : [])];
}

/** Leaves out what is not a write to a key. */
function showEffect(dbIndex, effect) {
  const [name, ...args] = oldestForm(effect);
  // Valkey frees in the background by default, and so logs UNLINK.
  const command = name.toUpperCase().replace('UNLINK', 'DEL');
  if (['MULTI', 'EXEC', 'SELECT', 'PING', 'PUBLISH', 'SCRIPT', 'FUNCTION'].includes(command)) return [];
  // Redis does not log a BITFIELD that only lengthens its string, and so loses that on a replica. Atomis logs it.
  if (command === 'BITFIELD' && args.includes('FAIL')) return [];
  // Nor does it log every consumer that a claim creates.
  if (command === 'XGROUP' && /^createconsumer$/i.test(args[0])) return [];
  // For a read, Redis 8.8 names the group's position before it, and other servers the one after each entry.
  if (command === 'XCLAIM') args.pop();
  const shown = args.map((arg) =>
    /^\d{13}$/.test(arg) ? showTime(arg) : arg.replace(/^(left|right)$/, (side) => side.toUpperCase()),
  );
  return [JSON.stringify([dbIndex, command, ...shown])];
}

/** Newer forms that Atomis logs as older commands, each with the effects that then differ. */
const OLDER_FORMS = [
  [/"(XDELEX|XACKDEL|KEEPREF|DELREF|ACKED)"/, /^\[\d+,"X/],
  [
    /"BITOP","(DIFF1?|ANDOR|ONE)"|"AGGREGATE","COUNT"|"BYPOLYGON"/i,
    /^\[\d+,"(BITOP|Z(UNION|INTER)STORE|GEOSEARCHSTORE|RESTORE|DEL)"/,
  ],
];

export function comparableEffects(ours, theirs) {
  const used = OLDER_FORMS.filter(([newer]) => theirs.some((line) => newer.test(line)));
  return [ours, theirs].map((lines) => lines.filter((line) => !used.some(([, differing]) => differing.test(line))));
}

/** Gives a function that takes the writes which an engine has committed since its last call. */
export function watchEffects(engine) {
  const effects = [];
  engine.unit.effectsCommitted.listen((committed) => effects.push(...committed));
  return () => effects.splice(0).flatMap(({ dbIndex, args }) => showEffect(dbIndex, args));
}

/** The same for Redis, as its replica, up to the mark that `watchEvents` publishes. It ends with the server. */
export async function watchReplication(port) {
  const socket = connect(port, '127.0.0.1').setEncoding('latin1');
  let received = '';
  socket.on('data', (chunk) => {
    received += chunk;
  });
  socket.on('error', () => {});
  socket.write('SYNC\r\n');
  const until = async (find) => {
    while (!find()) await once(socket, 'data');
    return find();
  };
  const [header, length] = await until(() => /^\n*\$(\d+)\r\n/.exec(received));
  await until(() => received.length >= header.length + Number(length));
  received = received.slice(header.length + Number(length));
  let dbIndex = 0;
  return async () => {
    const effects = [];
    for (;;) {
      const { value, end } = await until(() => readFrame(received));
      received = received.slice(end);
      const args = value.map((arg) => arg.value);
      if (args[0] === 'PUBLISH') return effects;
      if (args[0] === 'SELECT') dbIndex = Number(args[1]);
      effects.push(...showEffect(dbIndex, args));
    }
  };
}
