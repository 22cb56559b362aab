import { keyOf, numbered, word, words } from './values.js';

const EDGES = [
  [180, 0],
  [-180, 10],
  [179.9999, 85.05112878],
  [0, -85.05112878],
  [0, 0],
  [181, 0],
];

const key = (r) => keyOf(r, 'geo');
const unit = (r) => r.pick(['m', 'km', 'KM', 'km', 'mi', 'ft']);
const size = (r) => (r.chance(0.05) ? r.pick([0, -1]) : r.int(1, 99) * r.pick([0.1, 1, 10, 10, 1000]));
const around = (r, center, reach) => (center + (r.fraction() * 2 - 1) * reach).toFixed(6);
const place = (r) => (r.chance(0.8) ? [around(r, 13, 3), around(r, 38, 3)] : [around(r, 0, 180), around(r, 0, 85)]);
const center = (r) => (r.chance(0.1) ? r.pick(EDGES) : place(r));
const circle = (r) => [size(r), unit(r)];
const selection = (r) => r.options(2, 'ASC', 'DESC', ['COUNT', r.int(0, 4), r.maybe('ANY')]);
const details = (r) => r.options(3, 'WITHDIST', 'WITHHASH', 'WITHCOORD');
// No STOREDIST: the last digit of a distance depends on the C library's sine and cosine.
const detailsOrStore = (r) => (r.chance(0.3) ? ['STORE', key(r)] : details(r));

const origin = (r) => (r.chance(0.5) ? ['FROMMEMBER', word(r)] : ['FROMLONLAT', center(r)]);
const extent = (r) => (r.chance(0.5) ? ['BYRADIUS', circle(r)] : ['BYBOX', size(r), circle(r)]);

function polygon(r) {
  const vertices = r.some(2, 6, () => place(r));
  return ['BYPOLYGON', vertices.length, vertices];
}

const area = (r) => [key(r), r.chance(0.25) ? polygon(r) : [origin(r), extent(r)], selection(r)];

export const generators = {
  geoadd: (r) => [key(r), r.options(2, 'NX', 'XX', 'CH'), r.some(1, 3, () => [place(r), word(r)])],
  geopos: (r) => [key(r), words(r, 0)],
  geohash: (r) => [key(r), words(r, 0)],
  geodist: (r) => [key(r), word(r), word(r), r.maybe(unit(r))],
  georadius: (r) => [key(r), center(r), circle(r), selection(r), detailsOrStore(r)],
  georadius_ro: (r) => [key(r), center(r), circle(r), selection(r), details(r)],
  georadiusbymember: (r) => [key(r), word(r), circle(r), selection(r), detailsOrStore(r)],
  georadiusbymember_ro: (r) => [key(r), word(r), circle(r), selection(r), details(r)],
  geosearch: (r) => [area(r), details(r)],
  geosearchstore: (r) => [key(r), area(r)],
};

export const views = {};

export const seeds = (size) => [
  ['GEOADD', 'geo:0', 13.361389, 38.115556, 'a', 15.087269, 37.502669, 'b', 12.5, 41.9, 'c', 13.4, 38.1, 1],
  [
    'GEOADD',
    'geo:1',
    13,
    38,
    'a',
    numbered(size, (at) => [10 + ((at * 0.618) % 6), 35 + ((at * 0.377) % 6), `p${at}`]),
  ],
  ['GEOADD', 'geo:2', 179.99, 0.5, 'a', -179.98, -0.4, 'b', 20, 85, 'c', -160, 84.5, 'd', 0, 0, 1],
];
