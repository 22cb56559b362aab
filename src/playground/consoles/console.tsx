import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { Button } from '../parts/controls.js';
import { Card, ConnectionState, Log } from '../parts/views.js';
import type { Terminal } from './terminal.js';

const SAMPLE_COMMANDS = ['SET city 北京', 'GET city'];
const HISTORY_MOVES = new Map([
  ['ArrowUp', 1],
  ['ArrowDown', -1],
]);

function Prompt({ terminal, sample }: { terminal: Terminal; sample: string }): VNode {
  const input = useRef<HTMLInputElement>(null);
  const recalled = useRef({ stepsBack: 0, draft: '' }).current;

  function submit(event: Event): void {
    event.preventDefault();
    terminal.type(input.current!.value);
    input.current!.value = '';
    recalled.stepsBack = 0;
  }

  function recall(event: KeyboardEvent): void {
    const move = HISTORY_MOVES.get(event.key);
    // An input method uses the arrows to choose among its candidates.
    if (move === undefined || event.isComposing) return;
    event.preventDefault();
    if (recalled.stepsBack === 0) recalled.draft = input.current!.value;
    recalled.stepsBack = Math.max(0, Math.min(recalled.stepsBack + move, terminal.history.length));
    input.current!.value = recalled.stepsBack === 0 ? recalled.draft : terminal.history.at(-recalled.stepsBack)!;
  }

  return (
    <form class="prompt" onSubmit={submit}>
      <input
        ref={input}
        aria-label={`Command for console ${terminal.name}`}
        placeholder={`Try ${sample}`}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        onKeyDown={recall}
      />
      <button type="submit">Send</button>
    </form>
  );
}

export function Console(props: { terminal: Terminal; actor: number; isRunningScript: boolean }): VNode {
  const { terminal, actor, isRunningScript } = props;
  const { entries, isWaiting, unsentCount, connection } = terminal;
  const shortcut = (label: string, line: string, look: 'primary' | 'quiet' = 'quiet'): VNode => (
    <Button look={look} isOff={isWaiting} onPress={() => terminal.type(line)}>
      {label}
    </Button>
  );
  const shortcuts = (
    <div class="buttons small">
      {shortcut('WHY', 'ATOMIS WHY')}
      {shortcut('DOCTOR', 'ATOMIS DOCTOR')}
      {shortcut('SCRIPT KILL', 'SCRIPT KILL', isRunningScript && !isWaiting ? 'primary' : 'quiet')}
    </div>
  );
  return (
    <Card title={`Console ${terminal.name}`} kind={`console actor-${actor}`} aside={shortcuts}>
      <Log label={`Output of console ${terminal.name}`} version={entries.at(-1)?.serial ?? 0}>
        {entries.length === 0 && <p class="empty">Commands and their replies appear here.</p>}
        {entries.map(({ serial, kind, text }) => (
          <pre key={serial} class={kind}>
            {text}
          </pre>
        ))}
        {isWaiting && (
          <p class="waiting buttons small">
            Waiting for the reply{unsentCount > 0 && `, with ${unsentCount} more to send`}…
            <Button look="quiet" onPress={() => connection.close()}>
              Reconnect
            </Button>
          </p>
        )}
      </Log>
      <Prompt terminal={terminal} sample={SAMPLE_COMMANDS[actor]} />
      <ConnectionState client={connection.client} />
    </Card>
  );
}
