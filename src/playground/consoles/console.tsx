import type { VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { Button } from '../parts/controls.js';
import { reveal } from '../parts/reveal.js';
import { Card, ConnectionState, Log } from '../parts/views.js';
import { Prompt } from './prompt.js';
import type { Workbench } from './workbench.js';

const SAMPLE_COMMANDS = ['SET city 北京', 'GET city'];

export function Console({ workbench, actor }: { workbench: Workbench; actor: number }): VNode {
  const { isRunningScript, killCommand } = workbench;
  const terminal = workbench.terminals[actor];
  const { isWaiting, connection } = terminal;
  const { entries, droppedCount } = terminal.transcript.latest();
  const unsentCount = connection.unsent.length;
  const newest = entries.at(-2)?.kind === 'command' ? entries.at(-2) : entries.at(-1);
  useLayoutEffect(() => terminal.used.listen(() => reveal(`.console.actor-${actor} .log`)), [terminal]);

  const shortcut = (label: string, line: string, look: 'primary' | 'quiet' = 'quiet'): VNode => (
    <Button look={look} isOff={isWaiting} onPress={() => terminal.type(line)}>
      {label}
    </Button>
  );
  const shortcuts = (
    <div class="buttons small">
      {shortcut('WHY', 'ATOMIS WHY')}
      {shortcut('DOCTOR', 'ATOMIS DOCTOR')}
      {shortcut(killCommand, killCommand, isRunningScript && !isWaiting ? 'primary' : 'quiet')}
    </div>
  );
  return (
    <Card title={`Console ${terminal.name}`} kind={`console actor-${actor}`} aside={shortcuts}>
      <Log label={`Output of console ${terminal.name}`} version={entries.at(-1)?.serial ?? 0}>
        {entries.length === 0 && <p class="empty">Commands and their replies appear here.</p>}
        {droppedCount > 0 && <pre class="note">{droppedCount} earlier entries are not shown.</pre>}
        {entries.map((entry) => (
          <pre key={entry.serial} class={entry.kind} data-newest={entry === newest || undefined}>
            {entry.text}
          </pre>
        ))}
        {isWaiting && (
          <p class="waiting buttons small">
            Waiting for the reply{unsentCount > 0 && `, with ${unsentCount} more to send`}…
            <Button look="quiet" onPress={() => terminal.interrupt()}>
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
