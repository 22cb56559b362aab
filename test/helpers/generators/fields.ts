// Hash field expiry, and the conditional string commands.
import { expiries, float, instant, someString, text } from './data.js';
import { comparison, integer, keyOf, word } from './values.js';

const field = (r) => (r.chance(0.6) ? r.pick(['a', 'b', 'c', '1', 'field3', 'field5']) : word(r));
const counted = (items) => ['FIELDS', items.length, items];
const fields = (r) => counted(r.some(1, 4, () => field(r)));
const pairs = (r) => counted(r.some(1, 3, () => [field(r), r.chance(0.05) ? 'long'.repeat(17) : text(r)]));
/** Later Redis takes options after the fields too. */
const around = (r, options, block) => (r.chance(0.9) ? [options, block] : [block, options]);
const few = (r, ...choices) => r.options(r.chance(0.8) ? 1 : 2, ...choices);

// Relative times would tie or not by the moment of the call, and that orders the fields. So each is a day apart.
let dayCount = 0;
const ownDuration = (r, unit) => (r.chance(0.7) ? (30 + (dayCount++ % 5000)) * 86_400 * unit : r.pick([0, -5]));
const times = (r) => [
  ['EX', ownDuration(r, 1)],
  ['PX', ownDuration(r, 1000)],
  ['EXAT', instant(r, 1)],
  ['PXAT', instant(r, 1000)],
];
const expire = (makeTime, unit) => (r) => [
  keyOf(r, 'hash'),
  makeTime(r, unit),
  around(r, few(r, 'NX', 'XX', 'GT', 'LT'), fields(r)),
];
const onFields = (r) => [keyOf(r, 'hash'), fields(r)];

function increx(r) {
  const amount = r.chance(0.4) ? float : integer;
  const step = amount === float ? ['BYFLOAT', float(r)] : r.maybe('BYINT', integer(r));
  const bounds = [r.maybe('LBOUND', amount(r)), r.maybe('UBOUND', amount(r)), r.maybe('SATURATE')];
  return [keyOf(r, 'counter'), step, bounds, r.options(2, 'ENX', 'PERSIST', ...expiries(r))];
}

function msetex(r) {
  const items = r.some(1, 3, () => [someString(r), text(r)]);
  return [items.length, items, r.options(2, 'NX', 'XX', 'KEEPTTL', ...expiries(r))];
}

export const generators = {
  hexpire: expire(ownDuration, 1),
  hpexpire: expire(ownDuration, 1000),
  hexpireat: expire(instant, 1),
  hpexpireat: expire(instant, 1000),
  httl: onFields,
  hpttl: onFields,
  hexpiretime: onFields,
  hpexpiretime: onFields,
  hpersist: onFields,
  hgetdel: onFields,
  hgetex: (r) => [keyOf(r, 'hash'), around(r, few(r, 'PERSIST', 'PERSIST', ...times(r)), fields(r))],
  hsetex: (r) => [
    keyOf(r, 'hash'),
    r.chance(0.4) ? r.pick(['FNX', 'FXX', 'FNX', 'FXX', 'NX', 'XX']) : [],
    around(r, few(r, 'KEEPTTL', 'KEEPTTL', ...times(r)), pairs(r)),
  ],
  delex: (r) => [someString(r), r.chance(0.8) ? comparison(r) : []],
  delifeq: (r) => [someString(r), word(r)],
  digest: (r) => [someString(r)],
  msetex,
  increx,
};

export const seeds = () => [];

export const views = { httl: 'days', hpttl: 'days', hexpiretime: 'days', hpexpiretime: 'days' };
