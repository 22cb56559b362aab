// Seeded, plausible requests for every data command. Each file beside this one adds three exports:
// `generators` (command name to a function from a Random to its arguments, nested at will), `seeds` (a function
// from a size to requests), and `views` (command name to the loose comparison of transcript.ts that its reply needs).
import * as data from './data.js';
import * as fields from './fields.js';
import * as geo from './geo.js';
import * as sortedSets from './sorted-sets.js';
import * as streams from './streams.js';
import { EDGE_INTEGERS } from './values.js';

export { Random } from './random.js';

const FAMILIES = [data, sortedSets, geo, streams, fields];

const generators = new Map(FAMILIES.flatMap((family) => Object.entries(family.generators)));
const views = new Map(FAMILIES.flatMap((family) => Object.entries(family.views)));
const flatten = (args) => args.flat(Number.POSITIVE_INFINITY).map(String);

/** In lower case. */
export const generatedCommands = [...generators.keys()];

/** A request that is usually valid, as strings with one character for each byte. Blocking ones time out at once. */
export const requestFor = (random, name) => flatten([name.toUpperCase(), generators.get(name)(random)]);

/** Requests that fill the key pool with every type. Large values are beyond each of Redis's compact encodings. */
export const seedRequests = ({ large = false } = {}) =>
  FAMILIES.flatMap((family) => family.seeds(large ? 600 : 6)).map(flatten);

/** How loosely a command's reply must be compared, or undefined for byte by byte. */
export const viewOf = (name) => views.get(name);

// None of these can be a timeout that waits, or a size that takes long.
const BAD_ARGUMENTS = ['', 'junk', '-1', '1 ', '1x', 'nan', '1e99999', EDGE_INTEGERS.at(-1), '9223372036854775808x'];

/** The request with one argument dropped, added or spoiled. */
export function spoil(random, request) {
  const at = random.int(1, request.length);
  const bad = random.pick(BAD_ARGUMENTS);
  return random.pick([request.slice(0, at), [...request, bad], request.toSpliced(at, 1, bad)]);
}
