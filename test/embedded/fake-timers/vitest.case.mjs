import { afterEach, test, vi } from 'vitest';
import defineCases from './cases.cjs';

const TIMERS = ['Timeout', 'Interval', 'Immediate'].flatMap((kind) => [`set${kind}`, `clear${kind}`]);
const toFake = [...TIMERS, 'Date', 'hrtime', 'performance', 'Intl', 'nextTick', 'queueMicrotask'];

afterEach(() => vi.useRealTimers());
defineCases(
  test,
  async () => ({ ...(await import('../../../dist/index.js')), Redis: (await import('ioredis')).Redis }),
  () => vi.useFakeTimers({ now: 0, toFake }),
);
