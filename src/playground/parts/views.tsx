import type { ComponentChildren, VNode } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import type { Client } from '../../engine/client.js';
import { showCommand, showWord } from '../../protocol/show.js';

type Tone = 'good' | 'bad' | 'plain';

const MAX_SHOWN_ITEMS = 8;

interface CardProps {
  readonly title: string;
  readonly kind: string;
  readonly aside?: ComponentChildren;
  readonly children: ComponentChildren;
}

export function Card({ title, kind, aside, children }: CardProps): VNode {
  const id = useId();
  return (
    <section class={`card ${kind}`} aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

export interface Judgement {
  readonly tone: Tone;
  readonly headline: string;
  readonly detail: string;
}

export function Verdict({ tone, headline, detail }: Judgement): VNode {
  return (
    <p class={`verdict ${tone}`} role="status">
      <strong>{headline}</strong> {detail}
    </p>
  );
}

/** A list of events that follows its newest one, but not past the start of `data-newest`. `version` changes with each. */
export function Log(props: { label: string; version: number; children: ComponentChildren }): VNode {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const log = element.current!;
    log.scrollTop = log.querySelector<HTMLElement>('[data-newest]')?.offsetTop ?? log.scrollHeight;
  }, [props.version]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div class="log" role="log" aria-label={props.label} tabIndex={0} ref={element}>
      {props.children}
    </div>
  );
}

function Chips<Item>({ items, show }: { items: readonly Item[]; show: (item: Item) => string }): VNode {
  return (
    <>
      {items.slice(0, MAX_SHOWN_ITEMS).map((item, index) => (
        <code key={index}>{show(item)}</code>
      ))}
      {items.length > MAX_SHOWN_ITEMS && `and ${items.length - MAX_SHOWN_ITEMS} more`}
    </>
  );
}

/** What the server holds for one connection between its commands. */
export function ConnectionState({ client }: { client: Client }): VNode {
  const { watches, conflict, transaction } = client;
  return (
    <dl class="state">
      <dt>Watch</dt>
      <dd>
        <Chips items={watches} show={({ key }) => showWord(key)} />
        {conflict !== undefined && <code class="bad">broken: {showWord(conflict.key!)} changed</code>}
        {conflict === undefined && watches.length === 0 && 'none'}
      </dd>
      <dt>Queue</dt>
      <dd>
        <Chips items={transaction?.requests ?? []} show={showCommand} />
        {transaction?.refusal !== undefined && <code class="bad">refused a command</code>}
        {transaction === undefined ? 'none' : transaction.requests.length === 0 && 'open'}
      </dd>
    </dl>
  );
}
