import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Release } from '../../config/releases.js';
import { Button } from '../parts/controls.js';
import { useSignal } from '../parts/use-signal.js';
import { Card } from '../parts/views.js';
import { Console } from './console.js';
import { EXAMPLES, type Example } from './examples.js';
import { ScriptCard } from './script-card.js';
import { useScript } from './use-script.js';
import { Workbench } from './workbench.js';

function KeysCard({ workbench }: { workbench: Workbench }): VNode {
  const { rows, count } = workbench.keyspace();
  const total = count > rows.length ? `${rows.length} of ${count}` : `${count}`;
  const note = workbench.isRunningScript ? 'Paused while a script runs' : `${total} ${count === 1 ? 'key' : 'keys'}`;
  return (
    <Card title="Keys" kind="keys" aside={<span class="hint">{note}</span>}>
      {rows.length === 0 ? (
        <p class="empty">Keys appear here as they are written.</p>
      ) : (
        <div class="scroller">
          <table>
            <thead>
              <tr>
                <th>Key</th>
                <th>Value</th>
                <th>Type</th>
              </tr>
            </thead>
            <tbody>
              {rows.map(({ name, dbIndex, type, value, ttlSeconds }, index) => (
                <tr key={index}>
                  <td>
                    {name} {dbIndex > 0 && <span class="tag">db {dbIndex}</span>}
                  </td>
                  <td>{value}</td>
                  <td class="muted">
                    {type} {ttlSeconds !== undefined && <span class="tag">{ttlSeconds} s left</span>}
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </Card>
  );
}

export function ConsolesPage({ compat }: { compat: Release }): VNode {
  const [workbench] = useState(() => new Workbench(compat));
  const edited = useScript();
  const [hint, setHint] = useState('');
  useSignal(workbench.changed);
  useLayoutEffect(() => {
    workbench.answerAs(compat);
    setHint('');
  }, [compat]);

  function restart(example?: Example): void {
    workbench.restart();
    example?.run(workbench.terminals[0], workbench.terminals[1]);
    if (example?.script) edited.showExample(example.script);
    setHint(example?.hint ?? '');
  }

  return (
    <>
      <div class="toolbar">
        <fieldset>
          <legend>Start over with</legend>
          <div class="buttons">
            {EXAMPLES.map((example) => (
              <Button key={example.name} onPress={() => restart(example)}>
                {example.name}
              </Button>
            ))}
            <Button onPress={() => restart()}>Empty instance</Button>
          </div>
        </fieldset>
      </div>
      <p class="verdict plain" role="status">
        {hint || 'WHY explains the last EXEC that ran nothing. DOCTOR lists the pitfalls that the server has seen.'}
      </p>
      <div class="pair">
        {workbench.terminals.map((terminal, actor) => (
          <Console key={terminal.name} workbench={workbench} actor={actor} />
        ))}
        <ScriptCard edited={edited} workbench={workbench} />
        <KeysCard workbench={workbench} />
      </div>
    </>
  );
}
