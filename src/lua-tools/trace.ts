import type { WiredEngine } from '../create-engine.js';
import { BLOCKED, isPending } from '../engine/command.js';
import { DETACHED_LINK } from '../engine/detached-link.js';
import { PLAIN_STYLE, previewOf } from '../features/diagnostics/preview.js';
import { error, type Reply } from '../protocol/reply.js';
import type { Bytes } from '../support/bytes.js';
import { type TracedCall, traceCalls } from './trace-calls.js';

export interface ChangedKey {
  readonly dbIndex: number;
  readonly key: Bytes;
  /** The start of its value, and its time to live. Null if it is missing; unknown before a flush or a swap. */
  readonly before: string | null | undefined;
  readonly after: string | null;
}

export interface Trace {
  /** An error has its traceback. */
  readonly reply: Reply;
  readonly changes: readonly ChangedKey[];
}

/** A connection of its own, which refuses to wait in a blocking command, since nobody else will write. */
export class LoneConnection {
  private complete: (reply: Reply) => void = DETACHED_LINK.complete;
  readonly client: ReturnType<WiredEngine['connect']>;

  constructor(private readonly engine: WiredEngine) {
    this.client = engine.connect({ ...DETACHED_LINK, complete: (reply) => this.complete(reply) });
  }

  call(args: Bytes[]): Promise<Reply> {
    return new Promise((resolve) => {
      this.complete = resolve;
      const outcome = this.engine.dispatcher.execute(this.client, args);
      if (outcome === BLOCKED) resolve(error('the command would wait for another client'));
      else if (!isPending(outcome)) resolve(outcome);
    });
  }

  close(): void {
    this.engine.disconnect(this.client);
  }
}

/** Only inside a unit. */
function describeKey({ store, unit }: WiredEngine, dbIndex: number, key: Bytes): string | null {
  const db = store.databases[dbIndex];
  const value = db.peek(key);
  if (value === undefined) return null;
  const expiresAtMs = db.expiresAtMs(key);
  const life =
    expiresAtMs === undefined ? '' : `, expires in ${Math.ceil((Number(expiresAtMs) - unit.nowMs) / 1000)} s`;
  return previewOf(value, PLAIN_STYLE) + life;
}

/** Sends an EVAL or FCALL, and tells of each command that it calls. Nothing else may use the engine meanwhile. */
export async function traceScript(
  engine: WiredEngine,
  request: Bytes[],
  onCall: (call: TracedCall) => void,
): Promise<Trace> {
  const { runner, unit, dispatcher } = engine;
  const before = new Map<string, string | null>();
  const changed = new Map<string, { dbIndex: number; key: Bytes }>();
  const stopTracing = traceCalls(runner, onCall, (command, args) => {
    const { dbIndex } = runner.client;
    for (const { index } of command?.accepts(args.length) ? command.findKeys(args) : []) {
      const id = `${dbIndex} ${args[index]}`;
      if (!before.has(id)) before.set(id, describeKey(engine, dbIndex, args[index]));
    }
  });
  const stopListening = unit.changesCommitted.listen((changes) => {
    for (const { dbIndex, key, client } of changes) if (client) changed.set(`${dbIndex} ${key}`, { dbIndex, key });
  });
  const connection = new LoneConnection(engine);
  try {
    const reply = await connection.call(request);
    const changes = dispatcher.runUnit(() =>
      Array.from(changed, ([id, { dbIndex, key }]) => {
        return { dbIndex, key, before: before.get(id), after: describeKey(engine, dbIndex, key) };
      }),
    );
    return { reply, changes };
  } finally {
    connection.close();
    stopListening();
    stopTracing();
  }
}
