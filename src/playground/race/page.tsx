import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Button, Choice } from '../parts/controls.js';
import { type Judgement, Verdict } from '../parts/views.js';
import { type Findings, searchAllOrders } from './search.js';
import { Shop } from './shop.js';
import { STRATEGIES, type Strategy } from './strategies.js';
import { BuyerCard, ShopCard, Timeline } from './views.js';

const PLAYED_STEP_MS = 450;

function judge({ runCount, isExhaustive, failures }: Findings): Judgement {
  if (failures.length > 0) {
    const detail = `${failures.length} of the ${runCount} orders that were run sell the item twice. Here is the simplest.`;
    return { tone: 'bad', headline: 'Race found.', detail };
  }
  const detail = `${runCount} orders were run, and none sells the item twice.`;
  return isExhaustive
    ? { tone: 'good', headline: 'Safe in every order.', detail: `${detail} Any other order ends as one of them does.` }
    : { tone: 'plain', headline: 'No race found.', detail };
}

export function RacePage(): VNode {
  const [shop, setShop] = useState(() => new Shop(STRATEGIES[0]));
  const [, setTurnCount] = useState(0);
  const [isPlaying, setPlaying] = useState(false);
  const [findings, setFindings] = useState<Findings>();
  const { strategy, turns } = shop;

  function reopen(chosen: Strategy, schedule: readonly number[] = []): void {
    const fresh = new Shop(chosen);
    for (const actor of schedule) fresh.step(actor);
    shop.close();
    setShop(fresh);
    setTurnCount(schedule.length);
    setPlaying(false);
    setFindings(undefined);
  }

  function step(actor: number): void {
    shop.step(actor);
    setTurnCount(turns.length);
  }

  function play(): void {
    reopen(strategy);
    setPlaying(true);
  }

  function search(): void {
    const found = searchAllOrders(strategy);
    reopen(strategy, found.failures[0]);
    setFindings(found);
  }

  // Taking turns is the bad order: both buyers read before either writes.
  useEffect(() => {
    if (!isPlaying) return;
    const timer = setTimeout(() => {
      const { ready } = shop;
      if (ready.length === 0) setPlaying(false);
      else step(ready.find((actor) => actor !== turns.at(-1)?.actor) ?? ready[0]);
    }, PLAYED_STEP_MS);
    return () => clearTimeout(timer);
  }, [shop, isPlaying, turns.length]);

  const stepByHand = (actor: number): void => {
    setPlaying(false);
    step(actor);
  };

  return (
    <>
      <div class="toolbar">
        <Choice
          legend="How they buy"
          options={STRATEGIES.map((option) => [option, option.name])}
          chosen={strategy}
          onChoose={reopen}
        />
        <div class="buttons">
          <Button look="primary" onPress={play}>
            Play the bad order
          </Button>
          <Button onPress={search}>Search all orders</Button>
        </div>
      </div>
      <Verdict
        {...(findings ? judge(findings) : { tone: 'plain', headline: `${strategy.name}.`, detail: strategy.summary })}
      />
      <div class="race">
        <BuyerCard shop={shop} actor={0} onStep={() => stepByHand(0)} />
        <BuyerCard shop={shop} actor={1} onStep={() => stepByHand(1)} />
        <ShopCard shop={shop} onReset={() => reopen(strategy)} />
        <Timeline shop={shop} />
      </div>
    </>
  );
}
