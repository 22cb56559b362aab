import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readConfiguration } from '../../src/cli/configuration.js';
import { rewriteConfig } from '../../src/config/file.js';
import {
  applyOptions,
  assignSetting,
  defaultSettings,
  printSetting,
  SETTING_NAMES,
  settingOf,
} from '../../src/config/settings.js';
import { ATOMIS_VERSION } from '../../src/engine/version.js';
import { folderForTest } from '../helpers/connected.js';

function configAt(text, name = 'redis.conf', folder = folderForTest()) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const settingsFrom = (text, ...flags) => readConfiguration([configAt(text), ...flags]).settings;
const settingsOfFlags = (...flags) => readConfiguration(flags).settings;
const readText = (path) => readFileSync(new URL(path, import.meta.url), 'utf8');

test('the version is that of the package', () => {
  expect(ATOMIS_VERSION).toBe(JSON.parse(readText('../../package.json')).version);
});

test('every default reads back from its own text', () => {
  const settings = defaultSettings();
  for (const name of SETTING_NAMES) assignSetting(settings, name, [printSetting(settings, name)]);
  expect(settings).toEqual(defaultSettings());
});

test('the manual names every setting, under what becomes of it', () => {
  const sections = readText('../../docs/configuration.md').split(/^#+ /m);
  const misplaced = SETTING_NAMES.filter((name) => {
    const { isIgnored, refusal } = settingOf(name);
    const heading = isIgnored
      ? 'Settings that have no effect'
      : refusal
        ? 'Settings that are refused'
        : 'Settings that work';
    return !sections.find((section) => section.startsWith(heading)).includes(`\`${name}\``);
  });
  expect(misplaced).toEqual([]);
});

test('every setting that works has a test of its effect', () => {
  const sources = ['./', '../interop/config/'].flatMap((folder) =>
    readdirSync(new URL(folder, import.meta.url))
      .filter((name) => name.endsWith('-effects.test.ts'))
      .map((name) => readText(folder + name)),
  );
  const checked = [...sources.join('\n').matchAll(/^effectOf\(\s*'(.+?)'/gm)].flatMap(([, names]) => names.split(' '));
  const working = SETTING_NAMES.filter((name) => !settingOf(name).isIgnored && !settingOf(name).refusal);
  expect(checked.toSorted()).toEqual(working.toSorted());
});

describe('options from a program', () => {
  test('take strings, numbers, booleans and aliases', () => {
    const options = {
      maxmemory: '2mb',
      databases: 4,
      appendonly: false,
      'LUA-time-limit': 7,
      save: '60 5',
      port: undefined,
    };
    expect(applyOptions(defaultSettings(), options)).toMatchObject({
      maxmemory: 2 * 1024 * 1024,
      databases: 4,
      appendonly: false,
      'busy-reply-threshold': 7,
      save: [{ seconds: 60, changes: 5 }],
      port: 6379,
    });
  });

  test.each([
    [{ maxMemoryPolicy: 'x' }, /Unknown setting 'maxMemoryPolicy'/],
    [{ constructor: 1 }, /Unknown setting 'constructor'/],
    [{ databases: 0 }, /'databases': argument must be between 1 and/],
    [{ port: 1.5 }, /'port': argument couldn't be parsed into an integer/],
    [{ requirepass: null }, /'requirepass': the value must be a string/],
    [{ dbfilename: '../x' }, /can't be a path/],
    [{ 'maxmemory-clients': '1gb' }, /only '0' is supported/],
  ])('%j is refused by name', (options, message) => {
    expect(() => applyOptions(defaultSettings(), options)).toThrow(message);
  });
});

describe('a config file', () => {
  const CLEAN =
    '# A comment\nport 7000\nrequirepass "a b\\x00é"\nbind 127.0.0.1 -::1\nappendfsync everysec\nmaxmemory 1gb\n';

  test('is read with its quoting', () => {
    expect(settingsFrom(CLEAN)).toMatchObject({ port: 7000, requirepass: 'a b\0\xc3\xa9', maxmemory: 2 ** 30 });
  });

  test.each([
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['CR', CLEAN.replaceAll('\n', '\r')],
    ['a byte-order mark', `\ufeff${CLEAN}`],
    ['capitals', CLEAN.replace(/port|everysec|gb/g, (word) => word.toUpperCase())],
    ['blank lines and indentation', CLEAN.replaceAll('\n', ' \n\n\t ')],
    ['no last line end', CLEAN.trimEnd()],
  ])('means the same with %s', (_form, text) => {
    expect(settingsFrom(text)).toEqual(settingsFrom(CLEAN));
  });

  test.each([
    ['port 1\n\nprot 2', /line 3: 'prot': unknown setting/],
    ['port 70000', /line 1: 'port': argument must be between 0 and 65535/],
    ['port 1 # web', /wrong number of arguments \(a comment needs a line of its own\)/],
    ['\nlogfile "x', /line 2: unbalanced quotes/],
    ['rename-command FLUSHALL', /line 1: 'rename-command': give a command and its new name/],
    ['loadmodule x.so', /modules are not supported/],
    ['syslog-enabled yes', /only 'no' is supported/],
    ['dir ./absent-folder', /absent-folder does not exist/],
    ['dir ""', /a folder is missing/],
    ['include ./absent.conf', /line 1: 'include': Cannot read the config file .*absent.conf/],
    [Buffer.from('\ufeffport 1', 'utf16le'), /save it as UTF-8/],
  ])('%j names its fault', (text, message) => {
    expect(() => settingsFrom(text)).toThrow(message);
  });

  test.each(['requirepass hunter2 x', 'requirepass "hunter2', 'requirepass=hunter2', 'requirepas hunter2'])(
    'the error for %j does not show the password',
    (text) => expect(() => settingsFrom(text)).toThrow(/^(?!.*hunter2).*line 1/),
  );

  test('adds up save points, limits and users', () => {
    const settings = settingsFrom(
      'save 9 9\nsave ""\nsave 1 2\nsave 3 4\nclient-output-buffer-limit normal 1k 2kb 3\nuser a on\nuser b off ~*',
    );
    expect(printSetting(settings, 'save')).toBe('1 2 3 4');
    expect(printSetting(settings, 'client-output-buffer-limit')).toMatch(/^normal 1000 2048 3 slave 268435456 /);
    expect(settings.users).toEqual([
      ['a', 'on'],
      ['b', 'off', '~*'],
    ]);
  });

  test('includes files in order, and stops a cycle', () => {
    const folder = folderForTest();
    mkdirSync(join(folder, 'conf.d'));
    configAt('port 2\ntimeout 2', 'conf.d/b.conf', folder);
    configAt('port 1\ndatabases 1', 'conf.d/a.conf', folder);
    const main = configAt(`dir "${folder}"\ninclude conf.d/*.conf\ntimeout 3`, 'main.conf', folder);
    expect(readConfiguration([main]).settings).toMatchObject({ port: 2, databases: 1, timeout: 3 });
    const loop = configAt(`include "${folder}/loop.conf"`, 'loop.conf', folder);
    expect(() => readConfiguration([loop])).toThrow(/include each other/);
  });
});

describe("another server's file", () => {
  const VALKEY =
    'primaryauth secret\nlazyfree-lazy-expire no\nlog-format logfmt\nrepl-diskless-load flush-before-load\n';

  test('starts whatever compat says', () => {
    expect(settingsFrom(`${VALKEY}loglevel nothing\nlocale-collate ""`, '--compat', 'redis-7.0')).toMatchObject({
      masterauth: 'secret',
      loglevel: 'nothing',
    });
  });

  test("gets that server's defaults for what it leaves out, wherever compat stands", () => {
    const expected = {
      'lazyfree-lazy-expire': false,
      'lazyfree-lazy-eviction': true,
      'repl-backlog-size': 10 * 2 ** 20,
    };
    expect(settingsFrom(VALKEY, '--compat', 'valkey-9')).toMatchObject(expected);
    expect(applyOptions(defaultSettings(), { 'lazyfree-lazy-expire': false, compat: 'valkey-9' })).toMatchObject(
      expected,
    );
  });

  test('is rewritten with its renamed commands', () => {
    const text = `${VALKEY}compat valkey-8\nrename-command FLUSHALL ""\n`;
    const settings = settingsFrom(text);
    expect(settings.renames).toEqual([['FLUSHALL', '']]);
    expect(settingsFrom(rewriteConfig(text, settings, settings))).toEqual(settings);
  });
});

describe('flags', () => {
  test('win over the file', () => {
    expect(settingsFrom('port 1\nsave 1 1', '--port', '2', '--save', '')).toMatchObject({ port: 2, save: [] });
  });

  test('come in every form that redis-server takes', () => {
    const flags = ['--save', '--bind', '::1', '-127.0.0.2', '--requirepass', '--x', '--port 7', '--timeout=8'];
    expect(settingsOfFlags(...flags, '--replicaof', 'primary 9')).toMatchObject({
      save: [],
      bind: ['::1', '-127.0.0.2'],
      requirepass: '--x',
      port: 7,
      timeout: 8,
      replicaof: { host: 'primary', port: 9 },
    });
  });

  test.each([
    [['--port'], /'port': wrong number of arguments/],
    [['-p', '1'], /Unexpected argument '-p'/],
    [['--nope', '1'], /'nope': unknown setting/],
  ])('%j names its fault', (flags, message) => {
    expect(() => settingsOfFlags(...flags)).toThrow(message);
  });
});

describe('rewriting', () => {
  test('keeps comments and order, and drops repeats', () => {
    const text = '# mine\nsave 1 1\nsave 2 2\n\nSLAVEOF a 1\nport 1\n';
    const settings = applyOptions(defaultSettings(), { save: '5 5', port: 2, timeout: 3 });
    const rewritten = rewriteConfig(text, settings, settings);
    expect(rewritten).toBe('# mine\nsave 5 5\n\nport 2\n# Generated by CONFIG REWRITE\ntimeout 3\n');
    expect(rewriteConfig(rewritten, settings, settings)).toBe(rewritten);
  });

  test('writes any value as text that reads back, and wins over an included file', () => {
    const included = configAt('save 7 7\nport 7\nreplicaof old 7\ntimeout 7');
    const text = `port 1\ninclude "${included}"\n`;
    const options = { requirepass: 'a"\n\\ \'é\nport 9', port: 2, save: '5 5', replicaof: 'no one', timeout: 0 };
    const settings = applyOptions(settingsFrom(text), options);
    expect(settingsFrom(rewriteConfig(text, settings, settingsFrom(text)))).toEqual(settings);
  });
});
