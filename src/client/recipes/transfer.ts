import { INT64_MAX } from '../../support/integers.js';
import type { Client } from '../types.js';
import { checkAmount, checkText, hashTag, type RecipeOptions, recipeScript, runOnce } from './once.js';

export interface TransferRequest {
  /** Names a group of accounts. On a cluster, a ledger lives in one slot. */
  ledger: string;
  from: string;
  to: string;
  /** In the smallest unit, such as cents. */
  amount: number | bigint;
  /** Names this transfer among those of the ledger. A resend with the same id gets the first answer. */
  requestId: string;
}

export type TransferOutcome =
  | {
      /** Only `transferred` changed anything. `overflow`: the receiver's balance would pass 2^63 - 1. */
      status: 'transferred' | 'insufficient-funds' | 'overflow';
      fromBalance: bigint;
      toBalance: bigint;
    }
  | { status: 'unknown-account'; account: string };

const keyStemOf = (ledger: string): string => `ledger:${hashTag('ledger', ledger)}`;

/** The key of the string that holds an account's balance. Set it to open the account. */
export function balanceKey(ledger: string, account: string): string {
  return `${keyStemOf(ledger)}:balance:${checkText('An account', account)}`;
}

const TRANSFER = recipeScript(`
  local fromKey, toKey, amount, mostBeforeOverflow = KEYS[2], KEYS[3], ARGV[3], ARGV[4]
  local function read()
    return integer(redis.call('GET', fromKey), fromKey), integer(redis.call('GET', toKey), toKey)
  end

  local from, to = read()
  if not from then return 'unknown-account from' end
  if not to then return 'unknown-account to' end
  local status = 'transferred'
  if less(from, amount) then
    status = 'insufficient-funds'
  elseif less(mostBeforeOverflow, to) then
    status = 'overflow'
  else
    write({ { 'DECRBY', fromKey, amount }, { 'INCRBY', toKey, amount } })
    from, to = read()
  end
  return status .. ' ' .. from .. ' ' .. to`);

/** Moves an amount between two accounts of a ledger, exactly once for each request id. */
export async function transfer(
  client: Client,
  request: TransferRequest,
  options: RecipeOptions = {},
): Promise<TransferOutcome> {
  const { ledger, from, to, requestId } = request;
  const keys = [balanceKey(ledger, from), balanceKey(ledger, to)];
  if (from === to) throw new RangeError('from and to must be different accounts');
  const amount = checkAmount('amount', request.amount);
  const args = [amount, INT64_MAX - amount];
  const answer = await runOnce(TRANSFER, client, { keyStem: keyStemOf(ledger), requestId, keys, args }, options);
  const status = answer[0] as TransferOutcome['status'];
  if (status === 'unknown-account') return { status, account: answer[1] === 'from' ? from : to };
  return { status, fromBalance: BigInt(answer[1]), toBalance: BigInt(answer[2]) };
}
