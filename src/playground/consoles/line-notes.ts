import { StateEffect, StateField, type Text } from '@codemirror/state';
import { Decoration, type DecorationSet, EditorView, WidgetType } from '@codemirror/view';

export interface LineNote {
  readonly line: number;
  readonly kind: 'error' | 'warning' | 'trace';
  readonly text: string;
}

class NoteWidget extends WidgetType {
  constructor(private readonly note: LineNote) {
    super();
  }

  override eq({ note }: NoteWidget): boolean {
    return note.kind === this.note.kind && note.text === this.note.text;
  }

  toDOM(): HTMLElement {
    const { kind, text } = this.note;
    return Object.assign(document.createElement('div'), { className: `line-note ${kind}`, textContent: text });
  }
}

function decorate(notes: readonly LineNote[], doc: Text): DecorationSet {
  const ranges = notes.map((note) => {
    const { to } = doc.line(Math.max(1, Math.min(note.line, doc.lines)));
    return Decoration.widget({ widget: new NoteWidget(note), block: true, side: 1 }).range(to);
  });
  return Decoration.set(ranges, true);
}

export const setLineNotes = StateEffect.define<readonly LineNote[]>();

/** Shows each note under its line. */
export const lineNotes = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(shown, { effects, changes, newDoc }) {
    for (const effect of effects) if (effect.is(setLineNotes)) return decorate(effect.value, newDoc);
    return shown.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});
