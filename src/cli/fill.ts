import type { WiredEngine } from '../create-engine.js';
import { linesOf, withoutByteOrderMark } from '../lua-tools/source.js';
import { LoneConnection } from '../lua-tools/trace.js';
import type { Instance } from '../node/instance/instance.js';
import { ErrorReply } from '../protocol/reply.js';
import { splitArguments } from '../protocol/split-arguments.js';
import { bytesToText } from '../support/bytes.js';
import { readInput } from './input-file.js';
import { UsageError } from './subcommand.js';

export async function fillFromDump({ dataset }: Instance, path: string): Promise<void> {
  const dump = readInput(path);
  const read = (target: Buffer, at: number): void => void target.write(dump.slice(at, at + target.length), 'latin1');
  try {
    await dataset.loading.replaceByRdb({ size: dump.length, read }, true);
  } catch (thrown) {
    throw new UsageError(`Cannot load ${path}: ${(thrown as Error).message}`);
  }
}

/** One command to a line, as in redis-cli. */
export async function fillFromCommands(engine: WiredEngine, path: string): Promise<void> {
  const connection = new LoneConnection(engine);
  for (const [index, line] of linesOf(withoutByteOrderMark(readInput(path))).entries()) {
    if (/^[ \t]*(#|$)/.test(line)) continue;
    const args = splitArguments(line);
    if (args === undefined) throw new UsageError(`${path}:${index + 1}: unbalanced quotes`);
    if (args.length === 0) continue;
    const failure = [await connection.call(args)].flat().find((reply) => reply instanceof ErrorReply);
    if (failure) throw new UsageError(`${path}:${index + 1}: ${bytesToText(failure.message)}`);
  }
  if (connection.client.transaction !== undefined) throw new UsageError(`${path}: a MULTI has no EXEC`);
  connection.close();
}
