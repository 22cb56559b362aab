import { relative } from 'node:path';
import type { CountedScript } from '../../scripting/coverage.js';

/** What ran of one script or library. */
export interface ScriptCoverage {
  /** The absolute path of its file, or the SHA-1 of a script that matches no file. */
  name: string;
  isFile: boolean;
  /** The lines that hold code, in order, and how often a run came to each. */
  lines: { line: number; count: number }[];
  /** For each condition, how often it held and how often it did not. */
  branches: { line: number; counts: [whenTrue: number, whenFalse: number] }[];
}

const MOST_SHOWN_RANGES = 8;

export function coverageOf({ name, isFile, lineOffset, counts }: CountedScript): ScriptCoverage {
  const byLine = (first: { line: number }, second: { line: number }): number => first.line - second.line;
  const lines = [...counts.lines].map(([line, { count }]) => ({ line: line + lineOffset, count }));
  const branches = [...counts.branches.values()].map(({ line, taken, skipped }) => ({
    line: line + lineOffset,
    counts: [taken, skipped] as [number, number],
  }));
  return { name, isFile, lines: lines.sort(byLine), branches: branches.sort(byLine) };
}

const lineCounts = ({ lines }: ScriptCoverage): number[] => lines.map(({ count }) => count);
const branchCounts = ({ branches }: ScriptCoverage): number[] => branches.flatMap(({ counts }) => counts);
const hitCount = (counts: number[]): number => counts.filter((count) => count > 0).length;

export function lcovRecord(script: ScriptCoverage): string {
  const branches = script.branches.flatMap(({ line, counts }, block) =>
    counts.map((count, side) => `BRDA:${line},${block},${side},${hitCount(counts) === 0 ? '-' : count}`),
  );
  return [
    'TN:',
    `SF:${script.name}`,
    ...branches,
    `BRF:${branches.length}`,
    `BRH:${hitCount(branchCounts(script))}`,
    ...script.lines.map(({ line, count }) => `DA:${line},${count}`),
    `LF:${script.lines.length}`,
    `LH:${hitCount(lineCounts(script))}`,
    'end_of_record\n',
  ].join('\n');
}

/** Rounded down, so that only full coverage reads 100%. */
function share(counts: number[]): string {
  const hits = hitCount(counts);
  return counts.length === 0 ? '-' : `${Math.floor((hits * 100) / counts.length)}% ${hits}/${counts.length}`;
}

function missedLines({ lines }: ScriptCoverage): string {
  const ranges: [number, number][] = [];
  for (const [at, { line, count }] of lines.entries()) {
    if (count > 0) continue;
    if (lines[at - 1]?.count === 0) ranges.at(-1)![1] = line;
    else ranges.push([line, line]);
  }
  const shown = ranges
    .slice(0, MOST_SHOWN_RANGES)
    .map(([first, last]) => (first === last ? first : `${first}-${last}`));
  return shown.join(', ') + (ranges.length > MOST_SHOWN_RANGES ? ', ...' : '');
}

export function summaryTable(scripts: ScriptCoverage[]): string {
  const rowOf = (script: ScriptCoverage): string[] => [
    script.isFile ? relative('', script.name) : script.name,
    share(lineCounts(script)),
    share(branchCounts(script)),
    missedLines(script),
  ];
  const files = scripts.filter(({ isFile }) => isFile);
  const rows = [
    ['Lua', 'Lines', 'Branches', 'Lines not run'],
    ...files.map(rowOf),
    ['All files', share(files.flatMap(lineCounts)), share(files.flatMap(branchCounts)), ''],
    ...scripts.filter(({ isFile }) => !isFile).map(rowOf),
  ];
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const lineOf = (row: string[]): string => row.map((cell, column) => cell.padEnd(widths[column])).join('  ');
  return rows.map((row) => `${lineOf(row).trimEnd()}\n`).join('');
}
