import type { Release } from '../../config/releases.js';
import { Recorder } from '../../testing/search/recorder.js';
import { countSwitches, withFewestSwitches } from '../../testing/search/schedule.js';
import type { Step } from '../../testing/search/step.js';
import { SystematicSearch } from '../../testing/search/systematic.js';
import { Shop } from './shop.js';
import type { Strategy } from './strategies.js';

export interface Findings {
  readonly runCount: number;
  /** Whether the runs stand for every order. */
  readonly isExhaustive: boolean;
  /** For each run that oversold, who moved at each step. The one with the fewest switches is first. */
  readonly failures: number[][];
}

function runOnce({ engine, buyers }: Shop, search: SystematicSearch): Step[] {
  const recorder = new Recorder(engine);
  const steps: Step[] = [];
  for (;;) {
    const choices = buyers.flatMap(({ name, next }, actor) => (next ? { id: name, actor, label: next.args[0] } : []));
    if (choices.length === 0) return steps;
    const choice = search.pick(choices);
    recorder.begin();
    buyers[choice.actor].step();
    const footprint = recorder.end();
    search.record(footprint);
    steps.push({ choice, footprint });
  }
}

/** The search of `atomis/testing`, with a new shop for each order. */
export function searchAllOrders(strategy: Strategy, compat: Release): Findings {
  const search = new SystematicSearch();
  const failures: (readonly Step[])[] = [];
  let runCount = 0;
  do {
    const shop = new Shop(strategy, compat);
    const steps = runOnce(shop, search);
    if (shop.isOversold) failures.push(withFewestSwitches(steps));
    shop.close();
    runCount++;
  } while (search.advance());
  failures.sort((first, second) => countSwitches(first) - countSwitches(second));
  return {
    runCount,
    isExhaustive: search.limits.size === 0,
    failures: failures.map((steps) => steps.map(({ choice }) => choice.actor)),
  };
}
