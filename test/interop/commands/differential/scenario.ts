// Turns a seed into steps for test/helpers/transcript.ts, each with the view that its reply is compared in.
import { REFERENCES } from '../../../helpers/compat.js';
import { Random, requestFor, seedRequests, spoil, viewOf } from '../../../helpers/generators/index.js';
import { anyKey } from '../../../helpers/generators/values.js';

const CONNECTIONS = ['a', 'b', 'c'];
/** A spoiled option can turn these into a form whose result Redis leaves open. */
const OPEN_WHEN_SPOILED = /scan$|^sort/;
/** A map that passes through a Lua table comes out in no fixed order. */
const GIVES_MAP = /^(LCS|XINFO|XREAD|XREADGROUP)$/;

/** Atomis computes as x86-64 does. The other references run on this machine's processor. */
const computesAlike = (compat) => REFERENCES[compat].endsWith('-x86') || process.arch === 'x64';

export const isComparable = (compat, name) => computesAlike(compat) || !name.endsWith('incrbyfloat');

/** One generated request, and whatever must go with it to keep both servers alike. */
function callsOf(random, name, compat) {
  const plain = requestFor(random, name);
  // Servers after Redis 7.0 cut this index to 32 bits, and so set another element.
  if (compat !== 'redis-7.0' && name === 'lset') plain[2] = plain[2].slice(0, 9);
  // Whether a place lies in an area of no size depends on its last bit.
  if (name.startsWith('geo') && !computesAlike(compat) && plain.includes('0')) return callsOf(random, name, compat);
  const isSpoiled = random.chance(0.15);
  const args = isSpoiled ? spoil(random, plain) : plain;
  const call = { args, view: isSpoiled && OPEN_WHEN_SPOILED.test(name) ? 'succeeded' : viewOf(name) };
  if (name.startsWith('geo') && !computesAlike(compat)) call.view = 'rounded';
  // Redis's SORT takes a range error that an earlier command met for its own. A scan clears it.
  if (name.startsWith('sort')) return [{ args: ['SSCAN', 'none', 0] }, call];
  return name === 'spop' && args.length > 1 ? [call, { args: ['DEL', args[1]] }] : [call];
}

const on = (connection, calls) => calls.map(({ args, view }) => ({ step: [connection, ...args], view }));
const plainly = (connection, ...requests) => requests.map((args) => ({ step: [connection, ...args] }));

/** The ways to run a command. Each gets the calls to run, and a function that makes others. */
export const CONTEXTS = {
  alone: (random, calls) => on(random.pick(CONNECTIONS), calls),

  'in MULTI'(random, calls, others) {
    const queued = random.chance(0.5) ? calls : [...others(), ...calls];
    return [
      ...plainly('a', ['WATCH', anyKey(random), anyKey(random)]),
      // The other connection learns whether the transaction touched the keys that it names.
      ...plainly('b', ['WATCH', anyKey(random), ...calls.at(-1).args.slice(1, 4)]),
      ...on('c', random.chance(0.3) ? others() : []),
      ...plainly('a', ['MULTI'], ...queued.map(({ args }) => args)),
      { step: ['a', 'EXEC'], view: queued.map(({ view }) => view) },
      ...plainly('b', ['MULTI'], ['EXEC']),
    ];
  },

  'from Lua'(random, calls) {
    const protocol = GIVES_MAP.test(calls[0].args[0]) ? 2 : random.int(2, 3);
    const script = `redis.setresp(${protocol}) return redis.${random.pick(['call', 'pcall'])}(unpack(ARGV))`;
    return on(
      random.pick(CONNECTIONS),
      calls.map(({ args, view }) => ({ args: ['EVAL', script, 0, ...args], view })),
    );
  },

  // The reference never runs the first transaction, so nothing may tell that Atomis did.
  'after a rollback'(random, calls, others) {
    const queued = [...calls, ...others()].map(({ args }) => args);
    return [
      ...plainly('b', ['WATCH', anyKey(random), ...calls.at(-1).args.slice(1, 4)]),
      ...plainly('a', ['MULTI'], ...queued, ['INCRBY', 'never', 'no number']),
      { step: ['a', 'DISCARD'], inAtomis: ['a', 'EXEC', 'ATOMIC'], view: 'ignored' },
      ...plainly('b', ['MULTI'], ['EXEC']),
      ...on('a', random.chance(0.5) ? calls : []),
    ];
  },
};

/** Two connections wait for one list, and get their turn only once a whole transaction has ended. */
function waitingSteps(random) {
  const side = () => random.pick(['LEFT', 'RIGHT']);
  const waiter = () =>
    random.pick([
      [random.pick(['BLPOP', 'BRPOP']), 'never', 'queue', 0],
      ['BLMOVE', 'queue', anyKey(random), side(), side(), 0],
      ['BRPOPLPUSH', 'queue', random.pick(['queue', 'list:0']), 0],
      ['BLMPOP', 0, 2, 'queue', 'never', side(), 'COUNT', 2],
    ]);
  const filling = [
    ['RPUSH', 'queue', 'lost'],
    ['DEL', 'queue'],
    ['RPUSH', 'staged', 1, 2, 3, 4],
    ['RENAME', 'staged', 'queue'],
  ];
  return [
    ...['a', 'b'].flatMap((name, at) => [...plainly(`${name}:send`, waiter()), ...plainly('blocked', [at + 1])]),
    ...plainly('c', ['MULTI'], ...filling, ['EXEC'], ['LRANGE', 'queue', 0, -1], ['DEL', 'queue']),
    ...plainly('a', []),
    ...plainly('b', []),
  ];
}

/** Runs each of `names` a few times in one context, amid other commands from `background`. */
export function scenario(seed, context, names, background, preparation = [], compat = 'redis-7.0') {
  const random = new Random(seed);
  const others = () => callsOf(random, random.pick(background), compat);
  const steps = plainly('a', ...seedRequests({ large: random.chance(0.25) }));
  steps.push(...preparation);
  if (context === 'alone') steps.push(...waitingSteps(random));
  for (let turn = 0; turn < 4; turn++) {
    for (const name of names) steps.push(...CONTEXTS[context](random, callsOf(random, name, compat), others));
    steps.push(...on('c', others()));
  }
  return steps;
}
