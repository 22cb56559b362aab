import { ErrorReply, error } from '../protocol/reply.js';
import type { Bytes } from '../support/bytes.js';

export const WRONG_TYPE: ErrorReply = new ErrorReply(
  'WRONGTYPE Operation against a key holding the wrong kind of value',
);
export const SYNTAX_ERROR: ErrorReply = error('syntax error');
export const NOT_AN_INTEGER: ErrorReply = error('value is not an integer or out of range');
export const NOT_A_FLOAT: ErrorReply = error('value is not a valid float');
export const NO_SUCH_KEY: ErrorReply = error('no such key');
export const OUT_OF_MEMORY: ErrorReply = new ErrorReply("OOM command not allowed when used memory > 'maxmemory'.");

export const wrongArity = (commandName: string): ErrorReply =>
  error(`wrong number of arguments for '${commandName}' command`);

/** What C's `%.Ns` shows of an argument: it ends at the first zero byte. */
export const excerpt = (bytes: Bytes, maxLength = 128): Bytes => bytes.slice(0, maxLength).split('\0', 1)[0];
