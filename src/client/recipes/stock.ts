import { INT64_MAX } from '../../support/integers.js';
import type { Client } from '../types.js';
import { checkAmount, checkText, hashTag, type RecipeOptions, recipeScript, runOnce } from './once.js';

export interface StockRequest {
  item: string;
  buyer: string;
  amount: number | bigint;
  /** Names this purchase among those of the item. A resend with the same id gets the first answer. */
  requestId: string;
  /** The most that one buyer may have bought in all. */
  limitPerBuyer?: number | bigint;
}

export type StockOutcome =
  | {
      /** Only `deducted` changed anything. `overflow`: a count would pass 2^63 - 1. */
      status: 'deducted' | 'insufficient-stock' | 'limit-reached' | 'overflow';
      remaining: bigint;
      sold: bigint;
      /** This buyer's total. */
      bought: bigint;
    }
  | { status: 'unknown-item' };

export interface StockKeys {
  /** A string: the units left. Set it to put the item on sale. */
  stock: string;
  /** A string: the units sold. */
  sold: string;
  /** A hash: the units that each buyer has bought. */
  buyers: string;
}

export function stockKeys(item: string): StockKeys {
  const stock = `stock:${hashTag('item', item)}`;
  return { stock, sold: `${stock}:sold`, buyers: `${stock}:buyers` };
}

const DEDUCT = recipeScript(`
  local stockKey, soldKey, buyersKey = KEYS[2], KEYS[3], KEYS[4]
  local buyer, amount, mostBoughtBefore, mostBeforeOverflow = ARGV[3], ARGV[4], ARGV[5], ARGV[6]
  local function read()
    return integer(redis.call('GET', stockKey), stockKey),
      integer(redis.call('GET', soldKey), soldKey) or '0',
      integer(redis.call('HGET', buyersKey, buyer), buyersKey) or '0'
  end

  local stock, sold, bought = read()
  if not stock then return 'unknown-item' end
  local status = 'deducted'
  if mostBoughtBefore ~= '' and less(mostBoughtBefore, bought) then
    status = 'limit-reached'
  elseif less(stock, amount) then
    status = 'insufficient-stock'
  elseif less(mostBeforeOverflow, sold) or less(mostBeforeOverflow, bought) then
    status = 'overflow'
  else
    write({ { 'DECRBY', stockKey, amount }, { 'INCRBY', soldKey, amount }, { 'HINCRBY', buyersKey, buyer, amount } })
    stock, sold, bought = read()
  end
  return status .. ' ' .. stock .. ' ' .. sold .. ' ' .. bought`);

/** Takes units from an item's stock and records the sale and the buyer, exactly once for each request id. */
export async function deductStock(
  client: Client,
  request: StockRequest,
  options: RecipeOptions = {},
): Promise<StockOutcome> {
  const { item, buyer, requestId, limitPerBuyer } = request;
  const { stock, sold, buyers } = stockKeys(item);
  const amount = checkAmount('amount', request.amount);
  const mostBoughtBefore = limitPerBuyer === undefined ? '' : checkAmount('limitPerBuyer', limitPerBuyer) - amount;
  const args = [checkText('buyer', buyer), amount, mostBoughtBefore, INT64_MAX - amount];
  const answer = await runOnce(
    DEDUCT,
    client,
    { keyStem: stock, requestId, keys: [stock, sold, buyers], args },
    options,
  );
  const status = answer[0] as StockOutcome['status'];
  if (status === 'unknown-item') return { status };
  return { status, remaining: BigInt(answer[1]), sold: BigInt(answer[2]), bought: BigInt(answer[3]) };
}
