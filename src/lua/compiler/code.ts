/**
 * A function's JavaScript, kept as a tree so that it can be written out in two ways: to run from the top, and to
 * resume at one of its points. In both, `p` is a point's number and `break S` leaves to save the frame.
 */
export type Code = string | Point | Branch | Block;

/** A place where the stack can unwind: it does if `open + action + close` is true. */
interface Point {
  kind: 'point';
  /** Counts from 1, in source order. */
  last: number;
  setUp: string;
  open: string;
  action: string;
  close: string;
}

interface Branch {
  kind: 'branch';
  condition: string;
  whenTrue: Code[];
  whenFalse: Code[];
  /** The number of the last point before the end of `whenTrue`. */
  lastWhenTrue: number;
  /** The number of the last point inside; 0 if there is none. */
  last: number;
}

/** A loop or a labelled block. */
interface Block {
  kind: 'block';
  head: string;
  body: Code[];
  last: number;
}

const leaveIf = ({ open, close, last }: Point, action: string): string =>
  `if(${open}${action}${close}){p=${last};break S}`;

export function renderFromTop(codes: readonly Code[]): string {
  let text = '';
  for (const code of codes) text += renderOne(code);
  return text;
}

function renderOne(code: Code): string {
  if (typeof code === 'string') return code;
  if (code.kind === 'point') return code.setUp + leaveIf(code, code.action);
  if (code.kind === 'block') return `${code.head}{${renderFromTop(code.body)}}`;
  const otherwise = code.whenFalse.length > 0 ? `else{${renderFromTop(code.whenFalse)}}` : '';
  return `if(${code.condition}){${renderFromTop(code.whenTrue)}}${otherwise}`;
}

/** Skips everything until point `p`, takes `v` as the result of its action, and from there runs as usual. */
export function renderResumable(codes: readonly Code[]): string {
  let text = '';
  let skippable = '';
  for (const code of codes) {
    if (typeof code === 'string' || code.last === 0) skippable += renderOne(code);
    else {
      text += `${unlessSkipping(skippable)}if(p<=${code.last}){${renderEntered(code)}}`;
      skippable = '';
    }
  }
  return text + unlessSkipping(skippable);
}

const unlessSkipping = (text: string): string => (text === '' ? '' : `if(!p){${text}}`);

function renderEntered(code: Point | Branch | Block): string {
  if (code.kind === 'point') return unlessSkipping(code.setUp) + leaveIf(code, `(p?(p=0,v):${code.action})`);
  if (code.kind === 'block') return `${code.head}{${renderResumable(code.body)}}`;
  const condition = `p?p<=${code.lastWhenTrue}:${code.condition}`;
  return `if(${condition}){${renderResumable(code.whenTrue)}}else{${renderResumable(code.whenFalse)}}`;
}
