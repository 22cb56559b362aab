import type { Client } from '../../engine/client.js';
import { type Command, FLAG } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import type { Reply } from '../../protocol/reply.js';
import { type Bytes, sliceBytes } from '../../support/bytes.js';

/** Quick commands are not timed, unless the threshold is so low that they could reach it. */
const QUICK_MICROS = 1000;

function abridged(args: readonly Bytes[], maxCount: number, maxBytes: number): Bytes[] {
  const keptCount = args.length > maxCount ? maxCount - 1 : args.length;
  const kept = args.slice(0, keptCount).map((arg) => {
    const excess = arg.length - maxBytes;
    return excess > 0 ? `${sliceBytes(arg, 0, maxBytes)}... (${excess} more bytes)` : arg;
  });
  return keptCount < args.length ? [...kept, `... (${args.length - keptCount} more arguments)`] : kept;
}

export class SlowLog {
  /** By id, without gaps. */
  private readonly entries = new Map<number, Reply>();
  private nextId = 0;
  /** Since Redis 7.2, a command that blocks is logged when its wait ends. */
  private readonly blocked = new Map<Client, [command: Command, args: Bytes[], durationMs: number]>();

  constructor(private readonly engine: Engine) {
    engine.dispatcher.called.listen((client, command, args, durationMs) =>
      this.note(client, command, args, durationMs),
    );
    engine.blocking.released.listen((client) => {
      const call = this.blocked.get(client);
      if (call !== undefined) this.add(client, ...call);
      this.blocked.delete(client);
    });
    engine.clientClosed.listen((client) => this.blocked.delete(client));
  }

  get length(): number {
    return this.entries.size;
  }

  applySettings(): void {
    const thresholdMicros = this.engine.settings['slowlog-log-slower-than'];
    this.engine.dispatcher.observeEveryCall(this, thresholdMicros >= 0 && thresholdMicros < QUICK_MICROS);
    this.trimTo(this.engine.settings['slowlog-max-len']);
  }

  latest(count: number): Reply[] {
    return Array.from({ length: Math.min(count, this.length) }, (_, age) => this.entries.get(this.nextId - 1 - age)!);
  }

  trimTo(length: number): void {
    while (this.length > length) this.entries.delete(this.nextId - this.length);
  }

  private note(client: Client, command: Command, args: Bytes[], durationMs: number): void {
    const { settings, compat } = this.engine;
    const thresholdMicros = settings['slowlog-log-slower-than'];
    if (thresholdMicros < 0 || durationMs * 1000 < thresholdMicros) return;
    if (command.flags & FLAG.skip_slowlog || client.kind === 'replay') return;
    if (client.wait !== undefined && compat.has('redis-7.2')) this.blocked.set(client, [command, args, durationMs]);
    else this.add(client, command, args, durationMs);
  }

  private add(client: Client, command: Command, args: Bytes[], durationMs: number): void {
    const { settings, clock, compat, stats } = this.engine;
    const { count = 0, totalMs = 0, longestMs = 0 } = stats.slowCalls[command.id] ?? {};
    stats.slowCalls[command.id] = {
      count: count + 1,
      totalMs: totalMs + durationMs,
      longestMs: Math.max(longestMs, durationMs),
    };
    const id = this.nextId++;
    const words = abridged(
      command.declaration.redact?.(args) ?? args,
      settings['slowlog-entry-max-argc'],
      settings['slowlog-entry-max-string-len'],
    );
    const sender = (compat.product === 'valkey' && client.caller) || client;
    const address = sender.kind !== 'script' ? sender.link.address : compat.has('redis-7.2') ? '' : '?:0';
    this.entries.set(id, [
      id,
      Math.floor(clock.nowMs() / 1000),
      Math.round(durationMs * 1000),
      words,
      address,
      sender.name,
    ]);
    this.trimTo(settings['slowlog-max-len']);
  }
}
