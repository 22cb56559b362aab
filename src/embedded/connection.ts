import { ListReply, type Reply } from '../protocol/reply.js';
import { type Bytes, bytesToBuffer, bytesToText } from '../support/bytes.js';
import { argumentToBytes, type Decode } from './conversion.js';
import type { LocalLink } from './local-link.js';
import type {
  AbortReason,
  Argument,
  Condition,
  Message,
  ReplyValue,
  TransactionOptions,
  TransactionResult,
} from './types.js';

type Request = readonly [command: string, ...args: Argument[]];

/** These would end the transaction early, or not be queued. */
const CONTROL_COMMANDS = /^(multi|exec|discard|watch|reset|quit)$/i;
const CONDITION_TESTS = ['equals', 'notEquals', 'exists'];

function conditionArguments(condition: Condition): Argument[] {
  // Only one would be checked.
  if (CONDITION_TESTS.filter((test) => test in condition).length > 1) {
    throw new TypeError('A condition takes only one of equals, notEquals and exists: give several conditions');
  }
  if ('equals' in condition) return ['IFEQ', condition.key, condition.equals];
  if ('notEquals' in condition) return ['IFNE', condition.key, condition.notEquals];
  if (typeof condition.exists === 'boolean') return [condition.exists ? 'XX' : 'NX', condition.key];
  throw new TypeError('A condition needs one of equals, notEquals and exists');
}

function toAbortReason(reply: ReplyValue): AbortReason | null {
  if (reply === null) return null;
  const values = reply instanceof Map ? [...reply.values()] : (reply as ReplyValue[]).filter((_, at) => at % 2 === 1);
  const [cause, key, db, command, clientId, clientName, clientAddress, script, watchedMs] = values;
  if (cause === 'script-error') return null;
  return { cause, key, db, command, clientId, clientName, clientAddress, script, watchedMs } as AbortReason;
}

function toMessages(pushed: Reply): Message[] {
  if (!(pushed instanceof ListReply)) return [];
  const [kind, ...parts] = pushed.items as Bytes[];
  if (!kind.endsWith('message')) return [];
  const [content, channel, pattern] = parts.reverse() as [Bytes | Bytes[] | null, Bytes, Bytes | undefined];
  // An invalidation of CLIENT TRACKING holds a list of keys, or null for all keys.
  return [content ?? ''].flat().map((payload) => ({
    channel: bytesToText(channel),
    pattern: pattern === undefined ? undefined : bytesToText(pattern),
    text: bytesToText(payload),
    bytes: bytesToBuffer(payload),
  }));
}

/** A connection inside the process, with its own database, MULTI and WATCH state. Calls run in the order made. */
export class Connection {
  /** @internal */
  constructor(private readonly link: LocalLink) {}

  /**
   * Runs a command. Strings come back as UTF-8 text, and an error reply rejects with a `ReplyError`.
   * @example await conn.call('EVAL', source, 1, 'stock');
   */
  call<Result = ReplyValue>(command: string, ...args: Argument[]): Promise<Result> {
    return this.send(command, args, bytesToText) as Promise<Result>;
  }

  /** Like `call`, but strings come back as bytes. */
  callBytes<Result = ReplyValue<Buffer>>(command: string, ...args: Argument[]): Promise<Result> {
    return this.send(command, args, bytesToBuffer) as Promise<Result>;
  }

  /**
   * Sends MULTI, the commands and EXEC, with no other call of this connection in between. It rejects if a command
   * cannot be queued, or fails under `atomic`. Without `atomic`, a failed command leaves a `ReplyError` in `replies`.
   * @example await conn.transaction([['DECR', 'stock']], { conditions: [{ key: 'stock', equals: 1 }] });
   */
  async transaction(commands: readonly Request[], options: TransactionOptions = {}): Promise<TransactionResult> {
    // With a misspelt option, the transaction would commit unguarded.
    const unknown = Object.keys(options).find((name) => name !== 'atomic' && name !== 'conditions');
    if (unknown !== undefined) {
      throw new TypeError(`Unknown option '${unknown}': transaction takes { atomic, conditions }`);
    }
    const control = commands.find(([name]) => CONTROL_COMMANDS.test(name));
    if (control) throw new TypeError(`${control[0]} cannot be part of a transaction`);
    const exec = [
      'EXEC',
      ...(options.atomic ? ['ATOMIC'] : []),
      ...(options.conditions ?? []).flatMap(conditionArguments),
    ];
    // Everything is converted first, so that a bad argument leaves no MULTI open.
    const requests = [...commands, exec].map((request) => request.map(argumentToBytes));
    const sent = [this.call('MULTI'), ...requests.map((request) => this.link.callInMulti(request, bytesToText))];
    const why = this.why();
    why.catch(() => {});
    const replies = (await Promise.all(sent)).at(-1) as ReplyValue[] | null;
    return replies === null ? { committed: false, reason: (await why)! } : { committed: true, replies };
  }

  /** Why the last aborted EXEC of this connection ran nothing, or null if none has been aborted. */
  async why(): Promise<AbortReason | null> {
    return toAbortReason(await this.call('ATOMIS', 'WHY'));
  }

  /** Listens for the messages that SUBSCRIBE, PSUBSCRIBE and SSUBSCRIBE ask for. Gives the function that stops it. */
  onMessage(listener: (message: Message) => void): () => void {
    return this.link.pushed.listen((pushed) => {
      for (const message of toMessages(pushed)) listener(message);
    });
  }

  /** Drops its watches, queue and subscriptions. Calls that are still waiting reject. */
  close(): void {
    this.link.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  private send<Text>(command: string, args: Argument[], decode: Decode<Text>): Promise<ReplyValue<Text>> {
    try {
      const request: Bytes[] = new Array(args.length + 1);
      request[0] = argumentToBytes(command);
      for (let index = 0; index < args.length; index++) request[index + 1] = argumentToBytes(args[index]);
      return this.link.call(request, decode);
    } catch (thrown) {
      return Promise.reject(thrown);
    }
  }
}
