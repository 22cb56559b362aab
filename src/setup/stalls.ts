import { writeSync } from 'node:fs';
import { timedWaitsOf, trafficOf } from '../embedded/idle.js';
import type { Engine } from '../engine/engine.js';
import { isFake } from '../node/net/real-timers.js';

/** Three seconds, which is before a runner gives up on the test. */
const STALLED_TICKS = 30;
const STANDARD_ERROR = 2;

function adviceFor(engine: Engine, globals: typeof globalThis, timeOption: string): string {
  if (isFake(globals.setImmediate) || isFake(globals.process.nextTick)) {
    return "Redis clients need setImmediate and nextTick: take them out of `toFake`, or leave out Jest's `doNotFake: []`.";
  }
  const [command] = timedWaitsOf(engine);
  const remedy = `or pass { ${timeOption}: true } to useFakeTimers.`;
  return command === undefined
    ? `A client that waits for a timer, as it does to reconnect, needs you to advance the timers, ${remedy}`
    : `${command} waits for fake time to pass. Call \`await atomis.idle()\` and then advance the timers, ${remedy}`;
}

/** A test that hangs on fake timers fails with a bare timeout. This says why, once for each stall. */
export function explainStalls(engine: Engine, globals: typeof globalThis, timeOption: string): void {
  let [lastState, stillTicks] = ['', 0];
  engine.ticked.listen(() => {
    // Real time never stands still.
    const state = `${engine.platform.nowMs()} ${trafficOf(engine)}`;
    stillTicks = state === lastState ? stillTicks + 1 : 0;
    lastState = state;
    if (stillTicks !== STALLED_TICKS || engine.stats.connectionsReceived === 0) return;
    const advice = adviceFor(engine, globals, timeOption);
    writeSync(STANDARD_ERROR, `atomis: Time is fake, and nothing has happened for 3 seconds. ${advice}\n`);
  });
}
