import { PENDING } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import type { Reply } from '../../protocol/reply.js';
import { splitArguments } from '../../protocol/split-arguments.js';
import { type Bytes, bytesFromText } from '../../support/bytes.js';
import type { Signal } from '../../support/signal.js';
import { Connection } from '../instance/connection.js';
import { hasError, showCommand, showReply } from '../instance/format.js';

const MAX_ENTRIES = 300;

export interface Entry {
  readonly serial: number;
  readonly kind: 'command' | 'reply' | 'error' | 'note';
  readonly text: string;
}

/** A script, with its keys and arguments as they were typed. */
export interface ScriptRun {
  readonly source: string;
  readonly keys: string;
  readonly args: string;
}

/** One console: a connection, the commands that wait their turn on it, and what it has printed. */
export class Terminal {
  readonly entries: Entry[] = [];
  /** Typed lines, oldest first. */
  readonly history: string[] = [];
  connection: Connection;
  isWaiting = false;
  private unsent: { args: Bytes[]; label: string }[] = [];
  private serial = 0;

  constructor(
    private readonly engine: Engine,
    readonly name: string,
    private readonly changed: Signal,
  ) {
    this.connection = this.connect();
  }

  get unsentCount(): number {
    return this.unsent.length;
  }

  type(line: string): void {
    if (line.trim() === '') return;
    if (line !== this.history.at(-1)) this.history.push(line);
    const args = this.split(line);
    if (args !== undefined) this.send(args, line);
  }

  evaluate({ source, keys, args }: ScriptRun): void {
    const keyWords = this.split(keys);
    const argWords = this.split(args);
    if (keyWords === undefined || argWords === undefined) return;
    const tail = [String(keyWords.length), ...keyWords, ...argWords];
    this.send(['EVAL', bytesFromText(source), ...tail], `EVAL script ${showCommand(tail)}`);
  }

  private split(line: string): Bytes[] | undefined {
    const words = splitArguments(bytesFromText(line));
    if (words === undefined) this.print('error', `Not sent, since its quotes do not pair up: ${line}`);
    return words;
  }

  private send(args: Bytes[], label: string): void {
    this.unsent.push({ args, label });
    this.proceed();
    this.changed.emit();
  }

  private connect(): Connection {
    const connection = new Connection(this.engine, this.name);
    connection.pushed.listen((reply) => this.printReply(reply));
    connection.completed.listen((reply) => {
      if (connection !== this.connection) return;
      this.isWaiting = false;
      this.printReply(reply);
      queueMicrotask(() => this.proceed());
    });
    connection.closed.listen(() => {
      if (this.engine.isClosed) return;
      this.isWaiting = false;
      this.unsent = [];
      this.connection = this.connect();
      this.print('note', 'The connection closed. This is a new one.');
    });
    return connection;
  }

  private proceed(): void {
    while (!this.isWaiting && this.unsent.length > 0) {
      const { args, label } = this.unsent.shift()!;
      this.print('command', label);
      const outcome = this.connection.execute(args);
      if (outcome === PENDING) this.isWaiting = true;
      else this.printReply(outcome);
    }
  }

  private printReply(reply: Reply): void {
    this.print(hasError(reply) ? 'error' : 'reply', showReply(reply, this.connection.client.protocol));
  }

  private print(kind: Entry['kind'], text: string): void {
    this.entries.push({ serial: ++this.serial, kind, text });
    if (this.entries.length > MAX_ENTRIES) this.entries.shift();
    this.changed.emit();
  }
}
