import type { Doctor } from '../features/doctor/doctor.js';
import type { Bytes } from '../support/bytes.js';

/** Two or three scripts may well share a shape by design. */
const SUSPICIOUS_COUNT = 5;
const MAX_SHAPES = 256;
const MAX_SOURCE_BYTES = 8192;
/** The command that a call names is part of the shape; any other string or number is a value. */
const LITERAL = /(\.p?call\s*\(\s*["']\w+["'])|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\b\d[\w.]*/g;

/** Notices scripts that are made by pasting values into one template. */
export class LiteralVariants {
  private readonly shapes = new Map<Bytes, { readonly firstSha: Bytes; count: number }>();

  note(doctor: Doctor, sha: Bytes, source: Bytes): void {
    if (source.length > MAX_SOURCE_BYTES) return;
    const shape = source.replace(LITERAL, '$1?');
    const seen = this.shapes.get(shape) ?? { firstSha: sha, count: 0 };
    if (seen.count === 0 && this.shapes.size >= MAX_SHAPES) this.shapes.delete(this.shapes.keys().next().value!);
    this.shapes.set(shape, seen);
    if (++seen.count < SUSPICIOUS_COUNT) return;
    doctor.note('literal-variants', seen.firstSha, `script ${sha} is variant ${seen.count} of script ${seen.firstSha}`);
  }

  /** After a flush the same scripts come again, and are no new variants. */
  clear(): void {
    this.shapes.clear();
  }
}
