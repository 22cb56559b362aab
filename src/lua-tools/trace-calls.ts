import type { Command } from '../engine/command.js';
import type { ProtocolVersion, Reply } from '../protocol/reply.js';
import type { Runner } from '../scripting/runner.js';
import type { Bytes } from '../support/bytes.js';

export interface TracedCall {
  /** Of the script as it was sent. */
  readonly line: number;
  readonly args: readonly Bytes[];
  readonly reply: Reply;
  readonly protocol: ProtocolVersion;
}

/** Tells of each command that scripts call, until the function that it gives is called. */
export function traceCalls(
  runner: Runner,
  onCall: (call: TracedCall) => void,
  beforeCall?: (command: Command | undefined, args: Bytes[]) => void,
): () => void {
  const { call } = runner;
  // Put in the method's place, so that a script that is not traced pays for no test.
  runner.call = (command, args) => {
    beforeCall?.(command, args);
    const { protocol } = runner.client;
    // A command may rewrite its arguments for the log.
    const sent = [...args];
    const reply = call.call(runner, command, args);
    onCall({ line: runner.script!.sandbox.vm.site.line, args: sent, reply, protocol });
    return reply;
  };
  return () => Reflect.deleteProperty(runner, 'call');
}
