import { beforeAll, inject, vi } from 'vitest';
import { NEEDED_BY_CLIENTS, orderAfterCommands } from './fake-timers.js';
import { openForFile } from './file-instance.js';

/** Vitest has no public way to read its config in a test. */
interface WithWorker {
  __vitest_worker__?: { config: { fakeTimers?: { toFake?: string[] } } };
}

/** What Vitest fakes by default, less what clients need. */
const TO_FAKE = [
  ...['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'Date', 'hrtime', 'performance', 'Intl'],
  ...['requestAnimationFrame', 'cancelAnimationFrame', 'requestIdleCallback', 'cancelIdleCallback', 'Temporal'],
];

function spareClients(): void {
  const { useFakeTimers } = vi;
  vi.useFakeTimers = (config) => {
    const configured = (globalThis as WithWorker).__vitest_worker__?.config.fakeTimers?.toFake ?? TO_FAKE;
    const toFake = config?.toFake ?? configured.filter((name) => !NEEDED_BY_CLIENTS.includes(name));
    return useFakeTimers({ ...config, toFake } as typeof config);
  };
}

export async function setUpFile(): Promise<void> {
  const earlier: typeof atomis | undefined = globalThis.atomis;
  // A test file may import this for its types, and without isolation one worker runs many files.
  if (earlier === undefined || earlier.engine.isClosed) {
    const close = await openForFile(globalThis, inject('atomis'), 'shouldAdvanceTime');
    // What this hook returns runs after every `afterAll` of the file.
    beforeAll(() => close);
  }
  if (earlier === undefined) {
    spareClients();
    orderAfterCommands(vi, globalThis);
  }
}
