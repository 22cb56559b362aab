import { bareFaultTests } from '../../client/suite/bare-faults.js';
import { exampleTests } from '../../client/suite/examples.js';
import { clientSuite } from '../../client/suite/index.js';
import { killTests, singleServerTests } from '../../client/suite/single-server.js';
import { NODE_REDIS_RESP2 } from '../../client/support/clients.js';
import { useTarget } from '../../client/support/fixture.js';
import { ALL_KINDS } from '../../client/support/oldest-clients.js';
import { startRedis } from '../../helpers/processes.js';

const target = useTarget(async () => {
  const { port, stop } = await startRedis();
  return { ports: [port], stop };
});

clientSuite(target, { isAtomis: false }, [...ALL_KINDS, NODE_REDIS_RESP2]);
singleServerTests(target, ALL_KINDS);
killTests(target, ALL_KINDS);
bareFaultTests(target);
exampleTests(() => `redis://127.0.0.1:${target.ports[0]}`);
