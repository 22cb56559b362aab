import type { Client } from '../../engine/client.js';
import { type Command, FLAG } from '../../engine/command.js';
import type { Engine } from '../../engine/engine.js';
import { quoteBytes } from '../../protocol/quote.js';
import { status } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { inMicrotask } from '../../support/microtask.js';

/** Quoting makes up to four bytes of one, and a value may be as long as the longest string. */
const MAX_SHOWN_BYTES = 4 * 1024 * 1024;

function quoteRequest(args: readonly Bytes[]): Bytes {
  const words: Bytes[] = [];
  let roomBytes = MAX_SHOWN_BYTES;
  for (const arg of args) {
    words.push(quoteBytes(arg.slice(0, roomBytes)));
    roomBytes -= arg.length + 1;
    if (roomBytes < 0) return `${words.join(' ')} ...`;
  }
  return words.join(' ');
}

/** The connections that watch every command. */
export class Monitors {
  private readonly clients = new Set<Client>();
  private stopListening: (() => void)[] = [];

  constructor(private readonly engine: Engine) {}

  set(client: Client, isMonitor: boolean): void {
    if (client.isMonitor === isMonitor) return;
    client.isMonitor = isMonitor;
    if (isMonitor) this.clients.add(client);
    else this.clients.delete(client);
    for (const stop of this.stopListening) stop();
    this.stopListening = this.clients.size > 0 ? this.listen() : [];
    this.engine.dispatcher.observeEveryCall(this, this.clients.size > 0);
  }

  /** A script is shown before the commands that it calls, and anything else once it has run. */
  private listen(): (() => void)[] {
    const { calling, called } = this.engine.dispatcher;
    return [
      calling.listen((client, command, args) => {
        if (command.flags & FLAG.skip_monitor) this.show(client, command, args);
      }),
      called.listen((client, command, args) => {
        if ((command.flags & (FLAG.skip_monitor | FLAG.admin)) === 0) this.show(client, command, args);
      }),
    ];
  }

  private show(client: Client, command: Command, args: Bytes[]): void {
    if (client.kind === 'replay') return;
    const time = (this.engine.clock.nowMs() / 1000).toFixed(3);
    const source = client.kind === 'script' ? 'lua' : client.link.address.replace(/^(.*):0$/, 'unix:$1');
    const words = quoteRequest(command.declaration.redact?.(args) ?? args);
    const line = status(`${time}000 [${client.dbIndex} ${source}] ${words}`);
    for (const monitor of this.clients) {
      // A monitor's own command is shown after its reply.
      if (monitor === client) inMicrotask(() => monitor.link.send(line));
      else monitor.link.send(line);
    }
  }
}
