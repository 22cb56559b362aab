// Declarations, in the form of COMMAND INFO.

import { type Command, FLAG } from '../../engine/command.js';
import type { Compat } from '../../engine/compat.js';
import type { KeySpec } from '../../engine/key-specs.js';
import { categoriesOf } from '../../features/acl/categories.js';
import { fieldMap, type Reply, set, status } from '../../protocol/reply.js';

export const statusSet = (words: readonly string[]): Reply => set(words.map(status));

export const subcommandsOf = (command: Command): Command[] => [...(command.subcommands?.values() ?? [])];

/** The one range that older clients take keys from. `isMovable` if the command has keys that it misses. */
function keyRangeOf(specs: readonly KeySpec[]): { range: number[]; isMovable: boolean } {
  let [first, last, step] = [0, 0, 0];
  let isMovable = specs.some(({ flags }) => flags.includes('incomplete'));
  for (const { begin, find } of specs) {
    const isFixed = begin.type === 'index' && find.type === 'range';
    if (isFixed && (first === 0 || (step === 1 && find.step === 1 && begin.index === last + 1))) {
      first ||= begin.index;
      last = find.lastKey < 0 ? find.lastKey : begin.index + find.lastKey;
      step = find.step;
    } else isMovable = true;
  }
  return { range: [first, last, step], isMovable };
}

/** The flags that Redis shows. */
export function flagNamesOf({ flags, declaration }: Command): string[] {
  const names = Object.entries(FLAG).flatMap(([name, bit]) => (flags & bit && bit <= FLAG.allow_busy ? name : []));
  if (!keyRangeOf(declaration.keys ?? []).isMovable) return names;
  return names.toSpliced(names.includes('allow_busy') ? -1 : names.length, 0, 'movablekeys');
}

function beginFields(begin: KeySpec['begin']): Record<string, Reply> {
  if (begin.type === 'index') return { index: begin.index };
  return begin.type === 'keyword' ? { keyword: begin.keyword, startfrom: begin.startFrom } : {};
}

function findFields(find: KeySpec['find']): Record<string, Reply> {
  if (find.type === 'range') return { lastkey: find.lastKey, keystep: find.step, limit: find.limit };
  return find.type === 'keynum' ? { keynumidx: 0, firstkey: 1, keystep: find.step } : {};
}

const describeKeySpec = ({ flags, begin, find }: KeySpec): Reply =>
  fieldMap({
    flags: statusSet(flags),
    begin_search: fieldMap({ type: begin.type, spec: fieldMap(beginFields(begin)) }),
    find_keys: fieldMap({ type: find.type, spec: fieldMap(findFields(find)) }),
  });

export function infoOf(compat: Compat, command: Command): Reply {
  const { keys = [], tips } = command.declaration;
  const subcommands = subcommandsOf(command);
  return [
    command.name,
    command.arity,
    statusSet(
      flagNamesOf(command).map((flag) =>
        flag === 'skip_slowlog' && compat.has('valkey-8') ? 'skip_commandlog' : flag,
      ),
    ),
    ...keyRangeOf(keys).range,
    statusSet(categoriesOf(command).map((category) => `@${category}`)),
    set(tips?.split(' ') ?? []),
    set(keys.map(describeKeySpec)),
    subcommands.length > 0 || compat.has('valkey-9') ? subcommands.map((child) => infoOf(compat, child)) : set([]),
  ];
}
