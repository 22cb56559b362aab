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

function flagsOf(client: Client): string {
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
  ];
  return flags.map(([letter, isSet]) => (isSet ? letter : '')).join('') || 'N';
}

/** One line of CLIENT LIST. Fields that describe Redis's own buffers and descriptors are 0 and -1. */
export function describeClient(client: Client): Bytes {
  const { engine, link, transaction } = client;
  const { pubsub, tracking } = partsOf(client);
  const secondsSince = (atMs: number): number => Math.max(0, Math.floor((engine.coarseNowMs - atMs) / 1000));
  const queuedBytes = transaction?.bytes ?? 0;
  const fields = {
    id: client.id,
    addr: link.address,
    laddr: link.localAddress,
    fd: -1,
    name: client.name,
    age: secondsSince(client.createdAtMs),
    idle: secondsSince(client.lastActiveAtMs),
    flags: flagsOf(client),
    db: client.dbIndex,
    sub: pubsub.channels.countOf(client),
    psub: pubsub.patterns.countOf(client),
    ssub: pubsub.shardChannels.countOf(client),
    multi: transaction?.commands.length ?? -1,
    qbuf: link.inputBytes,
    'qbuf-free': 0,
    'argv-mem': 0,
    'multi-mem': queuedBytes,
    rbs: 0,
    rbp: 0,
    obl: 0,
    oll: 0,
    omem: link.outputBytes,
    'tot-mem': link.inputBytes + queuedBytes + link.outputBytes,
    events: 'r',
    cmd: client.command?.name ?? 'NULL',
    user: client.userName,
    redir: tracking.trackerOf(client)?.options.redirectId ?? -1,
    resp: client.protocol,
  };
  return Object.entries(fields)
    .map(([name, value]) => `${name}=${value}`)
    .join(' ');
}
