import { bareFaultTests } from './suite/bare-faults.js';
import { clientSuite } from './suite/index.js';
import { killTests, singleServerTests } from './suite/single-server.js';
import { startEmbedded } from './support/embedded.js';
import { useTarget } from './support/fixture.js';

const target = useTarget(startEmbedded);

clientSuite(target, { isAtomis: true });
singleServerTests(target);
killTests(target);
bareFaultTests(target);
