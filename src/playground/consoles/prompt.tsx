import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { Terminal } from './terminal.js';

const MAX_ROWS = 6;
const HISTORY_MOVES = new Map([
  ['ArrowUp', 1],
  ['ArrowDown', -1],
]);

/** A text area, since an input joins pasted lines into one command. */
export function Prompt({ terminal, sample }: { terminal: Terminal; sample: string }): VNode {
  const field = useRef<HTMLTextAreaElement>(null);
  const recalled = useRef({ stepsBack: 0, draft: '' }).current;
  const [lineCount, setLineCount] = useState(1);

  const fit = (): void => setLineCount(field.current!.value.split('\n').length);

  function show(text: string): void {
    field.current!.value = text;
    fit();
  }

  function clear(): void {
    show('');
    recalled.stepsBack = 0;
  }

  function submit(event: Event): void {
    event.preventDefault();
    terminal.type(field.current!.value);
    clear();
  }

  function recall(event: Event, move: number): void {
    event.preventDefault();
    if (recalled.stepsBack === 0) recalled.draft = field.current!.value;
    recalled.stepsBack = Math.max(0, Math.min(recalled.stepsBack + move, terminal.history.length));
    show(recalled.stepsBack === 0 ? recalled.draft : terminal.history.at(-recalled.stepsBack)!);
  }

  function onKeyDown(event: KeyboardEvent): void {
    // An input method uses Enter and the arrows to choose among its candidates.
    if (event.isComposing) return;
    const { selectionStart, selectionEnd } = field.current!;
    const move = HISTORY_MOVES.get(event.key);
    if (event.key === 'Enter' && !event.shiftKey) submit(event);
    else if (move !== undefined && lineCount === 1) recall(event, move);
    else if (event.key === 'c' && event.ctrlKey && selectionStart === selectionEnd) {
      terminal.interrupt();
      clear();
    }
  }

  return (
    <form class="prompt" onSubmit={submit}>
      <code class="place">{terminal.prompt}</code>
      <textarea
        ref={field}
        rows={Math.min(lineCount, MAX_ROWS)}
        wrap="off"
        aria-label={`Command for console ${terminal.name}`}
        placeholder={`Try ${sample}`}
        autocomplete="off"
        autocapitalize="off"
        enterkeyhint="send"
        spellcheck={false}
        onInput={fit}
        onKeyDown={onKeyDown}
      />
      <button type="submit">Send</button>
    </form>
  );
}
