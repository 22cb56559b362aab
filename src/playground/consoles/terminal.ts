import type { WiredEngine } from '../../create-engine.js';
import { ErrorReply, type Reply } from '../../protocol/reply.js';
import { hasError, showCommand, showReply } from '../../protocol/show.js';
import { splitArguments } from '../../protocol/split-arguments.js';
import { type Bytes, bytesFromText, lowerAscii } from '../../support/bytes.js';
import { Signal } from '../../support/signal.js';
import { PageLink, type PageRequest } from '../instance/page-link.js';
import { helpOn } from './help.js';
import { isLibrary, type ScriptRun } from './script-run.js';
import { Transcript } from './transcript.js';

const QUOTE_RULE = `As in redis-cli, a quote must be closed, and a space must follow it. Put JSON in single quotes: '{"id":1}'`;

/** One console: a connection, the commands that wait their turn on it, and what it has printed. */
export class Terminal {
  readonly transcript: Transcript;
  /** Typed lines, oldest first. */
  readonly history: string[] = [];
  /** The user has asked something of this console. */
  readonly used = new Signal();
  readonly scriptStarted = new Signal();
  connection: PageLink;

  constructor(
    private engine: WiredEngine,
    readonly name: string,
    private readonly changed: Signal,
  ) {
    this.transcript = new Transcript(changed);
    this.connection = this.connect();
  }

  get isWaiting(): boolean {
    return this.connection.client.pending !== undefined;
  }

  /** As in redis-cli. */
  get prompt(): string {
    const { dbIndex, transaction, subscriptionCount, isMonitor } = this.connection.client;
    const modes = [transaction && '(TX)', subscriptionCount > 0 && '(subscribed)', isMonitor && '(monitor)'];
    return `${this.name}${dbIndex > 0 ? `[${dbIndex}]` : ''}${modes.filter(Boolean).join('')}>`;
  }

  /** Each line is a command. */
  type(text: string): void {
    for (const line of text.split(/[\r\n]/)) if (line.trim() !== '') this.typeLine(line);
    this.used.emit();
  }

  /** Runs a script, or loads a library. It never waits its turn, since it would start again after being killed. */
  evaluate(script: ScriptRun): void {
    this.used.emit();
    if (this.isWaiting) {
      this.transcript.print('note', 'The script was not sent, since this console is waiting for a reply.');
      return;
    }
    const keyWords = this.split(script.keys);
    const argWords = this.split(script.args);
    if (keyWords === undefined || argWords === undefined) return;
    const source = bytesFromText(script.source);
    const tail = [String(keyWords.length), ...keyWords, ...argWords];
    if (isLibrary(script)) this.load(source, tail);
    else this.send({ args: ['EVAL', source, ...tail], label: `EVAL script ${showCommand(tail)}` });
  }

  /** Ctrl+C: gives up a wait, a subscription or MONITOR. */
  interrupt(): void {
    const { subscriptionCount, isMonitor } = this.connection.client;
    if (this.isWaiting || subscriptionCount > 0 || isMonitor) this.connection.close();
  }

  /** Prints the reason; with none, it clears the output. */
  moveTo(engine: WiredEngine, reason: string | undefined): void {
    this.engine = engine;
    this.connection = this.connect();
    if (reason === undefined) this.transcript.clear();
    else this.transcript.print('note', reason);
  }

  private typeLine(line: string): void {
    if (line !== this.history.at(-1)) this.history.push(line);
    const args = this.split(line);
    if (args === undefined) return;
    const name = lowerAscii(args[0]);
    if (name === 'clear' && args.length === 1) this.transcript.clear();
    else if (name === 'help') {
      this.transcript.print('command', line);
      this.transcript.print('reply', helpOn(this.engine, args.slice(1)));
    } else this.send({ args, label: line });
  }

  private load(source: Bytes, tail: Bytes[]): void {
    const onReply = (name: Reply): void => {
      const functions = this.engine.libraries.all.find((library) => library.name === name)?.functions ?? [];
      for (const { script } of functions) {
        this.transcript.print('note', `To call it: ${showCommand(['FCALL', script.name, ...tail])}`);
      }
    };
    this.send({ args: ['FUNCTION', 'LOAD', 'REPLACE', source], label: 'FUNCTION LOAD REPLACE library', onReply });
  }

  private split(line: string): Bytes[] | undefined {
    const words = splitArguments(bytesFromText(line));
    if (words === undefined) this.transcript.print('error', `Not sent: ${line}\n${QUOTE_RULE}`);
    return words;
  }

  private send(request: PageRequest): void {
    this.connection.submit(request);
    this.changed.emit();
  }

  private connect(): PageLink {
    const connection = new PageLink(this.engine, this.name);
    connection.started.listen(({ args, label }) => {
      this.transcript.print('command', label);
      if (/^(eval|fcall)/i.test(args[0]) && !this.engine.unit.isSuspended) this.scriptStarted.emit();
    });
    connection.received.listen((reply) => this.printReply(reply));
    connection.closed.listen(() => {
      for (const { label } of connection.unsent) this.transcript.print('error', `Not sent: ${label}`);
      if (this.engine.isClosed) return;
      this.moveTo(this.engine, 'The connection closed. This is a new one.');
      if (this.engine.unit.isSuspended) this.transcript.print('note', 'A script is still running.');
    });
    return connection;
  }

  private printReply(reply: Reply): void {
    const { protocol } = this.connection.client;
    this.transcript.print(hasError(reply) ? 'error' : 'reply', () => showReply(reply, protocol));
    if (reply instanceof ErrorReply && reply.code === 'UNKILLABLE') {
      this.transcript.print('note', 'Here, SHUTDOWN NOSAVE starts an empty instance. Your script stays in the editor.');
    }
  }
}
