import { type Bytes, bytesFromArray, writeBytes } from '../support/bytes.js';
import type { Int64 } from '../support/integers.js';
import { FieldSchedule } from './field-schedule.js';
import type { Account } from './memory/account.js';
import { type Body, LARGEST_BODY_BYTES, type Large, MOST_BODY_ENTRIES } from './memory/body.js';
import { IntList } from './memory/int-list.js';
import { readInt64, writeInt64 } from './memory/packing.js';
import { RecordTable } from './memory/record-table.js';

// After its key, a record has a tag, a shape, an expiry if it has one, and the content.
const SHAPE = 4;
const EXPIRY = 8;
const EXPIRY_SLOT = 16;
const EXPIRY_BYTES = 12;

// The tag: the kind of value, how the content is held, two flags, and the recency stamp.
const KIND_MASK = 15;
const NUMBER = 1 << 4;
const LARGE = 1 << 5;
const VALUE_MASK = KIND_MASK | NUMBER | LARGE;
const EXPIRES = 1 << 6;
const PARITY = 1 << 7;
const STAMP_SHIFT = 8;
const FLAGS_MASK = (1 << STAMP_SHIFT) - 1;

// The shape: the length of the content, then the marks of its body.
const MARKS_SHIFT = 17;
const OUTGROWN = MOST_BODY_ENTRIES + 1;
const NUMBER_BYTES = 8;
const HANDLE_BYTES = 4;

export type Content = Bytes | number | Large;

/** What a record keeps of a body, beside its bytes. */
export const marksOf = ({ count, isOutgrown }: Body): number => count | (isOutgrown ? OUTGROWN : 0);

const lengthOf = (content: Content): number =>
  typeof content === 'string' ? content.length : typeof content === 'number' ? NUMBER_BYTES : HANDLE_BYTES;

const contentOffset = (tag: number): number => (tag & EXPIRES ? EXPIRY + EXPIRY_BYTES : EXPIRY);

/** The records of one database, by position. Every change records its inverse here, whatever the type of value. */
export class KeyRecords {
  readonly table: RecordTable;
  /** The positions of the keys that have an expiry. Each of their records knows its slot here. */
  readonly expiring: IntList;
  readonly fieldSchedule: FieldSchedule;
  /** Changes with every write, after which a body must find its bytes again. */
  epoch = 0;
  /** The large values, by the handle that their record holds. */
  private readonly larges: (Large | undefined)[] = [];
  private readonly freeHandles: number[] = [];

  constructor(readonly account: Account) {
    this.table = new RecordTable(account);
    this.expiring = new IntList(account);
    this.fieldSchedule = new FieldSchedule(account);
  }

  kindAt(position: number): number {
    return this.tagAt(position) & KIND_MASK;
  }

  stampAt(position: number): number {
    return this.tagAt(position) >>> STAMP_SHIFT;
  }

  setStampAt(position: number, stamp: number): void {
    this.setTag((stamp << STAMP_SHIFT) | (this.tagAt(position) & FLAGS_MASK));
  }

  parityAt(position: number): boolean {
    return (this.tagAt(position) & PARITY) !== 0;
  }

  flipParityAt(position: number): void {
    this.setTag(this.tagAt(position) ^ PARITY);
  }

  expiryAt(position: number): Int64 | undefined {
    if ((this.tagAt(position) & EXPIRES) === 0) return undefined;
    const { page, at } = this.table;
    return readInt64(page.view, at + EXPIRY);
  }

  contentAt(position: number): Content {
    const tag = this.tagAt(position);
    const { page, at } = this.table;
    const start = at + contentOffset(tag);
    if (tag & NUMBER) return page.view.getFloat64(start, true);
    if (tag & LARGE) return this.larges[page.view.getInt32(start, true)]!;
    return bytesFromArray(page.bytes, start, start + (this.shape & LARGEST_BODY_BYTES));
  }

  /** Points the body at the content. */
  openBody(position: number, body: Body): void {
    const tag = this.tagAt(position);
    const { page, at } = this.table;
    const { shape } = this;
    body.bytes = page.bytes;
    body.view = page.view;
    body.start = at + contentOffset(tag);
    body.length = shape & LARGEST_BODY_BYTES;
    body.count = (shape >> MARKS_SHIFT) & MOST_BODY_ENTRIES;
    body.isOutgrown = ((shape >> MARKS_SHIFT) & OUTGROWN) !== 0;
    body.large = tag & LARGE ? this.larges[page.view.getInt32(body.start, true)] : undefined;
  }

  /** Adds a key that is not there, and gives its position. */
  add(key: Bytes, kind: number, marks: number, content: Content, atMs: Int64 | undefined, parity: boolean): number {
    const position = this.table.size;
    const tag = (atMs === undefined ? 0 : EXPIRES) | (parity ? PARITY : 0);
    this.table.insertAt(position, key, contentOffset(tag) + lengthOf(content));
    this.account.undo?.record(this, this.removeAt, position);
    this.writeContent(tag, kind, marks, content);
    if (atMs !== undefined) {
      this.enlist(position);
      this.writeExpiry(atMs);
    }
    return position;
  }

  removeAt(position: number): void {
    const { table } = this;
    const { undo } = this.account;
    const tag = this.tagAt(position);
    this.dropContent(position, tag);
    if (tag & EXPIRES) {
      undo?.record(this, this.setExpiryAt, position, this.expiryAt(position));
      this.unlist();
    }
    undo?.record(this, this.restoreAt, position, table.keyAt(position), tag & ~(VALUE_MASK | EXPIRES));
    table.removeAt(position);
    if (position < table.size) this.relist(position);
    this.changed();
  }

  /** The expiry stays. */
  replaceAt(position: number, kind: number, marks: number, content: Content): void {
    const tag = this.tagAt(position);
    const offset = contentOffset(tag);
    const oldLength = this.shape & LARGEST_BODY_BYTES;
    this.dropContent(position, tag);
    this.table.splice(offset + oldLength, offset, oldLength, lengthOf(content));
    this.writeContent(tag, kind, marks, content);
  }

  /** `Body.splice` for the content. */
  spliceAt(position: number, offset: number, removed: number, added: number, marks: number): void {
    const { table } = this;
    const start = contentOffset(this.tagAt(position));
    const { shape } = this;
    const length = shape & LARGEST_BODY_BYTES;
    const from = table.at + start + offset;
    const { undo } = this.account;
    undo?.record(
      this,
      this.unspliceAt,
      position,
      offset,
      bytesFromArray(table.page.bytes, from, from + removed),
      shape,
    );
    table.splice(start + length, start + offset, removed, added);
    this.setShape(length + added - removed, marks);
  }

  setExpiryAt(position: number, atMs: Int64 | undefined): void {
    const tag = this.tagAt(position);
    const expires = atMs === undefined ? 0 : EXPIRES;
    if ((expires | (tag & EXPIRES)) === 0) return;
    this.account.undo?.record(this, this.setExpiryAt, position, this.expiryAt(position));
    if (expires !== (tag & EXPIRES)) {
      const payloadBytes = contentOffset(tag) + (this.shape & LARGEST_BODY_BYTES);
      if (!expires) this.unlist();
      this.table.open(position);
      this.table.splice(payloadBytes, EXPIRY, expires ? 0 : EXPIRY_BYTES, expires ? EXPIRY_BYTES : 0);
      this.setTag(tag ^ EXPIRES);
      if (expires) this.enlist(position);
      this.changed();
    }
    if (atMs !== undefined) this.writeExpiry(atMs);
  }

  private restoreAt(position: number, key: Bytes, tag: number): void {
    const last = this.table.size;
    this.table.insertAt(position, key, contentOffset(tag));
    this.writeContent(tag, 0, 0, '');
    if (position < last) this.relist(last);
  }

  private unspliceAt(position: number, offset: number, old: Bytes, oldShape: number): void {
    const start = contentOffset(this.tagAt(position));
    const growth = (this.shape & LARGEST_BODY_BYTES) - (oldShape & LARGEST_BODY_BYTES);
    this.spliceAt(position, offset, old.length + growth, old.length, oldShape >> MARKS_SHIFT);
    writeBytes(this.table.page.bytes, this.table.at + start + offset, old);
  }

  /** It opens the record. What follows it here works on the open record. */
  private tagAt(position: number): number {
    const { table } = this;
    table.open(position);
    return table.page.view.getInt32(table.at, true);
  }

  private setTag(tag: number): void {
    this.table.page.view.setInt32(this.table.at, tag, true);
  }

  private get shape(): number {
    return this.table.page.view.getInt32(this.table.at + SHAPE, true);
  }

  private setShape(length: number, marks: number): void {
    this.table.page.view.setInt32(this.table.at + SHAPE, length | (marks << MARKS_SHIFT), true);
    this.changed();
  }

  private changed(): void {
    this.epoch = (this.epoch + 1) & 0x3fffffff;
  }

  private dropContent(position: number, tag: number): void {
    const marks = this.shape >> MARKS_SHIFT;
    this.account.undo?.record(this, this.replaceAt, position, tag & KIND_MASK, marks, this.contentAt(position));
    if ((tag & LARGE) === 0) return;
    const handle = this.table.page.view.getInt32(this.table.at + contentOffset(tag), true);
    this.larges[handle]!.account.moveTo(undefined);
    this.larges[handle] = undefined;
    this.freeHandles.push(handle);
  }

  private writeContent(tag: number, kind: number, marks: number, content: Content): void {
    const { page, at } = this.table;
    const start = at + contentOffset(tag);
    let form = 0;
    if (typeof content === 'string') writeBytes(page.bytes, start, content);
    else if (typeof content === 'number') {
      form = NUMBER;
      page.view.setFloat64(start, content, true);
    } else {
      form = LARGE;
      const handle = this.freeHandles.pop() ?? this.larges.length;
      this.larges[handle] = content;
      content.account.moveTo(this.account);
      page.view.setInt32(start, handle, true);
    }
    this.setTag((tag & ~VALUE_MASK) | form | kind);
    this.setShape(lengthOf(content), marks);
  }

  private writeExpiry(atMs: Int64): void {
    writeInt64(this.table.page.view, this.table.at + EXPIRY, atMs);
  }

  private get slot(): number {
    return this.table.page.view.getInt32(this.table.at + EXPIRY_SLOT, true);
  }

  private setSlot(slot: number): void {
    this.table.page.view.setInt32(this.table.at + EXPIRY_SLOT, slot, true);
  }

  private enlist(position: number): void {
    this.setSlot(this.expiring.size);
    this.expiring.push(position);
  }

  /** It leaves another record open. */
  private unlist(): void {
    const { expiring, slot } = this;
    const last = expiring.pop();
    if (slot === expiring.size) return;
    expiring.set(slot, last);
    this.table.open(last);
    this.setSlot(slot);
  }

  /** For a record that has come to this position. */
  private relist(position: number): void {
    if (this.expiring.size > 0 && this.tagAt(position) & EXPIRES) this.expiring.set(this.slot, position);
  }
}
