import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Button } from '../parts/controls.js';
import { useSignal } from '../parts/use-signal.js';
import { Card } from '../parts/views.js';
import { Console } from './console.js';
import { LuaEditor } from './editor.js';
import { EXAMPLES, type Example, FIRST_SCRIPT } from './examples.js';
import type { ScriptRun, Terminal } from './terminal.js';
import { Workbench } from './workbench.js';

interface ScriptProps {
  readonly script: ScriptRun;
  readonly terminals: readonly Terminal[];
  readonly onEdit: (change: Partial<ScriptRun>) => void;
}

function ScriptCard({ script, terminals, onEdit }: ScriptProps): VNode {
  const field = (label: string, name: 'keys' | 'args'): VNode => (
    <label>
      {label}
      <input
        value={script[name]}
        autocapitalize="off"
        spellcheck={false}
        onInput={({ currentTarget }) => onEdit({ [name]: currentTarget.value })}
      />
    </label>
  );
  return (
    <Card title="Lua script" kind="script" aside={<span class="hint">Ctrl or ⌘ + Enter runs it in A</span>}>
      <LuaEditor
        source={script.source}
        onChange={(source) => onEdit({ source })}
        onRun={() => terminals[0].evaluate(script)}
      />
      <div class="fields">
        {field('KEYS', 'keys')}
        {field('ARGV', 'args')}
      </div>
      <div class="buttons">
        {terminals.map((terminal) => (
          <Button key={terminal.name} isOff={terminal.isWaiting} onPress={() => terminal.evaluate(script)}>
            Run in {terminal.name}
          </Button>
        ))}
      </div>
    </Card>
  );
}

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

export function ConsolesPage(): VNode {
  const [workbench, setWorkbench] = useState(() => new Workbench());
  const [script, setScript] = useState(FIRST_SCRIPT);
  const [hint, setHint] = useState('');
  useSignal(workbench.changed);

  function restart(example?: Example): void {
    const fresh = new Workbench();
    workbench.close();
    example?.run(fresh.terminals[0], fresh.terminals[1]);
    setWorkbench(fresh);
    setScript(example?.script ?? script);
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
          <Console key={terminal.name} terminal={terminal} actor={actor} isRunningScript={workbench.isRunningScript} />
        ))}
        <ScriptCard
          script={script}
          terminals={workbench.terminals}
          onEdit={(change) => setScript((old) => ({ ...old, ...change }))}
        />
        <KeysCard workbench={workbench} />
      </div>
    </>
  );
}
