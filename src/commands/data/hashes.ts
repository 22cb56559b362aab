import type { Client } from '../../engine/client.js';
import type { CommandDeclaration } from '../../engine/command.js';
import { wrongArity } from '../../engine/errors.js';
import { keyAt } from '../../engine/key-specs.js';
import { HashValue } from '../../store/hash.js';
import type { Bytes } from '../../support/bytes.js';
import { find, findOrCreate } from '../lookup.js';

/** Gives the number of new fields. */
function setFields(client: Client, args: Bytes[]): number {
  if (args.length % 2 === 1) throw wrongArity(client.command!.name);
  const hash = findOrCreate(client, args[1], HashValue);
  let added = 0;
  for (let index = 2; index < args.length; index += 2) if (hash.set(args[index], args[index + 1])) added++;
  client.changed(args[1], 'hash', 'hset');
  return added;
}

export const hashCommands: readonly CommandDeclaration[] = [
  {
    name: 'hset',
    arity: -4,
    flags: 'write denyoom fast',
    categories: 'hash',
    keys: [keyAt(1, 'RW update')],
    run: setFields,
  },
  {
    name: 'hget',
    arity: 3,
    flags: 'readonly fast',
    categories: 'hash',
    keys: [keyAt(1, 'RO access')],
    run: (client, args) => find(client, args[1], HashValue)?.fields.get(args[2]) ?? null,
  },
  {
    name: 'hdel',
    arity: -3,
    flags: 'write fast',
    categories: 'hash',
    keys: [keyAt(1, 'RW delete')],
    run(client, args) {
      const hash = find(client, args[1], HashValue);
      if (hash === undefined) return 0;
      let removed = 0;
      for (let index = 2; index < args.length; index++) if (hash.delete(args[index])) removed++;
      if (removed > 0) client.shrank(args[1], hash, 'hash', 'hdel');
      return removed;
    },
  },
];
