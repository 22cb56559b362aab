import type { Bytes } from '../support/bytes.js';

/** Where a script's text is kept. */
export interface ScriptPlace {
  readonly path: string;
  /** Added to a line of the script as it was sent, it gives the line of the file. */
  readonly lineOffset: number;
}

/** A script without what clients add, drop or change on its way to the server. */
export function essenceOf(source: Bytes): { text: Bytes; skippedLines: number } {
  const whole = source
    .replace(/^\xef\xbb\xbf/, '')
    .split(/\r\n?|\n/)
    .map((line) => line.trimEnd())
    .join('\n');
  const blank = whole.slice(0, whole.length - whole.trimStart().length);
  return { text: whole.trim(), skippedLines: blank.split('\n').length - 1 };
}

/** Knows scripts and libraries by their content, so that they can be named by their files. */
export class ScriptFiles {
  private readonly byText = new Map<Bytes, { path: string; skippedLines: number }>();

  /** Of several files with the same content, the first names it. */
  add(path: string, content: Bytes): void {
    const { text, skippedLines } = essenceOf(content);
    if (!this.byText.has(text)) this.byText.set(text, { path, skippedLines });
  }

  find(source: Bytes): ScriptPlace | undefined {
    if (this.byText.size === 0) return undefined;
    const { text, skippedLines } = essenceOf(source);
    const file = this.byText.get(text);
    return file && { path: file.path, lineOffset: file.skippedLines - skippedLines };
  }
}
