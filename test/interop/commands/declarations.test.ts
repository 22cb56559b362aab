import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { commandsOf } from '../../helpers/compat.js';
import { startRedis } from '../../helpers/processes.js';
import { RawClient, readFrame } from '../../helpers/raw-client.js';
import { openServer } from '../../helpers/server.js';

const commandTable = commandsOf('redis-7.0');
let servers;
beforeAll(async () => {
  servers = await Promise.all([openServer({ compat: 'redis-7.0' }), startRedis()]);
});
afterAll(() => Promise.all(servers.map((server) => server.stop())));

const show = ({ type, value }) => (Array.isArray(value) ? `${type}[${value.map(show).join(' ')}]` : type + value);

/** COMMAND INFO as one line, less the subcommands (each is compared by itself) and Redis's notes on key specs. */
async function infoLine(client, name) {
  const [info] = readFrame(await client.send('COMMAND', 'INFO', name)).value;
  if (info.value === null) return undefined;
  for (const spec of info.value[8].value) if (spec.value[0].value === 'notes') spec.value.splice(0, 2);
  info.value[9].value = [];
  return show(info);
}

test.each([2, 3])('every command is declared as Redis declares it, in RESP%i', async (protocol) => {
  const clients = await Promise.all(servers.map(({ port }) => RawClient.connect(port)));
  for (const client of clients) await client.send('HELLO', protocol);
  const differences = [];
  for (const { name } of commandTable.all.filter((command) => !/^atomis\b/.test(command.name))) {
    const [ours, theirs] = await Promise.all(clients.map((client) => infoLine(client, name)));
    // EXEC checks its own arity, so that the error can end the transaction.
    if (ours !== (name === 'exec' ? theirs.replace(':1', ':-1') : theirs)) differences.push({ ours, theirs });
  }
  for (const client of clients) client.close();
  expect(differences).toEqual([]);
});

test('redis-cli builds its help from COMMAND DOCS', async () => {
  const { stdout } = await promisify(execFile)('redis-cli', ['-p', String(servers[0].port), 'help', '@hash']);
  expect(stdout).toMatch(/HGET\b.*\r\n.*Takes 2 arguments/);
  expect(stdout).not.toContain('(null)');
});

test('the list of absent commands is exact', async () => {
  const client = await RawClient.connect(servers[1].port);
  const absent = (await client.call('COMMAND', 'LIST')).filter((name) => !commandTable.withFullName(name));
  expect([...commandTable.absent.keys()].sort()).toEqual(absent.sort());
  client.close();
});
