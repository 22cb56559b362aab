const TOTAL_WIDTH = 120;
const NARROWEST_COLUMN = 22;
const CONTINUATION = '  ';
const WIDE =
  /^[\p{Emoji_Presentation}\u1100-\u115f\u2e80-\u303e\u3041-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff01-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}]|\ufe0f/u;
const INVISIBLE = /^[\p{Mark}\p{Cf}]+$/u;

/** Characters that are one cell wide and combine with nothing, as nearly all of a timeline is. */
const SIMPLE = /^[ -~→…]*$/;

const graphemesOf = (text: string): string[] =>
  SIMPLE.test(text) ? [...text] : Array.from(new Intl.Segmenter().segment(text), (part) => part.segment);

function widthOfGrapheme(grapheme: string): number {
  if (INVISIBLE.test(grapheme)) return 0;
  return WIDE.test(grapheme) ? 2 : 1;
}

/** In the cells of a terminal, where Chinese and emoji take two. */
const widthOf = (text: string): number => graphemesOf(text).reduce((sum, part) => sum + widthOfGrapheme(part), 0);

/** Breaks at spaces, and inside a word only if it is too long for a line. */
function wrap(text: string, width: number): string[] {
  const lines = [''];
  const append = (piece: string, separator: string): void => {
    const last = lines.length - 1;
    if (widthOf(lines[last] + separator + piece) <= width) lines[last] += separator + piece;
    else lines.push(CONTINUATION + piece);
  };
  for (const [index, word] of text.split(' ').entries()) {
    const pieces = widthOf(word) <= width - CONTINUATION.length ? [word] : graphemesOf(word);
    for (const [at, piece] of pieces.entries()) append(piece, index > 0 && at === 0 ? ' ' : '');
  }
  return lines;
}

/** Each row is a list of cells, and each cell a list of lines. */
export function drawTable(headings: string[], body: string[][][]): string {
  const rows = [headings.map((heading) => [heading]), ...body];
  const widths = headings.map((_, column) =>
    rows.flatMap((row) => row[column] ?? []).reduce((widest, line) => Math.max(widest, widthOf(line)), 0),
  );
  // The widest column gives way first.
  for (let excess = widths.reduce((sum, width) => sum + width + 3, -TOTAL_WIDTH - 3); excess > 0; excess--) {
    const widest = widths.indexOf(Math.max(...widths));
    if (widths[widest] > NARROWEST_COLUMN) widths[widest]--;
  }
  const drawRow = (row: string[][]): string[] => {
    const cells = widths.map((width, column) => (row[column] ?? []).flatMap((line) => wrap(line, width)));
    return Array.from({ length: Math.max(...cells.map((cell) => cell.length)) }, (_, at) =>
      cells
        .map((cell, column) => (cell[at] ?? '') + ' '.repeat(widths[column] - widthOf(cell[at] ?? '')))
        .join(' │ ')
        .trimEnd(),
    );
  };
  const rule = widths.map((width) => '─'.repeat(width)).join('─┼─');
  return [...drawRow(rows[0]), rule, ...body.flatMap(drawRow)].join('\n');
}
