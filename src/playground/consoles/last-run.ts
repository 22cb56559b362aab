import type { WiredEngine } from '../../create-engine.js';
import { type TracedCall, traceCalls } from '../../lua-tools/trace-calls.js';
import { hasError, showCommand, showReply } from '../../protocol/show.js';
import type { Bytes } from '../../support/bytes.js';
import type { LineNote } from './line-notes.js';

const MAX_SHOWN_CHARACTERS = 100;

function briefly(text: string): string {
  const line = text.replace(/\n\s*/g, ' ');
  return line.length > MAX_SHOWN_CHARACTERS ? `${line.slice(0, MAX_SHOWN_CHARACTERS)}…` : line;
}

/** What each line of the latest script or function called. A loop keeps only its count and its last call. */
export class LastRun {
  private request: Bytes[] | undefined = undefined;
  private source: Bytes | undefined = undefined;
  private readonly lines = new Map<number, { call: TracedCall; count: number }>();

  constructor(private readonly engine: WiredEngine) {
    traceCalls(engine.runner, (call) => this.record(call));
  }

  /** None, unless this is the source that ran. */
  notesFor(source: Bytes): LineNote[] {
    if (source !== this.source) return [];
    return Array.from(this.lines.values(), ({ call: { line, args, reply, protocol }, count }) => {
      const exchange = `${briefly(showCommand(args))} → ${briefly(showReply(reply, protocol))}`;
      const text = count > 1 ? `${count} calls, the last: ${exchange}` : exchange;
      return { line, kind: hasError(reply) ? 'error' : 'trace', text };
    });
  }

  forget(): void {
    this.request = undefined;
    this.lines.clear();
  }

  private record(call: TracedCall): void {
    const { request, script } = this.engine.runner;
    if (request !== this.request) {
      this.forget();
      this.request = request;
      const library = this.engine.libraries.all.find(({ functions }) => functions.some((one) => one.script === script));
      this.source = library?.source ?? request[1];
    }
    this.lines.set(call.line, { call, count: (this.lines.get(call.line)?.count ?? 0) + 1 });
  }
}
