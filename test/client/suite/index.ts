import { describe } from 'vitest';
import { KINDS } from '../support/clients.js';
import { useClient } from '../support/fixture.js';
import { lifecycleTests } from './lifecycle.js';
import { readOnlyConnTests } from './read-only-conn.js';
import { recipeTests } from './recipes.js';
import { scriptTests } from './scripts.js';
import { transactTests } from './transact.js';

/** What every client must do on every kind of server. */
export function clientSuite(target, traits, kinds = KINDS) {
  describe.each(kinds)('$name', (kind) => {
    const t = useClient(target, kind);
    describe('transact', () => transactTests(t, traits));
    describe('conn', () => readOnlyConnTests(t));
    describe('connections', () => lifecycleTests(t));
    describe('scripts and libraries', () => scriptTests(t));
    describe('recipes', () => recipeTests(t));
  });
}
