import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { tempDir } from '../../helpers/processes.js';
import { openServer, serverForTest } from '../../helpers/server.js';

async function loggedIn(server, ...credentials) {
  const client = await server.connect();
  expect(await client.call('AUTH', ...credentials)).toBe('OK');
  return client;
}

const fieldsOf = (flat) => Object.fromEntries(flat.flatMap((name, at) => (at % 2 ? [] : [[name, flat[at + 1]]])));

test('requests are checked only while some user is restricted or a password is needed', async () => {
  const { engine, connect } = await serverForTest();
  const client = await connect();
  const isCheckedAfter = async (...args) => {
    await client.call(...args);
    return engine.guards.active.some(({ rank }) => rank === 'access');
  };
  expect(await isCheckedAfter('ACL', 'SETUSER', 'root', 'on', '>pw', '~*', '&*', '+@all')).toBe(false);
  expect(await isCheckedAfter('ACL', 'SETUSER', 'root', '-get')).toBe(true);
  expect(await isCheckedAfter('ACL', 'DELUSER', 'root')).toBe(false);
  expect(await isCheckedAfter('CONFIG', 'SET', 'requirepass', 'pw')).toBe(true);
  expect(await isCheckedAfter('CONFIG', 'SET', 'requirepass', '')).toBe(false);
});

test('deleting a user closes its connections, after the reply to its own request', async () => {
  const server = await serverForTest({ users: [['app', 'on', '>pw', '+acl']] });
  const [first, second] = [await loggedIn(server, 'app', 'pw'), await loggedIn(server, 'app', 'pw')];
  const bystander = await server.connect();
  expect(await first.call('ACL', 'DELUSER', 'app')).toBe(1);
  await Promise.all([first.closed, second.closed]);
  expect(await bystander.call('PING')).toBe('PONG');
});

test('a user that deletes itself gains nothing for the rest of its transaction', async () => {
  const server = await serverForTest({ users: [['app', 'on', 'nopass', '+@all', '~own']] });
  const app = await loggedIn(server, 'app', 'any');
  await app.call('MULTI');
  await app.call('ACL', 'DELUSER', 'app');
  await app.call('EVAL', "return redis.call('set', 'other', 1)", 0);
  expect(await app.send('EXEC')).toMatch(/^\*2\r\n:1\r\n-ERR ACL failure in script: No permissions to access/);
});

test('the conditions of EXEC need permission to read their keys', async () => {
  const server = await serverForTest({ users: [['app', 'on', 'nopass', '+@all', '~own', '%W~inbox']] });
  const app = await loggedIn(server, 'app', 'any');
  const pingIf = async (key) => {
    await app.call('MULTI');
    await app.call('PING');
    return app.send('EXEC', 'IFEQ', key, 'guess');
  };
  for (const key of ['own', 'inbox']) await app.call('SET', key, 'guess');
  expect(await pingIf('inbox')).toMatch(/^-EXECABORT .*NOPERM .* a key/);
  expect(await pingIf('own')).toBe('*1\r\n+PONG\r\n');
});

test('ACL LOG groups repeats, tells contexts apart and keeps to its limit', async () => {
  const server = await serverForTest({ 'acllog-max-len': 3, users: [['app', 'on', 'nopass', '+@all', '-incr', '~a']] });
  const app = await loggedIn(server, 'app', 'any');
  await app.call('PUBLISH', 'dropped', 'x');
  await app.call('GET', 'b');
  await app.call('EVAL', "redis.call('incr', 'a')", 0);
  await app.call('GET', 'b');
  await app.call('MULTI');
  await app.call('INCR', 'a');
  const entries = (await (await server.connect()).call('ACL', 'LOG')).map(fieldsOf);
  expect(entries).toMatchObject([
    { count: 1, reason: 'command', context: 'multi', object: 'incr', username: 'app' },
    { count: 2, reason: 'key', context: 'toplevel', object: 'b' },
    { count: 1, reason: 'command', context: 'lua', object: 'incr' },
  ]);
});

test('a key cannot hide from the rules behind a repeated or misleading keyword', async () => {
  const server = await serverForTest({ users: [['app', 'on', 'nopass', '+@all', '~ok*', '~c', '~STREAMS']] });
  const app = await loggedIn(server, 'app', 'any');
  for (const request of [
    'GEORADIUS ok 0 0 1 m STORE ok2 STORE secret',
    'GEORADIUSBYMEMBER ok m 1 m STOREDIST ok2 STOREDIST secret',
    'SORT ok STORE ok2 STORE secret',
    'XREADGROUP COUNT 1 GROUP streams c STREAMS secret >',
    'PFMERGE secret',
  ]) {
    expect(String(await app.call(...request.split(' '))), request).toMatch(/NOPERM/);
  }
});

test('passwords reach neither MONITOR, SLOWLOG, ACL LOG nor the log', async () => {
  const server = await serverForTest({ loglevel: 'debug', 'slowlog-log-slower-than': 0 });
  const [monitor, client] = [await server.connect(), await server.connect()];
  await monitor.call('MONITOR');
  await client.call('ACL', 'SETUSER', 'app', 'on', '>hunter2', '+@all');
  await client.call('ACL', 'DRYRUN', 'app', 'AUTH', 'hunter2');
  await client.call('AUTH', 'hunter2');
  await client.call('AUTH', 'nobody', 'hunter2');
  await client.call('HELLO', 2, 'AUTH', 'hunter2');
  await client.call('HELLO', 2, 'SETNAME', 'auth', 'AUTH', 'app', 'hunter2');
  await client.call('ECHO', 'last');
  let monitored = '';
  while (!monitored.includes('last')) monitored += await monitor.next();
  const slowlog = await client.send('SLOWLOG', 'GET', 100);
  expect([monitored, slowlog]).toEqual(Array(2).fill(expect.stringContaining('(redacted)')));
  expect([monitored, slowlog, await client.send('ACL', 'LOG'), server.log].join()).not.toContain('hunter2');
});

test('rules may name a command that only Redis has, and keep denying it', async () => {
  const server = await serverForTest({ users: [['app', '+@all', '-latency|graph', '-failover', '+failover']] });
  expect(await (await server.connect()).call('ACL', 'LIST')).toContain(
    'user app off sanitize-payload resetchannels +@all -latency|graph +failover',
  );
});

test('ACL GENPASS gives one hexadecimal digit for every four bits', async () => {
  const client = await (await serverForTest()).connect();
  const passwords = [await client.call('ACL', 'GENPASS'), await client.call('ACL', 'GENPASS')];
  expect(passwords[0]).toMatch(/^[0-9a-f]{64}$/);
  expect(passwords[0]).not.toBe(passwords[1]);
  expect(await client.call('ACL', 'GENPASS', 9)).toMatch(/^[0-9a-f]{3}$/);
});

test.each([
  [{ users: [['app'], ['app']] }, /'app': Duplicate user/],
  [{ users: [['app', '+nope']] }, /'app'.*'\+nope': Unknown command/],
  [{ users: [['app', '(+get']] }, /Unmatched parenthesis/],
  [{ users: [['app', 'hunter2']] }, /^Error in user declaration 'app': Syntax error$/],
  [{ users: [['app']], aclfile: 'users.acl' }, /both by 'user' lines and by 'aclfile'/],
])('bad users stop the start: %j', async (settings, message) => {
  await expect(openServer(settings)).rejects.toThrow(message);
});

describe('an ACL file', () => {
  function aclFile(content) {
    const dir = tempDir();
    onTestFinished(() => rmSync(dir, { recursive: true }));
    const aclfile = join(dir, 'users.acl');
    writeFileSync(aclfile, content);
    return { dir, aclfile };
  }

  test('is read with a byte-order mark, CRLF, comments, tabs and blank lines', async () => {
    const { aclfile } = aclFile('\ufeff# shop\r\n\r\nUSER  app on\t>pw  +get (~a +set) \r\n');
    const app = await loggedIn(await serverForTest({ aclfile }), 'app', 'pw');
    expect(await app.call('SET', 'a', 1)).toBe('OK');
  });

  test('leaves requirepass in force unless it defines the default user', async () => {
    const { aclfile } = aclFile('user app on nopass\n');
    const server = await serverForTest({ aclfile, requirepass: 'pw' });
    expect(String(await (await server.connect()).call('PING'))).toMatch(/NOAUTH/);
    await loggedIn(server, 'pw');
  });

  test('is saved for its owner alone, and gives the same users again', async () => {
    const { dir, aclfile } = aclFile('');
    const server = await serverForTest({ aclfile });
    const admin = await server.connect();
    await admin.call('ACL', 'SETUSER', 'caf\xe9', 'on', '>pw', '+@read', '-get', '+select|1', '%R~"a', '(&c +publish)');
    await admin.call('ACL', 'SETUSER', 'all', '%R~*', '~a', '%W~*');
    await admin.call('ACL', 'SETUSER', '', 'on');
    const users = await admin.call('ACL', 'LIST');
    expect(await admin.call('ACL', 'SAVE')).toBe('OK');
    expect(readFileSync(aclfile, 'latin1')).toBe(`${users.join('\n')}\n`);
    expect([readdirSync(dir), statSync(aclfile).mode & 0o077]).toEqual([['users.acl'], 0]);
    await admin.call('ACL', 'SETUSER', 'unsaved');
    const app = await loggedIn(server, 'caf\xe9', 'pw');
    expect(await admin.call('ACL', 'LOAD')).toBe('OK');
    expect(await admin.call('ACL', 'LIST')).toEqual(users);
    await app.closed;
  });

  test('with faults names each line, quotes no password and changes nothing', async () => {
    const { aclfile } = aclFile('user app on\n');
    const admin = await (await serverForTest({ aclfile })).connect();
    writeFileSync(aclfile, 'user new on\nuser new\nnonsense\nuser b <hunter2\n');
    const { message } = await admin.call('ACL', 'LOAD');
    expect(message).toMatch(/'new' found on line 2\..*acl:3 should start with user.*acl:4: The password/);
    expect(message).not.toContain('hunter2');
    expect(await admin.call('ACL', 'USERS')).toEqual(['app', 'default']);
    await expect(openServer({ aclfile })).rejects.toThrow(/line 2/);
  });

  test('that cannot be read or written gives an error', async () => {
    const { dir, aclfile } = aclFile('');
    const admin = await (await serverForTest({ aclfile })).connect();
    rmSync(aclfile);
    await expect(openServer({ aclfile })).rejects.toThrow(/Error loading ACLs.*ENOENT/);
    mkdirSync(aclfile);
    expect(String(await admin.call('ACL', 'SAVE'))).toMatch(/error trying to save/);
    expect(readdirSync(dir)).toEqual(['users.acl']);
  });
});
