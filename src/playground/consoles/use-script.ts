import { useState } from 'preact/hooks';
import { FIRST_SCRIPT } from './examples.js';
import type { ScriptRun } from './script-run.js';

export interface EditedScript {
  readonly script: ScriptRun;
  /** Whether some work of the user's has been put aside. */
  readonly hasDrafts: boolean;
  edit(change: Partial<ScriptRun>): void;
  showExample(script: ScriptRun): void;
  /** Brings back the work that was put aside last. Pressed again, it goes through the rest. */
  restore(): void;
}

/** What is in the editor. Whatever the user wrote is put aside when something else takes its place. */
export function useScript(): EditedScript {
  const [state, setState] = useState({ script: FIRST_SCRIPT, isEdited: false, drafts: [] as ScriptRun[] });
  const { script, isEdited, drafts } = state;
  const own = isEdited ? [script] : [];
  return {
    script,
    hasDrafts: drafts.length > 0,
    edit: (change) => setState((old) => ({ ...old, script: { ...old.script, ...change }, isEdited: true })),
    showExample: (example) => setState({ script: example, isEdited: false, drafts: [...own, ...drafts] }),
    restore: () => setState({ script: drafts[0], isEdited: true, drafts: [...drafts.slice(1), ...own] }),
  };
}
