import { type Reply, status } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';

/** A loop that calls `redis.debug` may print any amount between two stops. */
const MAX_WAITING_BYTES = 16 * 1024 * 1024;
const ENTRY_BYTES = 64;

/** What the user of the debugger sees: the source with its marks, and the lines that wait to be sent. */
export class DebugConsole {
  currentLine = 0;
  readonly breakpoints = new Set<number>();
  /** Values and replies are cut to this length, unless it is 0. */
  maxLength = 256;
  knowsMaxLength = false;
  readonly source: Bytes[];
  private entries: Bytes[] = [];
  private waitingBytes = 0;

  constructor(text: Bytes) {
    this.source = text.replace(/(?<![\r\n])[\r\n]+$/, '').split('\n');
  }

  print(text: Bytes): void {
    if (this.waitingBytes > MAX_WAITING_BYTES) return;
    this.waitingBytes += text.length + ENTRY_BYTES;
    this.entries.push(this.waitingBytes > MAX_WAITING_BYTES ? '<hint> Too much output: the rest is dropped.' : text);
  }

  printValue(text: Bytes): void {
    const isCut = this.maxLength > 0 && text.length > this.maxLength;
    this.print(isCut ? `${text.slice(0, this.maxLength)} ...` : text);
    if (!isCut || this.knowsMaxLength) return;
    this.knowsMaxLength = true;
    this.print("<hint> The above reply was trimmed. Use 'maxlen 0' to disable trimming.");
  }

  printLine(line: number): void {
    const marks = (line === this.currentLine ? '->' : '  ') + (this.breakpoints.has(line) ? '#' : ' ');
    this.print(`${marks}${`${line}`.padEnd(3)} ${this.source[line - 1] ?? '<out of range source code line>'}`);
  }

  printAround(line: number, radius: number): void {
    const last = Math.min(line + radius, this.source.length);
    for (let at = Math.max(line - radius, 1); at <= last; at++) this.printLine(at);
  }

  /** What was printed since the last time, and then `last`, which is never dropped. */
  take(...last: Bytes[]): Reply {
    const reply = [...this.entries, ...last].map(status);
    this.entries = [];
    this.waitingBytes = 0;
    return reply;
  }

  /** Lets a stop be shown, however much came before it. */
  makeRoom(): void {
    this.waitingBytes = 0;
  }
}
