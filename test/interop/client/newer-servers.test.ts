// CLIENT_SUITE=all runs every kind of client, and the tests of a single server too.
import { describe } from 'vitest';
import { clientSuite } from '../../client/suite/index.js';
import { killTests, singleServerTests } from '../../client/suite/single-server.js';
import { useTarget } from '../../client/support/fixture.js';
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

  clientSuite(target, { isAtomis: false }, isWhole ? ALL_KINDS : [kind]);
  if (!isWhole) return;
  singleServerTests(target, ALL_KINDS);
  killTests(target, ALL_KINDS);
});
