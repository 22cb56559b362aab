import type { VNode } from 'preact';
import type { Reply } from '../../protocol/reply.js';
import { showCommand, showReply } from '../../protocol/show.js';
import { Button } from '../parts/controls.js';
import { Card, ConnectionState, type Judgement, Log, Verdict } from '../parts/views.js';
import type { Shop, Turn } from './shop.js';
import { SCRIPT } from './strategies.js';

export function BuyerCard({ shop, actor, onStep }: { shop: Shop; actor: number; onStep: () => void }): VNode {
  const { name, next, hasBought, connection } = shop.buyers[actor];
  const ending = next === undefined && <span class="tag">{hasBought ? 'Bought it' : 'Sold out'}</span>;
  return (
    <Card title={name} kind={`buyer actor-${actor}`} aside={ending}>
      <ol class="listing">
        {shop.strategy.listing(name).map((text, line) => {
          const [code, comment] = text.split('--');
          return (
            <li key={text} aria-current={line === next?.line ? 'step' : undefined}>
              {code}
              {comment && <span class="muted">--{comment}</span>}
            </li>
          );
        })}
      </ol>

      <Button isOff={next === undefined} onPress={onStep}>
        Step {name}
      </Button>
      <ConnectionState client={connection.client} />
    </Card>
  );
}

function explainAbort({ turns, buyers }: Shop): string {
  const aborted = turns.find(({ wasAborted }) => wasAborted);
  if (aborted === undefined) return '';
  const [loser, winner] = [aborted, turns.find(({ brokeWatch }) => brokeWatch)!].map(({ actor }) => buyers[actor].name);
  return `${loser}'s EXEC was nil and ran nothing, because ${winner} changed the stock after ${loser}'s WATCH. `;
}

function judge(shop: Shop): Judgement {
  const { isOversold, ready, orders, turns } = shop;
  const abort = explainAbort(shop);
  if (isOversold) return { tone: 'bad', headline: 'Sold twice.', detail: 'Both buyers saw a stock of 1.' };
  if (ready.length === 0) return { tone: 'good', headline: 'Sold once.', detail: `${abort}${orders[0]} has the item.` };
  return turns.length === 0
    ? { tone: 'plain', headline: 'Can you sell it twice?', detail: 'Step each buyer.' }
    : { tone: 'plain', headline: 'Still shopping.', detail: `${abort}Step on to the end.` };
}

export function ShopCard({ shop, onReset }: { shop: Shop; onReset: () => void }): VNode {
  const { stock, orders, isOversold, turns, buyers } = shop;
  const last = turns.at(-1);
  const reset = (
    <div class="buttons small">
      <Button look="quiet" onPress={onReset}>
        Reset
      </Button>
    </div>
  );
  return (
    <Card title="Server" kind="shop" aside={reset}>
      <dl class="figures">
        <div>
          <dt>stock</dt>
          <dd class={stock < 0 ? 'bad' : undefined}>{stock}</dd>
        </div>
        <div>
          <dt>orders</dt>
          <dd class={isOversold ? 'bad' : undefined}>{orders.join(', ') || <span class="muted">none</span>}</dd>
        </div>
      </dl>
      <Verdict {...judge(shop)} />
      {last && <TurnRow turn={last} number={turns.length} name={buyers[last.actor].name} />}
    </Card>
  );
}

const showBriefly = (reply: Reply): string =>
  Array.isArray(reply) ? `[${reply.map(showBriefly).join(', ')}]` : showReply(reply).replace('(integer) ', '');

function TurnRow({ turn, number, name }: { turn: Turn; number: number; name: string }): VNode {
  const { actor, args, reply, stock, changedStock, brokeWatch } = turn;
  return (
    <div class={`turn actor-${actor}`}>
      <span class="muted">{number}</span>
      <b>{name}</b>
      <span>
        {showCommand(args.map((arg) => (arg === SCRIPT ? 'script' : arg)))}{' '}
        <span class="muted">→ {showBriefly(reply)}</span>{' '}
        {changedStock && <span class={stock < 0 ? 'tag bad' : 'tag'}>stock is {stock}</span>}{' '}
        {brokeWatch && <span class="tag">breaks the watch</span>}
      </span>
    </div>
  );
}

export function Timeline({ shop: { turns, buyers } }: { shop: Shop }): VNode {
  return (
    <Card title="What the server ran" kind="timeline">
      <Log label="Commands, in order" version={turns.length}>
        {turns.length === 0 && <p class="empty">Commands and their replies appear here, in order.</p>}
        {turns.map((turn, index) => (
          <TurnRow key={index} turn={turn} number={index + 1} name={buyers[turn.actor].name} />
        ))}
      </Log>
    </Card>
  );
}
