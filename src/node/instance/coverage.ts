import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import type { WiredEngine } from '../../create-engine.js';
import { CoverageCounts } from '../../scripting/coverage.js';
import { type Bytes, bytesFromArray, bytesToText } from '../../support/bytes.js';
import { coverageOf, lcovRecord, type ScriptCoverage, summaryTable } from './coverage-report.js';

/** Definitions for an editor, which nobody runs. */
const DEFINITIONS = /^(\xef\xbb\xbf)?\s*---\s*@meta\b/;

/**
 * Counts the lines and branches that Lua scripts run, on any number of instances.
 * @example
 * const coverage = new Coverage(['lua']);
 * db.cover(coverage);
 */
export class Coverage {
  private readonly counts = new CoverageCounts();
  private readonly contents = new Map<string, Bytes>();
  private readonly notes: string[] = [];

  /** @param paths Files, and folders to search for `.lua` files, outside `node_modules` and hidden folders. */
  constructor(paths: readonly string[] = ['.']) {
    if (!Array.isArray(paths)) throw new TypeError('Coverage takes a list of files and folders');
    for (const path of paths.map((given) => resolve(given))) {
      if (statSync(path).isDirectory()) this.addFolder(path);
      else this.addFile(path);
    }
  }

  /** The files, and then the scripts that match none. */
  scripts(): ScriptCoverage[] {
    return this.counts.scripts.map(coverageOf);
  }

  /** The files, in the format that `genhtml` and coverage services read. */
  lcov(): string {
    return this.scripts()
      .filter(({ isFile }) => isFile)
      .map(lcovRecord)
      .join('');
  }

  /** A table for people. */
  summary(): string {
    return summaryTable(this.scripts()) + this.notes.join('');
  }

  /** @internal */
  watch({ runner, scripts, libraries, unit }: WiredEngine): void {
    if (runner.coverage === this.counts) return;
    if (unit.isSuspended) throw new Error('Coverage cannot start while a script is running');
    runner.coverage = this.counts;
    for (const [path, content] of this.contents) runner.files.add(path, content);
    scripts.recompile();
    libraries.restore(libraries.sources(), 'flush', false);
  }

  private addFolder(folder: string): void {
    const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
    for (const entry of entries) {
      const path = join(folder, entry.name);
      try {
        if (!entry.isDirectory()) {
          if (/\.lua$/i.test(entry.name) && statSync(path).isFile()) this.addFile(path);
        } else if (!entry.name.startsWith('.') && entry.name !== 'node_modules') this.addFolder(path);
      } catch (thrown) {
        this.leaveOut(path, (thrown as Error).message);
      }
    }
  }

  private addFile(path: string): void {
    const content = bytesFromArray(readFileSync(path));
    if (this.contents.has(path) || DEFINITIONS.test(content)) return;
    this.contents.set(path, content);
    const fault = this.counts.addFile(path, content);
    if (fault === undefined) return;
    this.leaveOut(path, /^(\xff\xfe|\xfe\xff)/.test(content) ? 'it is UTF-16, and not UTF-8' : bytesToText(fault));
  }

  private leaveOut(path: string, reason: string): void {
    this.notes.push(`Left out ${relative('', path)}: ${reason}\n`);
  }
}
