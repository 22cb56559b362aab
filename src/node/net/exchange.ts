import { connect } from 'node:net';
import type { Address } from '../../config/settings.js';
import type { Engine } from '../../engine/engine.js';
import type { Exchange } from '../../engine/ports.js';
import { ReplyWriter } from '../../protocol/reply-writer.js';
import { ignore } from '../../support/async.js';
import type { Bytes } from '../../support/bytes.js';
import { connectSecurely } from './tls.js';

const LONGEST_ANSWER_BYTES = 4096;
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** Sends requests that are each answered with one line, over a new connection. It gives up after a silence. */
export async function exchange(
  engine: Engine,
  target: Address,
  requests: readonly Bytes[][],
  timeoutMs: number,
): Promise<Exchange> {
  const isSecure = engine.settings['tls-cluster'];
  const answers: Bytes[] = [];
  let hasConnected = false;
  let stopListening: () => void = ignore;
  try {
    const writer = new ReplyWriter();
    for (const request of requests) writer.write(request, 2);
    const socket = isSecure ? connectSecurely(engine.settings, target) : connect(target);
    stopListening = engine.closed.listen(() => socket.destroy());
    socket.setTimeout(Math.min(timeoutMs, LONGEST_TIMEOUT_MS), () => socket.destroy());
    socket.once(isSecure ? 'secureConnect' : 'connect', () => {
      hasConnected = true;
      for (const chunk of writer.take()) socket.write(chunk);
    });
    let rest = '';
    for await (const chunk of socket.setNoDelay(true).setEncoding('latin1')) {
      const lines = (rest + chunk).split(/\r?\n/);
      rest = lines.pop()!;
      for (const line of lines) if (answers.length < requests.length) answers.push(line.slice(0, LONGEST_ANSWER_BYTES));
      if (answers.length === requests.length || rest.length > LONGEST_ANSWER_BYTES) break;
    }
  } catch {
    // What is missing from the result says how far it came.
  }
  stopListening();
  return { hasConnected, answers };
}
