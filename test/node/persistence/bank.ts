// Transfers whose ledger tells, after a crash, whether one was lost or torn.
import { expect } from 'vitest';

const ACCOUNTS = Array.from({ length: 8 }, (_, index) => `account:${index}`);
const BODY = `
  redis.call('DECRBY', KEYS[1], ARGV[1])
  redis.call('RPUSH', KEYS[3], ARGV[2])
  return redis.call('INCRBY', KEYS[2], ARGV[1])`;
const LIBRARY = `#!lua name=bank\nredis.register_function('transfer', function(KEYS, ARGV) ${BODY} end)`;

const STYLES = [
  async (client, from, to, amount, entry) => {
    const queue = [['MULTI'], ['DECRBY', from, amount], ['RPUSH', 'ledger', entry], ['INCRBY', to, amount], ['EXEC']];
    const replies = await Promise.all(queue.map((request) => client.call(...request)));
    return replies.at(-1);
  },
  (client, from, to, amount, entry) => client.call('EVAL', BODY, 3, from, to, 'ledger', amount, entry),
  (client, from, to, amount, entry) => client.call('FCALL', 'transfer', 3, from, to, 'ledger', amount, entry),
];

export class Bank {
  /** Ledger entries that some client has seen, in a reply to its own transfer or by reading. */
  seen = [];
  refusals = [];
  #nextId = 0;

  constructor(random) {
    this.random = random;
  }

  open(client) {
    return client.call('FUNCTION', 'LOAD', 'REPLACE', LIBRARY);
  }

  async transfer(client) {
    const { random } = this;
    const id = this.#nextId++;
    const [from, to, amount] = [random.pick(ACCOUNTS), random.pick(ACCOUNTS), random.int(1, 99)];
    const entry = `${id} ${from} ${to} ${amount}`;
    const reply = await STYLES[id % STYLES.length](client, from, to, amount, entry);
    if (reply instanceof Error) this.refusals.push(reply.message);
    else this.seen.push(entry);
  }

  async peek(client) {
    const entry = await client.call('LINDEX', 'ledger', -1);
    if (typeof entry === 'string') this.seen.push(entry);
  }

  /** Checks that the first `seenCount` entries are there, each once, and that the balances follow from the ledger. */
  async audit(client, seenCount = this.seen.length, context = '') {
    const ledger = await client.call('LRANGE', 'ledger', 0, -1);
    const entries = new Set(ledger);
    const lost = this.seen.slice(0, seenCount).filter((entry) => !entries.has(entry));
    const expected = new Map(ACCOUNTS.map((account) => [account, 0]));
    for (const [, from, to, amount] of ledger.map((entry) => entry.split(' '))) {
      expected.set(from, expected.get(from) - amount);
      expected.set(to, expected.get(to) + Number(amount));
    }
    const balances = (await client.call('MGET', ...ACCOUNTS)).map(Number);
    expect({ lost, entryCount: entries.size, balances }, context).toEqual({
      lost: [],
      entryCount: ledger.length,
      balances: [...expected.values()],
    });
  }
}
