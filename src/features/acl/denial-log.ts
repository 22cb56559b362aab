import type { Client } from '../../engine/client.js';
import type { Bytes } from '../../support/bytes.js';
import type { Denial } from './selector.js';

/** A repeat of one of the latest few entries, within this time, only raises its count. */
const GROUPING_MS = 60_000;
const GROUPING_DEPTH = 10;

export interface DenialEntry {
  readonly id: number;
  readonly count: number;
  readonly firstAtMs: number;
  readonly reason: Denial['reason'] | 'auth';
  readonly context: 'toplevel' | 'multi' | 'lua';
  readonly object: Bytes;
  readonly userName: Bytes;
  readonly atMs: number;
  readonly clientInfo: Bytes;
}

function contextOf(client: Client): DenialEntry['context'] {
  if (client.kind === 'script') return 'lua';
  return client.transaction === undefined ? 'toplevel' : 'multi';
}

/** What ACL LOG shows. */
export class DenialLog {
  /** The latest first. */
  entries: DenialEntry[] = [];
  private nextId = 0;

  constructor(private readonly describeClient: (client: Client) => Bytes) {}

  add(client: Client, reason: DenialEntry['reason'], object: Bytes, userName: Bytes): void {
    const { entries } = this;
    const { clock, settings, stats } = client.engine;
    stats.denials[reason]++;
    const atMs = clock.nowMs();
    const context = contextOf(client);
    const isRepeated = (entry: DenialEntry): boolean =>
      entry.reason === reason &&
      entry.context === context &&
      entry.object === object &&
      entry.userName === userName &&
      atMs - entry.atMs <= GROUPING_MS;
    const position = entries.slice(0, GROUPING_DEPTH).findIndex(isRepeated);
    const {
      id = this.nextId++,
      count = 0,
      firstAtMs = atMs,
    }: Partial<DenialEntry> = position < 0 ? {} : entries.splice(position, 1)[0];
    const clientInfo = this.describeClient(client.caller ?? client);
    entries.unshift({ id, count: count + 1, firstAtMs, reason, context, object, userName, atMs, clientInfo });
    entries.length = Math.min(entries.length, settings['acllog-max-len']);
  }
}
