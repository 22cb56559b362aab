import { type Bytes, bytesToText } from '../../support/bytes.js';
import { Signal } from '../../support/signal.js';
import { Overlaps } from './overlaps.js';
import { type FindingKind, PITFALLS } from './pitfalls.js';

const MAX_SUBJECTS_PER_KIND = 64;
const SHOWN_SUBJECTS_PER_KIND = 5;
const HOT_KEY_CONFLICTS = 3;
const MAX_QUOTED_BYTES = 96;
/** Costly checks see the first few units of a kind, and then one in this many. */
const SAMPLE_INTERVAL = 512;
const ALWAYS_SAMPLED = 32;

/** A pitfall seen in real traffic. It names keys, commands and scripts, and never holds a value. */
export interface Finding {
  readonly kind: FindingKind;
  /** The key, script or command that it is about. */
  readonly subject: string;
  /** How often it has been seen for this subject. */
  readonly count: number;
  /** The latest case, in words. */
  readonly example: string;
  readonly fix: string;
}

interface Tally {
  total: number;
  readonly subjects: Map<string, { count: number; example: string }>;
}

/** A key or name as one short line of text, whatever bytes it holds. */
export const quote = (bytes: Bytes): string =>
  JSON.stringify(bytesToText(bytes.slice(0, MAX_QUOTED_BYTES)) + (bytes.length > MAX_QUOTED_BYTES ? '...' : ''));

/** A conflict now and then is how WATCH is meant to work. */
const isWorthTelling = (kind: FindingKind, count: number): boolean => kind !== 'hot-key' || count >= HOT_KEY_CONFLICTS;

/** Collects findings in bounded memory. */
export class Doctor {
  readonly found = new Signal<[Finding]>();
  readonly overlaps = new Overlaps();
  transactionCount = 0;
  private readonly tallies = new Map<FindingKind, Tally>();

  /** Whether the costly checks should look at the unit with this serial number, counted from 0. A listener gets all. */
  samples(serial: number): boolean {
    return serial < ALWAYS_SAMPLED || serial % SAMPLE_INTERVAL === 0 || this.found.isHeard;
  }

  note(kind: FindingKind, subject: string, example: string): void {
    const tally = this.tallies.get(kind) ?? { total: 0, subjects: new Map() };
    this.tallies.set(kind, tally);
    tally.total++;
    const count = (tally.subjects.get(subject)?.count ?? 0) + 1;
    if (count === 1 && tally.subjects.size >= MAX_SUBJECTS_PER_KIND) makeRoom(tally);
    tally.subjects.set(subject, { count, example });
    if (this.found.isHeard && isWorthTelling(kind, count))
      this.found.emit({ kind, subject, count, example, fix: PITFALLS[kind].fix });
  }

  /** The worst kinds first, and within a kind the most frequent subjects. */
  findings(): Finding[] {
    return (Object.keys(PITFALLS) as FindingKind[]).flatMap((kind) =>
      [...(this.tallies.get(kind)?.subjects ?? [])]
        .filter(([, { count }]) => isWorthTelling(kind, count))
        .map(([subject, seen]) => ({ kind, subject, ...seen, fix: PITFALLS[kind].fix }))
        .sort((first, second) => second.count - first.count),
    );
  }

  /** The examples name keys, and tell what was done to them. */
  report(withExamples: boolean): string {
    const findings = this.findings();
    if (findings.length === 0) return 'No pitfalls seen so far.\n';
    const sections = [...new Set(findings.map(({ kind }) => kind))].map((kind) => {
      const shown = findings.filter((finding) => finding.kind === kind).slice(0, SHOWN_SUBJECTS_PER_KIND);
      const heading = `${PITFALLS[kind].title} [${kind}]: ${this.tallies.get(kind)!.total}`;
      const examples = withExamples ? shown.map(({ count, example }) => `  ${count}x ${example}`) : [];
      return [heading, ...examples, `  Fix: ${PITFALLS[kind].fix}`];
    });
    if (!withExamples) sections.push(['Examples are shown only to a user who may read all keys.']);
    if (!this.found.isHeard) {
      sections.push([
        'The checks for undeclared-key and cross-slot look at a sample, so their counts are lower bounds.',
      ]);
    }
    return `${sections.map((lines) => lines.join('\n')).join('\n\n')}\n`;
  }

  reset(): void {
    this.tallies.clear();
  }
}

/** Drops the rarer half, so that frequent subjects stay and the cost of sorting is spread thin. */
function makeRoom({ subjects }: Tally): void {
  const rarestFirst = [...subjects].sort(([, first], [, second]) => first.count - second.count);
  for (const [subject] of rarestFirst.slice(0, MAX_SUBJECTS_PER_KIND / 2)) subjects.delete(subject);
}
