import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { SYNTAX_ERROR } from '../../engine/errors.js';
import { keyRange } from '../../engine/key-specs.js';
import { error, map, type Reply } from '../../protocol/reply.js';
import { isString, lengthOfString, sliceOfString, viewOfString } from '../../store/types/string/string.js';
import type { Bytes } from '../../support/bytes.js';
import { ArgumentCursor, integerArg } from '../kit/arguments.js';
import { longestString } from '../kit/strings.js';

/** Redis's table takes this much for each pair of bytes. Its limit on that also bounds the time. */
const CELL_BYTES = 4;

/** A stretch of the common subsequence that is unbroken in both strings. */
interface Match {
  firstStart: number;
  secondStart: number;
  length: number;
}

/** One bit for each pair of prefixes: set where dropping the first string's last byte leaves the longer subsequence. */
function directionsOf(first: Uint8Array, second: Uint8Array): Uint8Array {
  const directions = new Uint8Array(Math.ceil((first.length * second.length) / 8));
  const lengths = new Int32Array(second.length);
  for (let row = 0, cell = 0; row < first.length; row++) {
    for (let column = 0, left = 0, diagonal = 0; column < second.length; column++, cell++) {
      const above = lengths[column];
      if (first[row] === second[column]) left = diagonal + 1;
      else if (above > left) {
        left = above;
        directions[cell >>> 3] |= 1 << (cell & 7);
      }
      lengths[column] = left;
      diagonal = above;
    }
  }
  return directions;
}

/** From the last match to the first. */
function matchesOf(first: Uint8Array, second: Uint8Array): Match[] {
  const directions = directionsOf(first, second);
  const matches: Match[] = [];
  for (let row = first.length - 1, column = second.length - 1; row >= 0 && column >= 0; ) {
    let length = 0;
    for (; row >= 0 && column >= 0 && first[row] === second[column]; row--, column--) length++;
    const cell = row * second.length + column;
    if (length > 0) matches.push({ firstStart: row + 1, secondStart: column + 1, length });
    else if (directions[cell >>> 3] & (1 << (cell & 7))) row--;
    else column--;
  }
  return matches;
}

function optionsArg(args: Bytes[]): { flags: Set<string>; minLength: number } {
  const options = { flags: new Set<string>(), minLength: 0 };
  for (const rest = new ArgumentCursor(args, 3); rest.remaining > 0; ) {
    const word = rest.keyword();
    if (word === 'minmatchlen') options.minLength = integerArg(rest.next());
    else if (word === 'len' || word === 'idx' || word === 'withmatchlen') options.flags.add(word);
    else throw SYNTAX_ERROR;
  }
  if (options.flags.has('len') && options.flags.has('idx')) {
    throw error('If you want both the length and indexes, please just use IDX.');
  }
  return options;
}

function longestCommonSubsequence(client: Client, args: Bytes[]): Reply {
  const [first, second] = [client.lookup(args[1]) ?? '', client.lookup(args[2]) ?? ''];
  if (!isString(first) || !isString(second)) throw error('The specified keys must contain string values');
  const { flags, minLength } = optionsArg(args);
  if ((lengthOfString(first) + 1) * (lengthOfString(second) + 1) * CELL_BYTES > longestString(client)) {
    throw error('Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len');
  }
  const matches = matchesOf(viewOfString(first), viewOfString(second));
  const parts = matches.map(({ firstStart, length }) => sliceOfString(first, firstStart, firstStart + length));
  const common = parts.reverse().join('');
  if (!flags.has('idx')) return flags.has('len') ? common.length : common;
  const describe = ({ firstStart, secondStart, length }: Match): Reply => {
    const ranges = [firstStart, secondStart].map((start) => [start, start + length - 1]);
    return flags.has('withmatchlen') ? [...ranges, length] : ranges;
  };
  return map(['matches', matches.filter(({ length }) => length >= minLength).map(describe), 'len', common.length]);
}

export const lcsCommands: readonly CommandDeclaration[] = [
  {
    name: 'lcs',
    arity: -3,
    flags: 'readonly',
    categories: 'string',
    keys: [keyRange(1, 1, 'RO access')],
    run: longestCommonSubsequence,
  },
];
