/** Seeded Lua programs that build, change and walk tables, and return a trace of every order and length they saw. */
import { seededRandom } from './language-programs.js';

/** Redis's collector forgets cleared keys at moments of its own, which can change where they return. */
const PRELUDE = `collectgarbage('stop')
local out = {}
local function log(...) for i = 1, select('#', ...) do out[#out + 1] = tostring((select(i, ...))) end end
local function walk(t) for k, v in pairs(t) do out[#out + 1] = tostring(k) .. '=' .. tostring(v) end log('#', #t) end
local function try(f) local ok, why = pcall(f) if not ok then log(why) end end
local function pass(...) return ... end
local function listed(...) return {...} end
local function old(...) return arg end
local none
`;

const NAMES = 'a b c d n x y id name total ref task tries width owner allowed remaining reset ok_ 1 2'.split(' ');
const ODD_KEYS = 'true false 0 -1 -7 0.5 2.25 -1e300 1/0 2^31 2^53 1e9 2^26 2^26+1 1700000000123 cjson.null'.split(' ');

/** With `hasRedis`, the program also uses KEYS, ARGV and replies, and may return a table as a reply. */
export function generateTableProgram(seed, hasRedis = false) {
  const below = seededRandom(seed);
  const pick = (choices) => choices[below(choices.length)];
  const oneIn = (count) => below(count) === 0;
  const some = (most, make) => Array.from({ length: below(most + 1) }, (_, at) => make(at));
  const span = pick([4, 8, 8, 20, 70, 300]);
  const itemShare = pick([0, 3, 5, 9]);

  const index = () => 1 + below(span);
  const name = () => (oneIn(3) ? `k${index()}` : pick(NAMES));
  const field = () => name().replace(/^\d/, '_$&');
  const oddString = () => pick([`('ab'):rep(${below(40)}) .. ${index()} .. ('z'):rep(${below(9)})`, "'\\255\\0\\200'"]);
  const key = () => {
    if (below(10) < itemShare) return index();
    return oneIn(6) ? pick(ODD_KEYS) : oneIn(12) ? oddString() : `'${name()}'`;
  };
  const keyOf = (counter) =>
    pick([
      counter,
      counter,
      `'k' .. ${counter}`,
      `${counter} * ${pick([2, 3, 10, 0.5, -1])}`,
      `${counter} + ${index()}`,
    ]);
  const present = () => pick([below(100), below(100), `'v${below(9)}'`, 'true', 'false']);
  const value = () => (oneIn(5) ? pick(['nil', 'none']) : present());
  const values = (most) => some(most, oneIn(2) ? value : present);
  const count = () => pick([2, 5, 5, 9, 20, 20, 70, oneIn(4) ? 130 : 3]);
  const lastCall = () => pick([`pass(${values(count())})`, `pass(${values(3)})`, 'tostring(1)', '(pass(1, 2))']);

  function constructorText() {
    const item = oneIn(2) ? value : present;
    const named = () => `${field()} = ${item()}`;
    const keyed = () => `[${key()}] = ${item()}`;
    const entries = pick([
      () => some(count(), item),
      () => some(count(), named),
      () => [...some(count(), item), ...some(5, named)],
      () => some(count(), keyed),
      () => some(count(), () => pick([item, item, named, keyed])()),
    ])();
    return `{${[...entries, ...(oneIn(4) ? [lastCall()] : [])].join(', ')}}`;
  }

  function message() {
    const scalar = () => pick(['\\192', '\\195', `\\${index() % 128}`, `\\${index() % 128}`]);
    const text = (word = name()) => `\\${160 + word.length}${word}`;
    const entry = pick([
      scalar,
      () => text() + scalar(),
      () => `${oneIn(2) ? text() : `\\${index() % 128}`}${scalar()}`,
    ]);
    const entries = some(count(), entry);
    return `'\\${entry === scalar ? 220 : 222}\\0\\${entries.length}${entries.join('')}'`;
  }

  const reply = (protocol, setUp, command) =>
    `(function() redis.call('DEL', 'k') ${setUp} redis.setresp(${protocol}) return ${command} end)()`;
  const fill = () => `redis.call('HSET', 'k', 'a', 1${some(count(), () => `, '${name()}', ${below(9)}`).join('')})`;
  const fromRedis = [
    () => pick(['KEYS', 'ARGV']),
    () => reply(2, fill(), "redis.call('HGETALL', 'k')"),
    () => reply(3, fill(), "redis.call('HGETALL', 'k').map"),
    () => reply(pick([2, 3]), fill(), `redis.call('HMGET', 'k', 'a'${some(count(), () => `, '${name()}'`).join('')})`),
    () => reply(3, `redis.call('SADD', 'k', ${[1, ...some(count(), index)]})`, "redis.call('SMEMBERS', 'k').set"),
    () => pick(["redis.pcall('HGET')", "redis.error_reply('NO way')", "redis.status_reply('A')", "redis.call('PING')"]),
    () => reply(2, fill(), "redis.pcall('INCR', 'k')"),
  ];
  const makers = [
    () => '{}',
    () => '{}',
    constructorText,
    constructorText,
    constructorText,
    constructorText,
    () => `${pick(['listed', 'old'])}(${values(count())})`,
    () => `cjson.decode('{${some(count(), () => `"${name()}":${pick([1, 'null', '"x"'])}`)}}')`,
    () => `cjson.decode('[${some(count(), () => pick([1, 'null', '"x"']))}]')`,
    () => `cmsgpack.unpack(${message()})`,
    ...(hasRedis ? fromRedis : []),
  ];

  const range = () => pick([`1, ${index()}`, `${index()}, ${index()}`, `${index()}, 1, -1`, `1, ${index()}, 2`]);
  const duringWalk = (t) =>
    pick([
      `${t}[k] = nil`,
      `${t}[k] = n`,
      `if n % ${2 + below(3)} == 0 then ${t}[k] = nil end`,
      `${t}[${key()}] = ${value()}`,
      `if n == ${1 + below(4)} then ${t}[k] = ${value()} ${t}[${key()}] = 1 end`,
      `if n < ${index()} then ${t}[${keyOf('n')}] = ${value()} end`,
      `table.remove(${t})`,
    ]);
  const changes = [
    (t) => `${t}[${key()}] = ${value()}`,
    (t) => `${t}[${key()}] = ${present()}`,
    (t) => `${t}[${key()}] = nil`,
    (t) => `${t}.${field()} = ${value()}`,
    (t) => `${t}.${field()} = ${present()}`,
    (t) => `rawset(${t}, ${key()}, ${value()})`,
    (t) => `${t}[#${t} + 1] = ${value()}`,
    (t) => `${t}[#${t}] = nil`,
    (t) =>
      `for i = 1, ${index()} do ${pick([`${t}[#${t} + 1] = i`, `table.insert(${t}, i)`, `table.remove(${t})`])} end`,
    (t) => `for i = ${range()} do ${t}[${keyOf('i')}] = ${value()} end`,
    (t, form = keyOf('i')) =>
      `for i = ${range()} do ${t}[${form}] = i local i = i - ${index()} ${t}[${form}] = nil end`,
    (t) => `table.insert(${t}, ${oneIn(2) ? `${below(span) - 1}, ` : ''}${value()})`,
    (t) => `log(table.remove(${t}${oneIn(2) ? `, ${index()}` : ''}))`,
    (t) => `do local k = next(${t}) if k ~= nil then ${t}[k] = nil end end`,
    (t) => {
      const body = `n = n + 1 log(k) if n > 200 then error('long') end ${duringWalk(t)}`;
      const loop = pick([
        `for k in pairs(${t}) do ${body} end`,
        `for k in next, ${t} do ${body} end`,
        `table.foreach(${t}, function(k) ${body} end)`,
      ]);
      return `try(function() local n = 0 ${loop} end)`;
    },
  ];
  const rareChanges = [
    (t) => `${t} = ${pick(makers)()}`,
    (t) => `try(function() table.sort(${t}, function(a, b) return tostring(a) < tostring(b) end) end)`,
    (t) => `setmetatable(${t}, {__newindex = function(t, k, v) if v ~= true then rawset(t, k, v) end end})`,
    (t) => `do local copy = {} for k, v in pairs(${t}) do copy[k] = v end ${t} = copy end`,
    (t) => `${t} = cmsgpack.unpack(cmsgpack.pack({unpack(${t}, 1, ${index()})}))`,
  ];
  const looks = [
    (t) => `walk(${t})`,
    (t) => `log(#${t}, table.maxn(${t}), table.getn(${t}))`,
    (t) => `log(unpack(${t}))`,
    (t) => `try(function() log(next(${t}, ${key()})) end)`,
    (t) => `try(function() log(cjson.encode(${t})) end)`,
    (t) => `log(cmsgpack.pack(${t}))`,
    (t) => `try(function() log(table.concat(${t}, ',')) end)`,
    (t) => `table.foreachi(${t}, log)`,
  ];

  // A look makes Atomis work the order out, so some programs take none until the end.
  const lookRate = pick([2, 5, 1000]);
  const statement = () => pick(oneIn(lookRate) ? looks : oneIn(12) ? rareChanges : changes)(pick(['t', 't', 'u']));
  const trace = "table.concat(out, ' ')";
  return `${PRELUDE}local t = ${pick(makers)()}
local u = ${pick(makers)()}
${some(pick([2, 8, 30, 60]), statement).join('\n')}
walk(t) walk(u)
return ${hasRedis ? `{${trace}, {map = t}, {set = u}, t}` : trace}`;
}
