import type { Since } from '../../config/releases.js';
import type { Client } from '../../engine/client.js';
import { BLOCKED, POSTPONED } from '../../engine/command.js';
import type { Bytes } from '../../support/bytes.js';
import { partsOf } from '../kit/parts.js';

export type ClientType = 'normal' | 'master' | 'replica' | 'pubsub';

/** The class of a client, as CLIENT LIST and CLIENT KILL name it. */
export function typeOfClient(client: Client): ClientType {
  if (client.kind === 'primary') return 'master';
  if (client.kind === 'replica') return 'replica';
  return client.subscriptionCount > 0 ? 'pubsub' : 'normal';
}

export function flagsOf(client: Client): string {
  const tracker = partsOf(client).tracking.trackerOf(client);
  const flags: [letter: string, isSet: boolean | undefined][] = [
    ['O', client.isMonitor],
    ['S', client.kind === 'replica'],
    ['M', client.kind === 'primary'],
    ['P', client.subscriptionCount > 0],
    ['x', client.transaction !== undefined],
    ['b', client.pending === BLOCKED || client.pending === POSTPONED],
    ['t', tracker !== undefined],
    ['R', tracker?.isRedirectBroken],
    ['B', tracker?.options.mode === 'bcast'],
    ['d', client.conflict !== undefined],
    ['U', client.link.address.endsWith(':0')],
    ['r', client.isReadOnly],
    ['e', client.isUnevictable],
    ['T', partsOf(client).untouching.has(client)],
  ];
  return flags.map(([letter, isSet]) => (isSet ? letter : '')).join('') || 'N';
}

const secondsSince = ({ engine }: Client, atMs: number): number =>
  Math.max(0, Math.floor((engine.coarseNowMs - atMs) / 1000));

export const ageOf = (client: Client): number => secondsSince(client, client.createdAtMs);
export const idleSecondsOf = (client: Client): number => secondsSince(client, client.lastActiveAtMs);
export const capabilitiesOf = (client: Client): string => (client.takesRedirects ? 'r' : '');

/** One line of CLIENT LIST. Fields that describe Redis's own buffers and descriptors are 0 and -1. */
export function describeClient(client: Client): Bytes {
  const { engine, link, transaction } = client;
  const { pubsub, tracking } = partsOf(client);
  const since = (first: Since, fields: object): object => (engine.compat.has(first) ? fields : {});
  const queuedBytes = transaction?.bytes ?? 0;
  const fields = {
    id: client.id,
    addr: link.address,
    laddr: link.localAddress,
    fd: -1,
    name: client.name,
    age: ageOf(client),
    idle: idleSecondsOf(client),
    flags: flagsOf(client),
    ...since('valkey-8', { capa: capabilitiesOf(client) }),
    db: client.dbIndex,
    sub: pubsub.channels.countOf(client),
    psub: pubsub.patterns.countOf(client),
    ssub: pubsub.shardChannels.countOf(client),
    multi: transaction?.commands.length ?? -1,
    ...since('redis-7.4 valkey-8', { watch: client.watches.length }),
    qbuf: link.inputBytes,
    'qbuf-free': 0,
    'argv-mem': 0,
    'multi-mem': queuedBytes,
    rbs: 0,
    rbp: 0,
    obl: 0,
    oll: 0,
    omem: link.outputBytes,
    ...since('redis-8.8', { 'omem-shared': 0, 'omem-unshared': link.outputBytes }),
    'tot-mem': link.inputBytes + queuedBytes + link.outputBytes,
    events: 'r',
    cmd: client.command?.name ?? 'NULL',
    user: client.userName,
    redir: tracking.trackerOf(client)?.options.redirectId ?? -1,
    resp: client.protocol,
    ...since('redis-7.2', { 'lib-name': client.libraryName, 'lib-ver': client.libraryVersion }),
    ...since('redis-8.0', { 'io-thread': 0 }),
    ...since('redis-8.2 valkey-8', {
      'tot-net-in': client.receivedBytes,
      'tot-net-out': client.sentBytes,
      'tot-cmds': client.requestCount - (client.isRunning ? 1 : 0),
    }),
    ...since('redis-8.8', { 'read-events': 0, 'avg-pipeline-len-sum': 0, 'avg-pipeline-len-cnt': 0 }),
  };
  return Object.entries(fields)
    .map(([name, value]) => `${name}=${value}`)
    .join(' ');
}
