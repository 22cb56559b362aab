import type { Engine } from '../../engine/engine.js';
import type { Reply } from '../../protocol/reply.js';
import { hasError, showCommand, showReply } from '../../protocol/show.js';
import { splitArguments } from '../../protocol/split-arguments.js';
import { type Bytes, bytesFromText } from '../../support/bytes.js';
import type { Signal } from '../../support/signal.js';
import { PageLink } from '../instance/page-link.js';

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
  connection: PageLink;
  private serial = 0;

  constructor(
    private readonly engine: Engine,
    readonly name: string,
    private readonly changed: Signal,
  ) {
    this.connection = this.connect();
  }

  get isWaiting(): boolean {
    return this.connection.client.pending !== undefined;
  }

  get unsentCount(): number {
    return this.connection.unsent.length;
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
    this.connection.submit(args, label);
    this.changed.emit();
  }

  private connect(): PageLink {
    const connection = new PageLink(this.engine, this.name);
    connection.started.listen((label) => this.print('command', label));
    connection.received.listen((reply) => this.printReply(reply));
    connection.closed.listen(() => {
      if (this.engine.isClosed) return;
      this.connection = this.connect();
      this.print('note', 'The connection closed. This is a new one.');
    });
    return connection;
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
