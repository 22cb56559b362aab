import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { bracketMatching, indentOnInput, StreamLanguage, syntaxHighlighting } from '@codemirror/language';
import { lua } from '@codemirror/legacy-modes/mode/lua';
import { EditorView, keymap, lineNumbers } from '@codemirror/view';
import { classHighlighter } from '@lezer/highlight';
import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { type LineNote, lineNotes, setLineNotes } from './line-notes.js';

interface EditorProps {
  readonly source: string;
  readonly notes: readonly LineNote[];
  readonly onChange: (source: string) => void;
  readonly onRun: (source: string) => void;
}

/** Tab is left unbound, so that it moves the focus on. */
export function LuaEditor(props: EditorProps): VNode {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    const run = ({ state }: EditorView): boolean => {
      latest.current.onRun(state.doc.toString());
      return true;
    };
    view.current = new EditorView({
      parent: parent.current!,
      extensions: [
        lineNumbers(),
        lineNotes,
        EditorView.lineWrapping,
        history(),
        indentOnInput(),
        bracketMatching(),
        StreamLanguage.define(lua),
        syntaxHighlighting(classHighlighter),
        keymap.of([{ key: 'Mod-Enter', run }, ...defaultKeymap, ...historyKeymap]),

        EditorView.contentAttributes.of({ 'aria-label': 'Lua source' }),
        EditorView.updateListener.of(({ docChanged, state }) => {
          if (docChanged && state.doc.toString() !== latest.current.source)
            latest.current.onChange(state.doc.toString());
        }),
      ],
    });
    return () => view.current!.destroy();
  }, []);

  useLayoutEffect(() => {
    const { doc } = view.current!.state;
    if (doc.toString() === props.source) return;
    view.current!.dispatch({ changes: { from: 0, to: doc.length, insert: props.source } });
  }, [props.source]);

  useLayoutEffect(
    () => view.current!.dispatch({ effects: setLineNotes.of(props.notes) }),
    [JSON.stringify(props.notes)],
  );

  return <div class="editor" ref={parent} />;
}
