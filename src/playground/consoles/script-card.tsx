import type { VNode } from 'preact';
import { bytesFromText } from '../../support/bytes.js';
import { Button } from '../parts/controls.js';
import { Card } from '../parts/views.js';
import { LuaEditor } from './editor.js';
import { isLibrary } from './script-run.js';
import { useFindings } from './use-findings.js';
import type { EditedScript } from './use-script.js';
import type { Workbench } from './workbench.js';

export function ScriptCard({ edited, workbench }: { edited: EditedScript; workbench: Workbench }): VNode {
  const { script, edit } = edited;
  const { terminals, compat, lastRun } = workbench;
  const notes = [...useFindings(script.source, compat), ...lastRun.notesFor(bytesFromText(script.source))];
  const field = (label: string, name: 'keys' | 'args'): VNode => (
    <label>
      {label}
      <input
        value={script[name]}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        onInput={({ currentTarget }) => edit({ [name]: currentTarget.value })}
      />
    </label>
  );
  return (
    <Card title="Lua script" kind="script" aside={<span class="hint">Ctrl or ⌘ + Enter runs it in A</span>}>
      <LuaEditor
        source={script.source}
        notes={notes}
        onChange={(source) => edit({ source })}
        onRun={(source) => terminals[0].evaluate({ ...script, source })}
      />
      <div class="fields">
        {field('KEYS', 'keys')}
        {field('ARGV', 'args')}
      </div>
      <div class="buttons">
        {terminals.map((terminal) => (
          <Button key={terminal.name} isOff={terminal.isWaiting} onPress={() => terminal.evaluate(script)}>
            {isLibrary(script) ? 'Load' : 'Run'} in {terminal.name}
          </Button>
        ))}
        {edited.hasDrafts && <Button onPress={edited.restore}>Bring back my script</Button>}
      </div>
    </Card>
  );
}
