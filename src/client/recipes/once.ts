import { INT64_MAX, INT64_MIN } from '../../support/integers.js';
import { checkWholeNumber } from '../checks.js';
import { RequestReusedError } from '../errors.js';
import { type Invoker, runThroughClient } from '../routine.js';
import { scriptInvoker } from '../script.js';
import type { CallOptions, Client } from '../types.js';

const DEFAULT_KEEP_FOR_MS = 24 * 60 * 60 * 1000;

export interface RecipeOptions extends CallOptions {
  /** How long the answer to a request id is kept. Default 24 hours. */
  keepForMs?: number;
}

/**
 * Wraps the body of a Lua function `decide`, which gives an answer as words and numbers separated by spaces.
 * KEYS[1] holds the answer to the request, ARGV[1] is its fingerprint and ARGV[2] the time to keep it.
 * Lua's numbers are exact only to 2^53, so amounts stay decimal strings and the server does the arithmetic.
 */
export function recipeScript(decide: string): Invoker {
  return scriptInvoker(`
local function less(a, b)
  local isNegative = a:byte() == 45
  if isNegative ~= (b:byte() == 45) then return isNegative end
  if isNegative then a, b = b, a end
  if #a ~= #b then return #a < #b end
  return a < b
end

local function integer(value, key)
  if not value or value == '0' then return value end
  if value:find('^%-?[1-9]%d*$') and not less(value, '${INT64_MIN}') and not less('${INT64_MAX}', value) then
    return value
  end
  error(redis.error_reply('ERR ' .. key .. ' holds a value that is not a 64-bit integer'))
end

local function write(commands)
  local function check(...)
    if redis.acl_check_cmd and not redis.acl_check_cmd(...) then
      error(redis.error_reply('NOPERM this user may not run ' .. (...) .. ' on the keys of this request'))
    end
  end
  check('SET', KEYS[1], '')
  for _, command in ipairs(commands) do check(unpack(command)) end
  for _, command in ipairs(commands) do redis.call(unpack(command)) end
end

local function decide()
${decide}
end

local kept = redis.call('GET', KEYS[1])
if kept then
  local answer, fingerprint = kept:match('^([^|]*)|(.*)$')
  return fingerprint == ARGV[1] and answer or 'reused'
end
local answer = decide()
redis.call('SET', KEYS[1], answer .. '|' .. ARGV[1], 'PX', ARGV[2])
return answer
`);
}

export function checkText(name: string, value: string): string {
  if (typeof value === 'string' && value !== '') return value;
  throw new TypeError(`${name} must be a string that is not empty`);
}

/** Makes the hash tag that keeps a recipe's keys in one slot. */
export function hashTag(name: string, value: string): string {
  if (/[{}]/.test(checkText(name, value))) throw new TypeError(`${name} becomes a hash tag, so it cannot hold { or }`);
  return `{${value}}`;
}

export function checkAmount(name: string, value: number | bigint): bigint {
  const isWhole = typeof value === 'bigint' || Number.isSafeInteger(value);
  if (isWhole && value > 0 && value <= INT64_MAX) return BigInt(value);
  throw new RangeError(`${name} must be a whole number from 1 to 2^63 - 1 (a bigint from 2^53), not ${String(value)}`);
}

export interface RecipeRequest {
  /** The start of the recipe's keys, with their hash tag. */
  keyStem: string;
  requestId: string;
  keys: string[];
  /** Everything that tells this request from another under the same id, together with `keys`. */
  args: (string | bigint)[];
}

/** Runs a recipe, resending it after a lost reply, and gives the words of its answer. */
export async function runOnce(
  script: Invoker,
  client: Client,
  { keyStem, requestId, keys, args }: RecipeRequest,
  options: RecipeOptions,
): Promise<string[]> {
  const keepForMs = checkWholeNumber('keepForMs', options.keepForMs ?? DEFAULT_KEEP_FOR_MS, 1);
  const answerKey = `${keyStem}:request:${checkText('requestId', requestId)}`;
  const texts = args.map(String);
  const fingerprint = JSON.stringify([...keys.map((key) => key.slice(keyStem.length)), ...texts]);
  const allArgs = [fingerprint, String(keepForMs), ...texts];
  // A resend must arrive while the first answer is still kept; half the time leaves room for its way there.
  const answer = await runThroughClient(script, client, [answerKey, ...keys], allArgs, options, keepForMs / 2);
  if (answer === 'reused') throw new RequestReusedError(requestId);
  return (answer as string).split(' ');
}
