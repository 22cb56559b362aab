import { FLAG } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import { OUT_OF_MEMORY } from '../../engine/errors.js';
import type { Guard } from '../../engine/guards.js';
import { needsMemory, usedMemoryBytes } from '../../engine/memory.js';
import { ErrorReply } from '../../protocol/reply.js';
import type { Database } from '../../store/database.js';
import { coalesced } from '../../support/async.js';
import type { Bytes } from '../../support/bytes.js';

const SCRIPT_NEEDS_MEMORY = new ErrorReply(
  "OOM allow-oom flag is not set on the script, can not run it when used memory > 'maxmemory'",
);
const SLICE_MS = 10;
/** No candidates are kept from one eviction to the next, so each looks at more keys than `maxmemory-samples`. */
const KEYS_PER_SAMPLE = 3;
const MAX_SAMPLES = 64;

/** Keeps the data within `maxmemory`: it evicts keys between units, and refuses writes when that is not enough. */
export class Eviction {
  /** As it was when the running request was admitted. What a script frees or takes does not change it. */
  private isOutOfMemory = false;
  private stopStamping: (() => void) | undefined = undefined;
  private readonly continueSoon = coalesced(
    (run) => this.engine.platform.setTimer(() => this.engine.dispatcher.whenIdle(run), 0, false),
    () => this.engine.isClosed || this.makeRoom(),
  );

  private readonly guard: Guard = {
    rank: 'memory',
    admit: (client, command, _args, flags) => {
      if (this.engine.unit.isSuspended) return undefined;
      this.isOutOfMemory = !this.makeRoom();
      return this.isOutOfMemory && needsMemory(client, command, flags) ? OUT_OF_MEMORY : undefined;
    },
    admitScript: (_client, script) =>
      this.isOutOfMemory && script.declaresFlags && !script.has('allow-oom') && !script.has('no-writes')
        ? SCRIPT_NEEDS_MEMORY
        : undefined,
    // A script that has written goes on, since stopping it would leave half of its work done.
    admitScripted: (_client, command, _args, script) =>
      this.isOutOfMemory && command.flags & FLAG.denyoom && !script.has('allow-oom') && !script.hasWritten
        ? OUT_OF_MEMORY
        : undefined,
  };

  constructor(private readonly engine: Engine) {}

  applySettings(): void {
    const { settings, store, guards } = this.engine;
    store.recency.countsFrequency = settings['maxmemory-policy'].endsWith('lfu');
    store.recency.ignoresReads = settings['maxmemory-policy'].endsWith('lrm');
    this.stopStamping?.();
    this.stopStamping = store.recency.ignoresReads ? this.stampWrites() : undefined;
    store.recency.logFactor = settings['lfu-log-factor'];
    store.recency.decayMinutes = settings['lfu-decay-time'];
    guards.set(this.guard, settings.maxmemory > 0);
    if (this.isOverLimit()) this.continueSoon();
  }

  private stampWrites(): () => void {
    const { store, unit } = this.engine;
    return unit.changesCommitted.listen((changes) => {
      for (const { dbIndex, key, cause } of changes) {
        if (cause === 'write') store.databases[dbIndex].setStamp(key, store.recency.newStamp());
      }
    });
  }

  private isOverLimit(): boolean {
    const { settings } = this.engine;
    if (settings.replicaof !== undefined && settings['replica-ignore-maxmemory']) return false;
    return settings.maxmemory > 0 && usedMemoryBytes(this.engine) > settings.maxmemory;
  }

  /** Gives false if memory is over the limit and no key may go. A long run of evictions goes on in later slices. */
  private makeRoom(): boolean {
    const { platform, settings, store } = this.engine;
    // A primary that may not expire keys is paused, and must keep its data as it is.
    if (!this.isOverLimit() || (!store.deletesExpired && settings.replicaof === undefined)) return true;
    if (settings['maxmemory-policy'] === 'noeviction') return false;
    const deadlineMs = platform.monotonicMs() + SLICE_MS;
    while (this.isOverLimit()) {
      if (!this.evictOne()) return false;
      if (platform.monotonicMs() < deadlineMs) continue;
      this.continueSoon();
      break;
    }
    return true;
  }

  private evictOne(): boolean {
    const { dispatcher, unit } = this.engine;
    const victim = this.chooseVictim();
    if (victim === undefined) return false;
    const { db, key } = victim;
    dispatcher.runUnit(() => {
      // A key whose time has passed goes as an expiry.
      if (!db.delete(key)) return;
      this.engine.stats.evictedKeys++;
      unit.removed(db, key, 'eviction');
    });
    return true;
  }

  private chooseVictim(): { db: Database; key: Bytes } | undefined {
    const { settings, store, platform } = this.engine;
    const policy = settings['maxmemory-policy'];
    const samples = Math.min(settings['maxmemory-samples'], MAX_SAMPLES) * KEYS_PER_SAMPLE;
    let victim: { db: Database; key: Bytes } | undefined;
    let highestScore = Number.NEGATIVE_INFINITY;
    for (const db of store.databases) {
      const candidates = policy.startsWith('allkeys') ? db.keys : db.expiries;
      const { size } = candidates;
      for (let drawn = 0; drawn < Math.min(samples, size); drawn++) {
        const position = size <= samples ? drawn : Math.floor(platform.random() * size);
        const key = candidates.keyAt(position);
        const score = this.scoreOf(db, key, position);
        if (score <= highestScore) continue;
        highestScore = score;
        victim = { db, key };
      }
    }
    return victim;
  }

  /** The key with the highest score goes first. */
  private scoreOf(db: Database, key: Bytes, position: number): number {
    const { settings, store, platform } = this.engine;
    switch (settings['maxmemory-policy']) {
      case 'allkeys-lru':
      case 'volatile-lru':
      case 'allkeys-lrm':
      case 'volatile-lrm':
        return store.recency.idleSecondsOf(db.stampOf(key));
      case 'allkeys-lfu':
      case 'volatile-lfu':
        return -store.recency.frequencyOf(db.stampOf(key));
      case 'volatile-ttl':
        return -Number(db.expiries.valueAt(position));
      default:
        return platform.random();
    }
  }
}
