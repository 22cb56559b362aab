// What tools ask a server about itself, compared with each real one.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { applyOptions, inMemorySettings, isKnownTo, SETTING_NAMES, settingOf } from '../../../src/config/settings.js';
import { commandsOf, REFERENCES } from '../../helpers/compat.js';
import { startReference } from '../../helpers/processes.js';
import { RawClient, readFrame } from '../../helpers/raw-client.js';
import { openServer, serverForTest } from '../../helpers/server.js';

const show = ({ type, value }) => (Array.isArray(value) ? `${type}[${value.map(show).join(' ')}]` : type + value);
const byName = (pairs) => Object.fromEntries(pairs.flatMap((name, at) => (at % 2 ? [] : [[name, pairs[at + 1]]])));
const linesOf = (text) => text.trim().split(/\s*\n\s*/);

/** Nothing if the texts are equal, and else a line with the place where they part. */
function contrast(subject, ours, theirs) {
  if (ours === theirs) return [];
  const at = ours.split('').findIndex((letter, index) => letter !== theirs[index]);
  const [own, real] = [ours, theirs].map((text) => text.slice(Math.max(0, at - 40), at + 80));
  return [`${subject}: ours ${own} THEIRS ${real}`];
}

/** COMMAND INFO as one line, less the subcommands (each is compared by itself) and Redis's notes on key specs. */
function infoLine(info) {
  for (const spec of info.value[8].value) if (spec.value[0].value === 'notes') spec.value.splice(0, 2);
  info.value[9].value = [];
  // Patch releases change these marks on keys that follow a keyword.
  for (const spec of info.value[8].value.filter((spec) => show(spec).includes('$keyword'))) {
    spec.value[1].value = spec.value[1].value.filter(({ value }) => !/incomplete|variable_flags/.test(value));
  }
  // EXEC checks its own arity, so that the error can end the transaction.
  if (info.value[0].value === 'exec') info.value[1].value = '-1';
  return show(info);
}

/** Where Redis leaves out the release that brought an argument, Atomis gives it. */
function argumentsOf(list = [], real = []) {
  return list.map(byName).map(({ summary, deprecated_since, since, name, key_spec_index, ...argument }, at) => {
    const other = byName(real[at] ?? []);
    const children = argumentsOf(argument.arguments, other.arguments);
    // Valkey gives some numbers a key spec.
    const keySpec = argument.type === 'key' ? key_spec_index : undefined;
    return { ...argument, keySpec, name: name.toLowerCase(), since: other.since && since, arguments: children };
  });
}

const tokensOf = (list) => list.flatMap(({ token, arguments: children }) => [token ?? [], tokensOf(children)]).flat();

/** These document some commands in another shape, which later releases corrected. The keywords must still agree. */
const RESHAPED = {
  'redis-7.0': /./,
  'valkey-8': /^(commandlog|geosearch|cluster\|replicate)/,
};
/** These list words as keywords in one release only. */
const REWORDED = { 'redis-7.0': /^(bitop|client\|(kill|pause))$/, 'valkey-8': /^commandlog\|/ };

const REQUESTS = linesOf(`
  CLIENT SETINFO LIB-NAME shop
  CLIENT SETINFO lib-ver 1.2
  CLIENT SETINFO colour blue
  CLIENT SETINFO lib-name \x01
  CLIENT NO-TOUCH ON
  CLIENT NO-TOUCH maybe
  CLIENT CAPA redirect other
  CLIENT IMPORT-SOURCE on
  CLIENT IMPORT-SOURCE off
  CLIENT INFO
  CLIENT NO-TOUCH OFF
  CLIENT PAUSE 9223372036854775807
  CLIENT UNPAUSE
  CLIENT LIST id
  CLIENT LIST id x
  CLIENT LIST id 9999
  CLIENT KILL id 9998 9999
  CLIENT KILL 127.0.0.1:1
  HELLO 2 SETNAME early AUTH nobody x
  CLIENT GETNAME
  HELLO 2 SETNAME \x01 AUTH nobody x
  HELLO 2 SETNAME late
  ${['LIST', 'KILL']
    .flatMap((action) =>
      `maxage x,maxage 0,maxage 9999,idle x,idle 0,idle 9999,db x,db 99,db 0,db 1,flags Z,flags N,flags x,capa z,capa r
    ,type x,type primary,type normal,skipme x,skipme yes,user x,user default,id 0,name late,name x,lib-name shop
    ,lib-ver 9,ip 127.0.0.1,ip 127.0.0.9,not-id x,not-id 0,not-user x,not-type normal,not-db 99,not-db 0,not-flags Z
    ,not-name x,not-name late,not-idle 1,not-lib-name shop,name x name`
        .split(/\s*,/)
        .map((filter) => `CLIENT ${action} ${filter}`),
    )
    .join('\n')}
  COMMANDLOG GET 1 x
  COMMANDLOG GET -2 slow
  COMMANDLOG RESET slow
  COMMANDLOG LEN SLOW
  SLOWLOG GET x
  SLOWLOG GET 1 2
  LATENCY HISTOGRAM pfmerge nosuch
  COMMAND GETKEYS get
  COMMAND GETKEYS ping
  COMMAND GETKEYSANDFLAGS set a b
  COMMAND GETKEYSANDFLAGS set a b get
  COMMAND GETKEYSANDFLAGS set a b ifeq c
  COMMAND GETKEYSANDFLAGS delex a
  COMMAND GETKEYSANDFLAGS delex a ifeq c
  COMMAND GETKEYSANDFLAGS msetex 2 a 1 b 2 ex 3
  COMMAND GETKEYSANDFLAGS migrate h 1 a 0 1
  COMMAND GETKEYSANDFLAGS migrate h 1  0 1 keys a b
  COMMAND INFO get|x config|x
  READONLY
  READWRITE
  FLUSHALL x
  FLUSHALL SYNC
  SHUTDOWN x
  SHUTDOWN SAFE ABORT
  ACL CAT
  ACL LOAD
  ACL SETUSER a +get +set -get +@hash +config|get +config -@hash +select|1 +GET -select +echo|a
  ACL SETUSER b +get allcommands -Set -client +client|ID alldbs
  ACL SETUSER c on nopass +eval +get +publish +auth +multi +exec +acl ~a (+del ~b)
  ACL GETUSER a
  ACL GETUSER b
  ACL GETUSER default
  ACL DRYRUN c set a b
  ACL DRYRUN c get z
  ACL DRYRUN c publish z z
  ACL LOG RESET
  AUTH c x
  SET a b
  GET z
  PUBLISH z z
  EVAL return(redis.pcall('set','a','b')) 0
  EVAL return(redis.pcall('get','z')) 0
  EVAL return(redis.pcall('publish','z','z')) 0
  ACL LOG 1
  AUTH default x
  CONFIG SET requirepass secret
  RESET
  HELLO 2
  AUTH secret
`);

/** Leaves out what differs from one process to the next, and the modules that a real server has built in. */
function stable(reply) {
  if (reply instanceof Error) return `-${reply.message}`;
  if (typeof reply === 'string') return reply.replace(/(?<=(^| )(?!flags|capa|lib-|name|user|db|resp)[\w-]+=)\S*/g, '');
  if (!Array.isArray(reply)) return reply;
  return reply.map((item, at) =>
    /^(id|modules|age-seconds|timestamp-.*|entry-id)$/.test(reply[at - 1]) ? 0 : stable(item),
  );
}

/** Changing these would move or cut the test's own connection, or tests the machine rather than the setting. */
const UNTRIED =
  /^(compat|port|bind|requirepass|appendonly|max(clients|memory)|activedefrag|watchdog-period|oom-score-adj|proc-title-template|io-threads|locale-collate|(tls|rdma|array)-.*|key-memory-histograms|cluster-blacklist-ttl)$/;

describe.each(Object.keys(REFERENCES))('%s', (compat) => {
  const table = commandsOf(compat);
  const names = table.all.map(({ name }) => name).filter((name) => !/^atomis\b/.test(name));
  let servers;
  let clients;
  const both = (...args) => Promise.all(clients.map((client) => client.call(...args)));

  beforeAll(async () => {
    const settings = applyOptions(inMemorySettings(), { compat, 'enable-debug-command': 'yes' });
    servers = await Promise.all([openServer(settings), startReference([], { compat })]);
    clients = await Promise.all(servers.map(({ port }) => RawClient.connect(port)));
  });
  afterAll(() => Promise.all(servers.map((server) => server.stop())));

  test.each([3, 2])('COMMAND INFO is the same in RESP%i', async (protocol) => {
    await both('HELLO', protocol);
    const replies = await Promise.all(clients.map((client) => client.send('COMMAND', 'INFO', ...names)));
    const [ours, theirs] = replies.map((reply) =>
      readFrame(reply).value.map((info) => (info.value ? infoLine(info) : '')),
    );
    expect(names.flatMap((name, at) => contrast(name, ours[at], theirs[at]))).toEqual([]);
  });

  test('the list of absent commands is exact', async () => {
    const real = (await clients[1].call('COMMAND', 'LIST')).map((name) => name.toLowerCase());
    expect([...table.absent.keys()].sort()).toEqual(real.filter((name) => !names.includes(name)).sort());
  });

  test('COMMAND DOCS has the same releases, groups and arguments', async () => {
    const [ours, theirs] = (await both('COMMAND', 'DOCS', ...names)).map(byName);
    const differences = names.flatMap((name) => {
      const real = byName(theirs[name]);
      const pair = [byName(ours[name]), real].map(({ since, group, arguments: list }) => {
        const described = argumentsOf(list, real.arguments);
        return JSON.stringify({
          since,
          group,
          arguments: RESHAPED[compat]?.test(name) ? tokensOf(described) : described,
        });
      });
      return REWORDED[compat]?.test(name) ? [] : contrast(name, ...pair);
    });
    expect(differences).toEqual([]);
    expect(names.filter((name) => !byName(ours[name]).summary)).toEqual([]);
  });

  test('INFO has every field of the default sections', async () => {
    await both('SET', 'key', 'value');
    const fieldsOf = (text) => [...text.matchAll(/^(?!module:|errorstat|db\d+_)(\w+):/gm)].map(([, name]) => name);
    const texts = await both('INFO');
    const [ours, theirs] = texts.map(fieldsOf);
    expect(theirs.filter((name) => !ours.includes(name))).toEqual([]);
    const [ourLine, theirLine] = texts.map((text) => /^db0:.*/m.exec(text)[0]);
    expect(ourLine).toBe(theirLine);
  });

  test('CONFIG GET has the same settings and defaults', async () => {
    const [ours, theirs] = (await both('CONFIG', 'GET', '*')).map(byName);
    for (const name of ['appendfsync', 'bind', 'dir', 'port', 'proto-max-bulk-len']) ours[name] = theirs[name];
    expect(ours).toEqual(theirs);
  });

  test('CONFIG SET knows the same settings, with the same ranges and choices', async () => {
    const tried = SETTING_NAMES.filter((name) => !UNTRIED.test(name) && !settingOf(name).refusal);
    const differences = [];
    for (const name of tried) {
      const [[, initial]] = await both('CONFIG', 'GET', name);
      const [ours, theirs] = (await both('CONFIG', 'SET', name, '-99999999999')).map(String);
      differences.push(...contrast(name, ours, theirs));
      if (isKnownTo(compat, name) && theirs === 'OK') await both('CONFIG', 'SET', name, initial);
    }
    expect(differences).toEqual([]);
  });

  test('the commands of connections, ACL and the server answer alike', async () => {
    const differences = [];
    // Redis 7.0 lists a user's commands in the order of its hash table.
    for (const request of REQUESTS.filter((line) => compat !== 'redis-7.0' || line !== 'ACL GETUSER a')) {
      const [ours, theirs] = (await both(...request.split(' '))).map((reply) => JSON.stringify(stable(reply)));
      differences.push(...contrast(request, ours, theirs));
    }
    expect(differences).toEqual([]);
  });
});

test('redis-cli builds its help from COMMAND DOCS', async () => {
  const { port } = await serverForTest();
  const { stdout } = await promisify(execFile)('redis-cli', ['-p', String(port), 'help', '@hash']);
  expect(stdout).toMatch(/HSET\b.*key field value \[field value \.\.\.\].*\r\n.*Writes fields\.\r\n.*2\.0\.0/);
  expect(stdout).not.toContain('(null)');
});
