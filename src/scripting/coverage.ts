import { LuaError, LuaVm, type Probe } from '../lua/index.js';
import type { Bytes } from '../support/bytes.js';
import { essenceOf } from './script-files.js';
import { sha1Hex } from './sha1.js';

/** A program that pastes values into its scripts makes any number of them. */
const MAX_SCRIPTS_WITHOUT_FILE = 10_000;

/** How often each line and branch of one script ran. */
export class Counts {
  readonly lines = new Map<number, { count: number }>();
  readonly branches = new Map<number, { line: number; taken: number; skipped: number }>();

  /** For a text whose first `skippedLines` are not to be counted. */
  probe(skippedLines: number): Probe {
    return {
      line: (line) => {
        const tally = this.lines.get(line - skippedLines) ?? { count: 0 };
        this.lines.set(line - skippedLines, tally);
        return () => {
          tally.count++;
          return false;
        };
      },
      branch: (index, line) => {
        const tally = this.branches.get(index) ?? { line: line - skippedLines, taken: 0, skipped: 0 };
        this.branches.set(index, tally);
        return (isTaken) => (isTaken ? tally.taken++ : tally.skipped++);
      },
    };
  }
}

export interface CountedScript {
  /** A file's path, or the SHA-1 of a script that matches none. */
  readonly name: string;
  readonly isFile: boolean;
  /** Added to a line of the counts, it gives the line of the file. */
  readonly lineOffset: number;
  readonly counts: Counts;
}

/** The counts of a set of files and of all other scripts, from any number of instances. */
export class CoverageCounts {
  private readonly files: CountedScript[] = [];
  private readonly byText = new Map<Bytes, Counts>();
  private readonly bySha = new Map<Bytes, Counts>();
  private readonly vm = new LuaVm({ shouldSuspend: () => false, isMemoryLow: () => false });

  get scripts(): CountedScript[] {
    const others = [...this.bySha].map(([name, counts]) => ({ name, isFile: false, lineOffset: 0, counts }));
    return [...this.files, ...others.filter(({ counts }) => counts.lines.size > 0)];
  }

  /** Compiles the file, so that it has its lines even if it never runs. Gives its syntax error, if it has one. */
  addFile(path: string, content: Bytes): Bytes | undefined {
    const { text, skippedLines } = essenceOf(content);
    if (text === '') return undefined;
    const counts = this.byText.get(text) ?? new Counts();
    const body = '\n'.repeat(skippedLines) + text.replace(/^#!.*/, '');
    const main = this.vm.compile(body, '=line', { probe: counts.probe(skippedLines) });
    if (main instanceof LuaError) return String(main.value).replace('line:', 'line ');
    this.byText.set(text, counts);
    this.files.push({ name: path, isFile: true, lineOffset: skippedLines, counts });
    return undefined;
  }

  /** For a script or library as a client sent it. */
  probeFor(source: Bytes): Probe | undefined {
    const { text, skippedLines } = essenceOf(source);
    const ofFile = this.byText.get(text);
    if (ofFile !== undefined) return ofFile.probe(skippedLines);
    const sha = sha1Hex(source);
    if (!this.bySha.has(sha) && this.bySha.size < MAX_SCRIPTS_WITHOUT_FILE) this.bySha.set(sha, new Counts());
    return this.bySha.get(sha)?.probe(0);
  }
}
