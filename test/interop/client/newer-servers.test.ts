// A slice of the client's suite, with one kind of client on each server. CLIENT_SUITE=all runs all of it.
import { describe } from 'vitest';
import { clientSuite } from '../../client/suite/index.js';
import { scriptTests } from '../../client/suite/scripts.js';
import { killTests, singleServerTests } from '../../client/suite/single-server.js';
import { transactTests } from '../../client/suite/transact.js';
import { useClient, useTarget } from '../../client/support/fixture.js';
import { ALL_KINDS } from '../../client/support/oldest-clients.js';
import { startPeer } from '../../helpers/processes.js';

const isWhole = process.env.CLIENT_SUITE === 'all';

describe.each([
  ['redis8.8-x86', ALL_KINDS[0]],
  ['valkey9', ALL_KINDS[1]],
])('on %s', (name, kind) => {
  const target = useTarget(async () => {
    const { port, stop } = await startPeer(name);
    return { ports: [port], stop };
  });

  if (isWhole) {
    clientSuite(target, { isAtomis: false }, ALL_KINDS);
    singleServerTests(target, ALL_KINDS);
    killTests(target, ALL_KINDS);
  } else {
    const t = useClient(target, kind);
    describe('transact', () => transactTests(t, { isAtomis: false }));
    describe('scripts and libraries', () => scriptTests(t));
  }
});
