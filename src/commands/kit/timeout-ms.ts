import type { Client } from '../../engine/client.js';
import { error } from '../../protocol/reply.js';
import type { Bytes } from '../../support/bytes.js';
import { addInt64 } from '../../support/integers.js';
import { int64Arg } from './arguments.js';

/** A blocking command's timeout in whole milliseconds. 0 waits for ever. */
export function timeoutMsArg(client: Client, arg: Bytes): number {
  const timeoutMs = int64Arg(arg, error('timeout is not an integer or out of range'));
  if (timeoutMs < 0) throw error('timeout is negative');
  if (addInt64(timeoutMs, client.nowMs) === undefined) throw error('timeout is out of range');
  return Number(timeoutMs);
}
