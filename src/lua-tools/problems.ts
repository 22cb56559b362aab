import { type Bytes, bytesToText } from '../support/bytes.js';
import { linesOf } from './source.js';

export type Severity = 'error' | 'warning';

export const RULES = {
  syntax: 'error',
  header: 'error',
  'unknown-global': 'error',
  'sets-global': 'error',
  'unknown-function': 'error',
  'unknown-command': 'error',
  'barred-command': 'error',
  'argument-count': 'error',
  'no-writes': 'error',
  'undeclared-key': 'warning',
  'nil-reply': 'warning',
  'string-number': 'warning',
  'lost-fraction': 'warning',
  'error-after-write': 'warning',
  'file-start': 'warning',
} as const satisfies Record<string, Severity>;

export type Rule = keyof typeof RULES;

export interface Problem {
  readonly line: number;
  readonly severity: Severity;
  readonly rule: Rule;
  readonly message: string;
  readonly fix: string;
}

const SILENCER = /--\s*atomis-ignore(?![\w-]):?((?:[ \t,]*[a-z][a-z-]*)*)/;

/** A comment that names no rule silences them all. */
function silences(line: Bytes | undefined, rule: Rule): boolean {
  const named = SILENCER.exec(line ?? '')?.[1].split(/[ \t,]+/);
  if (named === undefined) return false;
  return named.includes(rule) || named.every((name) => name === '');
}

/** The problems of one file. */
export class Problems {
  private readonly found = new Map<string, Problem>();

  add(rule: Rule, line: number, message: Bytes, fix: Bytes, severity: Severity = RULES[rule]): void {
    const shown = bytesToText(message).replace(/\p{Cc}/gu, (character) => `\\${character.charCodeAt(0)}`);
    this.found.set(`${line} ${severity} ${message}`, { line, severity, rule, message: shown, fix: bytesToText(fix) });
  }

  /** In order of line, without the warnings that a comment on their line, or alone on the one above, silences. */
  list(text: Bytes, skippedLines: number): Problem[] {
    const lines = linesOf(text);
    const isSilenced = ({ line, rule }: Problem): boolean =>
      silences(lines[line - 1], rule) || (/^\s*--/.test(lines[line - 2] ?? '') && silences(lines[line - 2], rule));
    return [...this.found.values()]
      .filter((problem) => problem.severity === 'error' || !isSilenced(problem))
      .map((problem) => ({ ...problem, line: problem.line + skippedLines }))
      .sort((one, other) => one.line - other.line);
  }
}
