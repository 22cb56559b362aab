import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import type { Release } from '../../config/releases.js';
import { Button, Choice } from '../parts/controls.js';
import { reveal } from '../parts/reveal.js';
import { useUrlChoice } from '../parts/url-choice.js';
import { type Judgement, Verdict } from '../parts/views.js';
import { type Findings, searchAllOrders } from './search.js';
import { Shop } from './shop.js';
import { STRATEGIES, type Strategy } from './strategies.js';
import { BuyerCard, ShopCard, Timeline } from './views.js';

const PLAYED_STEP_MS = 450;
const SUMMARY = '#page-race > .verdict';

function judge({ runCount, isExhaustive, failures }: Findings): Judgement {
  if (failures.length > 0) {
    // One run stands for few orders or for hundreds, so the share of runs that fail says nothing of the risk.
    const detail = 'Here is the simplest order that sells the item twice.';
    return { tone: 'bad', headline: 'Race found.', detail };
  }
  const detail = `${runCount} orders were run, and none sells the item twice.`;
  return isExhaustive
    ? { tone: 'good', headline: 'Safe in every order.', detail: `${detail} Any other order ends as one of them does.` }
    : { tone: 'plain', headline: 'No race found.', detail };
}

export function RacePage({ compat }: { compat: Release }): VNode {
  const [strategyId, setStrategyId] = useUrlChoice(
    'buy',
    STRATEGIES.map(({ id }) => id),
  );
  const [shop, setShop] = useState(() => new Shop(STRATEGIES.find(({ id }) => id === strategyId)!, compat));
  const [, setTurnCount] = useState(0);
  const [isPlaying, setPlaying] = useState(false);
  const [findings, setFindings] = useState<Findings>();
  const { strategy, turns } = shop;

  function reopen(chosen: Strategy, schedule: readonly number[] = []): void {
    const fresh = new Shop(chosen, compat);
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
    reveal('.shop');
  }

  function choose(chosen: Strategy): void {
    setStrategyId(chosen.id);
    reopen(chosen);
    reveal(SUMMARY);
  }

  function play(): void {
    reopen(strategy);
    setPlaying(true);
  }

  function search(): void {
    const found = searchAllOrders(strategy, compat);
    reopen(strategy, found.failures[0]);
    setFindings(found);
    reveal(SUMMARY);
  }

  useLayoutEffect(() => {
    if (shop.compat !== compat) reopen(strategy);
  }, [compat]);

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
          onChoose={choose}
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
