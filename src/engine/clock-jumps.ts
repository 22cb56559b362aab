import type { Engine } from './engine.js';

/** After a smaller jump, keys that nobody asks for are left to the next tick, as on any server. */
const NOTABLE_JUMP_MS = 50;

function catchUp(engine: Engine): void {
  engine.readClock();
  engine.activeExpiry.run(Number.POSITIVE_INFINITY);
}

/** Moves the clock after the requests that were sent before, and then expires keys. Call it between units. */
export function moveClock(engine: Engine, move: () => void): void {
  engine.clock.aboutToJump.emit();
  move();
  catchUp(engine);
}

/** For a platform whose time jumps unannounced: what a jump has made due happens before the next request runs. */
export function watchForJumps(engine: Engine): void {
  const { clock, platform, unit } = engine;
  let lastLeadMs = platform.nowMs() - platform.monotonicMs();
  const admit = (): undefined => {
    if (unit.isSuspended) return;
    const leadMs = platform.nowMs() - platform.monotonicMs();
    const hasJumped = leadMs - lastLeadMs > NOTABLE_JUMP_MS;
    lastLeadMs = leadMs;
    clock.ringDueAlarms();
    if (hasJumped) catchUp(engine);
  };
  engine.guards.set({ rank: 'interception', admit }, true);
}
